import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { after, describe, test } from "node:test";
import { Installs } from "../../src/host/agents/install/installs.ts";
import { planInstall } from "../../src/host/agents/install/plan.ts";
import { choose, Probe, textBy } from "../../src/host/checks/probe.ts";
import { binaryAgent, publish, serve, zip } from "../catalog/loopback-registry.ts";
import { folder, notUnderWine, outputOf, project } from "./support.ts";

const signal = new AbortController().signal;
const server = await serve();

describe("installs", () => {
  after(server.close);
  async function install(agent, installs = new Installs(folder())) {
    await installs.install(planInstall(agent), { signal, report() {} });
    return installs.program(agent.id);
  }
  const program = readFileSync(join(process.env.SystemRoot, "System32", "hostname.exe"));

  test("an archive's program is found though the registry leaves out its ending", async () => {
    const archive = server.put("/a.zip", await zip({ "bin/agent.exe": program }));
    const installed = await install(binaryAgent("1.0.0", { archive, cmd: "./bin/agent" }));
    assert.match(installed.command, /\\bin\\agent\.exe$/i);
    assert.ok(await outputOf(installed));
  });

  test("a bare program is given its ending, and an update keeps the version before", async () => {
    const installs = new Installs(folder());
    const release = (version) => binaryAgent(version, { archive: server.put("/agent", program), cmd: "./agent" });
    const first = await install(release("1.0.0"), installs);
    assert.ok(await outputOf(await install(release("1.1.0"), installs)));
    await installs.rollBack("sample");
    assert.deepEqual(await installs.program("sample"), first);
  });

  test("npm installs a package, and its own shim starts it", async (context) => {
    Object.assign(process.env, { npm_config_registry: server.url, npm_config_cache: folder() });
    const files = { "cli.js": "#!/usr/bin/env node\nconsole.log(process.argv[2])" };
    publish(server, { name: "@sample/agent", version: "1.0.0", bin: "cli.js" }, files);
    const distribution = { npx: { package: "@sample/agent", args: ["a é"] } };
    const installed = await install({ id: "a", name: "A", version: "1.0.0", distribution });
    assert.match(readFileSync(installed.command, "utf8"), /@sample\\agent\\cli\.js" %\*/);
    const skip = notUnderWine("cmd.exe that can run npm's shims");
    await context.test("the shim runs", { skip }, async () => assert.equal(await outputOf(installed), "a é"));
  });
});

test("the server, behind a shim, edits, runs a command and loads the session in a new process", async (context) => {
  const cwd = folder({ "a é.txt": "one\r\ntwo\r\n" });
  const shim = folder({ "server.cmd": `@node "${join(project, "dist", "acp-server.js")}" %*\r\n` });
  const launch = { name: "Server", command: join(shim, "server"), args: ["--store", folder()], env: {}, protocol: 1 };
  async function start() {
    const probe = await Probe.start({ launch, cwd, clientVersion: "0", timeoutMs: 60_000, trace() {}, signal });
    context.after(() => probe.stop());
    return probe;
  }
  const setup = { cwd, additionalDirectories: [], mcpServers: [] };
  const first = await start();
  const id = await first.connection.newSession(setup);
  const decide = choose("allow_once");
  await first.turn(id, '/replace "a é.txt" two "2\\n3"', { decide });
  assert.equal(readFileSync(join(cwd, "a é.txt"), "utf8"), "one\r\n2\r\n3\r\n");
  const { entries } = await first.turn(id, "/run echo %OS%", { decide });
  assert.match(JSON.stringify(entries), /Windows_NT/);
  await first.stop();

  const second = await start();
  await second.connection.load(id, { ...setup, cwd: cwd.toLowerCase() });
  assert.match(textBy(second.thread.entries, "user"), /\/replace.*\/run/s);
});
