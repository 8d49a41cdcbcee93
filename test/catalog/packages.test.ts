import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { delimiter, join } from "node:path";
import { text } from "node:stream/consumers";
import { afterEach, beforeEach, expect, onTestFinished, test, vi } from "vitest";
import { Installs } from "../../src/host/agents/install/installs.ts";
import { planInstall } from "../../src/host/agents/install/plan.ts";
import { startProcess } from "../../src/platform/process.ts";
import { scratchFolder } from "../support/sessions.ts";
import { proxyTo } from "./loopback-proxy.ts";
import { type Loopback, publish, serve } from "./loopback-registry.ts";

let server: Loopback;
let root: string;
let installs: Installs;
beforeEach(async () => {
  server = await serve();
  root = scratchFolder();
  installs = new Installs(join(root, "agents"));
  vi.stubEnv("npm_config_registry", server.url);
  vi.stubEnv("NPM_CONFIG_REGISTRY", server.url);
  vi.stubEnv("npm_config_noproxy", "127.0.0.1");
  vi.stubEnv("npm_config_cache", join(root, "cache"));
});
afterEach(() => {
  server.close();
  vi.unstubAllEnvs();
});

function install(kind, name, signal = new AbortController().signal) {
  const agent = {
    id: "a",
    name: "Sample",
    version: "1.0.0",
    distribution: { [kind]: { package: name, args: ["a b"] } },
  };
  return installs.install(planInstall(agent), { signal, report() {} });
}
const run = async () => text((await startProcess(await installs.program("a"))).stdout);

test("an npm package is installed by the real npm, and then starts with no network", async () => {
  const manifest = { name: "@sample/agent", version: "1.0.0", bin: { helper: "no.js", agent: "cli.js" } };
  publish(server, manifest, { "no.js": "", "cli.js": "#!/usr/bin/env node\nconsole.log(process.argv[2])" });
  await install("npx", "@sample/agent");
  await expect(install("npx", "@sample/missing")).rejects.toThrow(/exit code 1[\s\S]*404/);
  server.close();
  expect(await run()).toBe("a b\n");
});

const withScript = () =>
  publish(
    server,
    { name: "built", version: "1.0.0", bin: "cli.js", scripts: { postinstall: "node build.js" } },
    {
      "build.js": 'require("fs").writeFileSync("made.js", "console.log(\'made\')")',
      "cli.js": '#!/usr/bin/env node\nrequire("./made.js")',
    },
  );

test("a package's install script runs, also under an npm that runs only those that are allowed", async () => {
  withScript();
  vi.stubEnv("npm_config_strict_allow_scripts", "true");
  await install("npx", "built");
  expect(await run()).toBe("made\n");
});

test("with ignore-scripts on, a package that needs its script is not called installed", async () => {
  withScript();
  vi.stubEnv("npm_config_ignore_scripts", "true");
  await expect(install("npx", "built")).rejects.toThrow("ignore-scripts");
  expect(await installs.program("a")).toBeUndefined();
});

test("npm goes through the editor's proxy, and round it for loopback", async () => {
  const proxy = await proxyTo(server.url);
  onTestFinished(proxy.close);
  for (const name of Object.keys(process.env)) if (/proxy$/i.test(name)) vi.stubEnv(name, undefined);
  for (const name of ["npm_config_registry", "NPM_CONFIG_REGISTRY"]) vi.stubEnv(name, "http://packages.invalid");
  vi.stubEnv("npm_config_userconfig", join(root, "no-npmrc"));
  installs = new Installs(join(root, "agents"), () => ({ proxy: proxy.url }));
  // Its tarball is at the server's own address, on loopback.
  publish(server, { name: "far", version: "1.0.0", bin: "cli.js" }, { "cli.js": "" });
  await install("npx", "far");
  expect(server.requests).toContain("/far/-/1.0.0.tgz");
  expect([...new Set(proxy.hosts)]).toEqual(["packages.invalid"]);
});

test("an agent that needs a newer Node says so before anything is downloaded", async () => {
  publish(server, { name: "future", version: "1.0.0", bin: "cli.js", engines: { node: ">=999" } }, { "cli.js": "" });
  await expect(install("npx", "future")).rejects.toThrow(/Sample needs Node.js >=999, and the one on PATH is v\d+/);
  expect(server.requests).toEqual(["/future"]);
});

test("cancelling ends an npm that is waiting for its registry", async () => {
  server.put("/slow", () => {});
  const cancel = new AbortController();
  const installing = install("npx", "slow", cancel.signal);
  await expect.poll(() => server.requests).toContain("/slow");
  cancel.abort();
  await expect(installing).rejects.toThrow(/"npm view" failed/);
  expect(readdirSync(installs.folderOf("a"))).toEqual([]);
});

test("a missing npm or uv is named", async () => {
  vi.stubEnv("PATH", root);
  await expect(install("npx", "a")).rejects.toThrow(/needs Node.js with npm, and "node" is not on PATH/);
  await expect(install("uvx", "a")).rejects.toThrow(/needs uv.*"uv" is not on PATH/);
});

test("uv is told to install the pinned package into the agent's own folder", async () => {
  const uv = `const fs = require("node:fs"), { UV_TOOL_DIR, UV_TOOL_BIN_DIR: bin } = process.env;
    fs.mkdirSync(bin);
    fs.writeFileSync(bin + "/another", "");
    fs.writeFileSync(bin + "/py-agent", JSON.stringify([...process.argv.slice(2), UV_TOOL_DIR]));`;
  writeFileSync(join(root, "uv"), `#!/usr/bin/env node\n${uv}`, { mode: 0o755 });
  writeFileSync(join(root, "uv.cmd"), '@node "%~dp0uv" %*');
  vi.stubEnv("PATH", root + delimiter + process.env.PATH);
  await install("uvx", "py-agent");
  const { command } = await installs.program("a");
  expect(JSON.parse(readFileSync(command, "utf8"))).toEqual([
    "tool",
    "install",
    "py-agent==1.0.0",
    join(command, "../../tools"),
  ]);
});
