import { once } from "node:events";
import { existsSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { request } from "node:http";
import { join } from "node:path";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";

/** Runs a function in the extension host, through the tests' probe extension. */
export async function evaluate({ profile }, action, argument) {
  const address = join(profile, "probe-address");
  while (!existsSync(address)) await sleep(100);
  const call = request({ socketPath: await readFile(address, "utf8"), method: "POST", agent: false });
  call.end(JSON.stringify({ source: String(action), argument }));
  const { value, error } = await json((await once(call, "response"))[0]);
  if (error) throw new Error(error);
  return value;
}

export function command(editor, ...args) {
  return evaluate(editor, async (vscode, args) => void (await vscode.commands.executeCommand(...args)), args);
}

/** What the extension host holds after a full collection, in MB. */
export async function heapSize(editor) {
  // The timers of a closed session's process have run out by then.
  await sleep(5000);
  return evaluate(editor, async () => {
    process.getBuiltinModule("v8").setFlagsFromString("--expose-gc");
    const collect = process.getBuiltinModule("vm").runInNewContext("gc");
    for (let pass = 0; pass < 3; pass++) await new Promise((done) => setTimeout(done, 100, collect()));
    // Buffers and long strings can lie outside the JavaScript heap.
    const { heapUsed, external } = process.memoryUsage();
    return (heapUsed + external) / 1e6;
  });
}
