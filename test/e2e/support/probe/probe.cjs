const { writeFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { join } = require("node:path");
const { json } = require("node:stream/consumers");
const vscode = require("vscode");

/** Listens on a socket in the test's private profile, and leaves the address there. */
exports.activate = (context) => {
  const profile = join(context.extensionPath, "..", "..");
  const address = join(process.platform === "win32" ? "\\\\.\\pipe" : profile, `probe-${process.pid}`);
  createServer(async (request, response) => {
    try {
      const { source, argument } = await json(request);
      response.end(JSON.stringify({ value: await new Function(`return ${source}`)()(vscode, argument) }));
    } catch (error) {
      response.end(JSON.stringify({ error: String(error?.stack ?? error) }));
    }
  }).listen(address, () => writeFileSync(join(profile, "probe-address"), address));
};
