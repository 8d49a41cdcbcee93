import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { isRunning } from "../support/processes.ts";
import { connect, folder, ofKind, puppet, SERVER, said, select, text, toolCalls } from "./client.ts";

const SUMS = join(import.meta.dirname, "mcp-server.mjs");

/** An MCP server, with a way to ask which of its processes run. */
function mcp(args = [SUMS], name = "my sums") {
  const file = join(folder(), "pids");
  const server = { name, command: process.execPath, args, env: [{ name: "PIDS", value: file }] };
  const running = () => JSON.parse(readFileSync(file, "utf8")).filter(isRunning).length;
  return { server, running, started: () => existsSync(file) };
}
const WRITE_PID = "fs.writeFileSync(process.env.PIDS, JSON.stringify([process.pid])); setInterval(() => {}, 1000)";

const client = await connect([SERVER], { env: { OPENAI_API_KEY: "secret" } });

test("a server starts in the session's folder, its tools run after permission, and close ends its tree", async () => {
  const { server, running } = mcp([SUMS, "two words"]);
  const session = await client.newSession(folder(), { mcpServers: [server] });
  const call = async (command) => toolCalls((await session.prompt(`/mcp ${command}`)).updates)[0];
  expect(await call('add {"a": 2, "b": 3}')).toMatchObject({ title: "my sums: add", status: "completed", text: "5" });
  expect(await call("my_sums__fail")).toMatchObject({ status: "failed", text: "No luck." });
  const { cwd, args, env } = JSON.parse((await call("where")).text);
  expect([cwd, args, env.PIDS, env.OPENAI_API_KEY]).toEqual([
    session.cwd,
    ["two words"],
    server.env[0].value,
    undefined,
  ]);
  expect(said((await session.prompt("/mcp add [1")).updates)).toContain("JSON object");
  expect(said((await session.prompt("/mcp")).updates)).toContain("`my_sums__add`");

  client.onPermission = () => select("reject_once");
  expect(await call("where")).toMatchObject({ status: "failed", text: expect.stringContaining("Permission") });
  client.onPermission = () => select("allow_once");
  await session.ask("set_mode", { modeId: "ask" });
  expect(await call("where")).toBeUndefined();

  expect(running()).toBe(2);
  await session.ask("close");
  expect(running()).toBe(0);
});

test.concurrent.each(["load", "resume", "fork"])(
  "%s starts the servers it is given, and delete ends them",
  async (method) => {
    const { server, running } = mcp();
    const source = await client.newSession();
    const { sessionId = source.sessionId } = await source.ask(method, { ...source.again, mcpServers: [server] });
    const { updates } = await client.observe("session/prompt", { sessionId, prompt: [text('/mcp add {"a":1,"b":1}')] });
    expect(toolCalls(updates)[0].text).toBe("2");
    await client.request("session/delete", { sessionId });
    expect(running()).toBe(0);
  },
);

const valid = { name: "b", command: "node", args: [], env: [] };

test.each([
  ["needs a name", [{ ...valid, name: " " }]],
  ["has no command", [{ ...valid, command: "" }]],
  ["NUL", [{ ...valid, args: ["a\0"] }]],
  ['holds "="', [{ ...valid, env: [{ name: "A=B", value: "" }] }]],
  ["listed twice", [valid, valid]],
  ["only stdio", [{ type: "http", name: "web", url: "http://127.0.0.1:1/", headers: [] }]],
  ["at most 16", Array.from({ length: 16 }, (_, n) => ({ ...valid, name: `s${n}` }))],
])("nothing starts if the list is wrong: %s", async (reason, others) => {
  const { server, started } = mcp(["-e", WRITE_PID]);
  await expect(client.newSession(folder(), { mcpServers: [server, ...others] })).rejects.toMatchObject({
    code: -32602,
    message: expect.stringContaining(reason),
  });
  expect(started()).toBe(false);
});

test("a server that exits at its start is left out, with its stderr in a notice, and the others work", async () => {
  const noticing = await connect([SERVER], { clientCapabilities: { session: { notices: {} } } });
  const broken = mcp(["-e", 'console.error("No config"); process.exit(3)'], "broken");
  const session = await noticing.newSession(folder(), { mcpServers: [mcp().server, broken.server] });
  expect(toolCalls((await session.prompt('/mcp add {"a": 2, "b": 3}')).updates)[0].text).toBe("5");
  expect(ofKind(session.updates(), "notice")).toMatchObject([
    {
      title: expect.stringContaining('"broken" did not start'),
      description: expect.stringMatching(/code 3.*No config/s),
    },
  ]);
});

test("a server that never answers is ended at the time limit, and a client without notices gets a message", async () => {
  const impatient = await puppet({ mcpTimeoutMs: 100 });
  const session = await impatient.newSession(folder(), { mcpServers: [mcp(["-e", WRITE_PID]).server] });
  await expect.poll(() => said(session.updates())).toContain("did not answer within 0.1 s");
});

test("shutdown ends a running server and one that is still starting", async () => {
  const [ready, silent] = [mcp(), mcp(["-e", WRITE_PID])];
  await (await client.newSession(folder(), { mcpServers: [ready.server] })).prompt("/mcp");
  // A session opens without waiting for its servers.
  const starting = (await client.newSession(folder(), { mcpServers: [silent.server] })).prompt("/mcp").catch(() => {});
  await expect.poll(silent.running).toBe(1);
  await client.stop();
  await starting;
  expect([ready.running(), silent.running(), client.child.exitCode]).toEqual([0, 0, 0]);
});
