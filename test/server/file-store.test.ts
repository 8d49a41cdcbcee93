import { cpSync, readdirSync, readFileSync, statSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { fileStore } from "../../src/server/stores/file.ts";
import { copyStoredFixture } from "../support/stored-fixture.ts";
import { connect, folder, ofKind, puppet, SERVER, said, text, toolCalls } from "./client.ts";

const filesOf = (path) =>
  Object.fromEntries(readdirSync(path).map((name) => [name, readFileSync(join(path, name), "hex")]));

test("after kill -9 in the middle of turns, every finished turn loads and the session goes on", async () => {
  const [store, cwd] = [folder(), folder()];
  let client = await puppet({ store });
  const { sessionId, again } = await client.newSession(cwd);
  const finished = [];
  for (const messagesBeforeKill of [4, 11, 27]) {
    const from = client.messages.length;
    const { child, messages } = client;
    child.stdout.on("data", () => messages.length >= from + messagesBeforeKill && child.kill("SIGKILL"));
    for (let turn = 0; !child.killed; turn++) {
      const mark = `<${messagesBeforeKill}.${turn}>`;
      const steps = [{ type: "title", title: mark }, { call: "echo", input: { parts: [] } }, text(mark)];
      const prompt = client.request("session/prompt", { sessionId, prompt: [text(JSON.stringify(steps))] });
      if (await prompt.catch(() => false)) finished.push(mark);
    }
    await client.exited;
    client = await puppet({ store });
    const { updates } = await client.observe("session/load", again);
    expect(said(updates).match(/<.*?>/g) ?? []).toEqual(expect.arrayContaining(finished));
    expect(toolCalls(updates).filter(({ status }) => status === "pending")).toEqual([]);
  }
  expect(finished.length).toBeGreaterThan(3);
});

test("a call that a crash left open loads as failed", async () => {
  const store = folder();
  const client = await puppet({ store });
  const session = await client.newSession();
  client.onPermission = () => new Promise(() => client.child.kill("SIGKILL"));
  await expect(session.play({ call: "touch", input: {} })).rejects.toThrow("exited");
  const { updates } = await (await puppet({ store })).observe("session/load", session.again);
  expect(toolCalls(updates)).toMatchObject([{ status: "failed", text: expect.stringContaining("server stopped") }]);
});

test("two processes share a store, even one session, and a fork leaves its source's bytes alone", async () => {
  const store = folder();
  const clients = await Promise.all([puppet({ store }), puppet({ store })]);
  const session = await clients[0].newSession();
  await clients[1].request("session/resume", session.again);
  await Promise.all(
    clients.map(async (client, n) => {
      const prompt = [text(JSON.stringify([text(`${n}`), { type: "thought", text: `${n}` }]))];
      for (let turn = 0; turn < 5; turn++) await client.request("session/prompt", { ...session.again, prompt });
    }),
  );
  const { updates } = await clients[1].observe("session/load", session.again);
  expect([...said(updates)].sort().join("")).toBe("0000011111");
  expect(said(updates, "agent_thought_chunk")).toBe(said(updates));

  const before = filesOf(join(store, session.sessionId));
  const fork = await clients[1].request("session/fork", session.again);
  await clients[1].request("session/prompt", { ...fork, prompt: [text("more")] });
  expect(filesOf(join(store, session.sessionId))).toEqual(before);

  await clients[1].request("session/delete", session.again);
  await expect(session.prompt("gone?")).rejects.toMatchObject({ code: -32002 });
  expect(readdirSync(store)).toEqual([fork.sessionId]);
});

test("an id is never a path, a newer format is left as it is, and only the user can read the files", async () => {
  const parent = folder();
  const store = join(parent, "store");
  const client = await puppet({ store });
  const [session, other] = [await client.newSession(), await client.newSession()];
  await session.prompt("hello");
  const own = join(store, session.sessionId);
  if (process.platform !== "win32") {
    for (const name of [".", ...readdirSync(own)]) expect(statSync(join(own, name)).mode & 0o077).toBe(0);
  }

  cpSync(own, join(parent, "beside"), { recursive: true });
  for (const sessionId of ["../beside", join(parent, "beside"), `${session.sessionId}/../../beside`, "", ".."]) {
    await expect(session.ask("load", { ...session.again, sessionId })).rejects.toMatchObject({ code: -32002 });
    await session.ask("delete", { sessionId });
  }
  expect(filesOf(join(parent, "beside"))).toEqual(filesOf(own));

  writeFileSync(join(own, "session.json"), '{"format":2}');
  const newer = filesOf(own);
  for (const method of ["load", "fork", "prompt", "delete"]) {
    await expect(session.ask(method, { ...session.again, prompt: [text("x")] })).rejects.toThrow("format 2");
  }
  expect(filesOf(own)).toEqual(newer);
  expect((await client.request("session/list", {})).sessions).toMatchObject([{ sessionId: other.sessionId }]);
});

const ID = "3f0c6a52-7b1e-4d0a-9c55-0d2b8e6f1a47";
const FORMAT_1 = [
  '{"type":"user","parts":[{"type":"text","text":"é?"},{"type":"image","mimeType":"image/png","data":"AQI="}]}',
  '{"type":"thought","text":"Hm."}',
  '{"type":"tool_call","id":"c1","name":"read","kind":"read","title":"Read a","input":{"path":"a"}}',
  '{"type":"tool_result","id":"c1","parts":[{"type":"text","text":"A"}]}',
  '{"type":"agent","parts":[{"type":"text","text":"Done."}]}',
];

test.each([
  ["as written", (lines) => `${lines.join("\n")}\n`],
  ["with a BOM and CRLF", (lines) => `\uFEFF${lines.join("\r\n")}\r\n`],
])("format 1 loads %s", async (_, save) => {
  const cwd = folder();
  const record = { format: 1, cwd, additionalDirectories: [], updatedAt: "2026-01-01T00:00:00.000Z", choices: {} };
  const store = folder({
    [`${ID}/session.json`]: save([JSON.stringify(record)]),
    [`${ID}/00000001-a.jsonl`]: save(FORMAT_1),
  });
  const { updates } = await (await puppet({ store })).observe("session/load", { sessionId: ID, cwd, mcpServers: [] });
  expect(ofKind(updates, "user_message_chunk").map(({ content }) => content)).toEqual(JSON.parse(FORMAT_1[0]).parts);
  expect([said(updates), toolCalls(updates)[0].text]).toEqual(["Done.", "A"]);
});

test("a turn's file that is cut at any byte gives its whole lines", async () => {
  const bytes = Buffer.from(`${FORMAT_1.join("\n")}\n`);
  const store = folder({ [`${ID}/00000001-a.jsonl`]: bytes });
  for (let length = bytes.length; length >= 0; length--) {
    truncateSync(join(store, ID, "00000001-a.jsonl"), length);
    const whole = FORMAT_1.filter((line) => bytes.subarray(0, length).includes(line));
    expect(await fileStore(store).history(ID)).toHaveLength(whole.length);
  }
});

const answer = (words) => ({ type: "agent", parts: [text(words)] });

test("Unicode's line separators do not end a line of a turn's file", async () => {
  const event = answer("a\u2028b\u2029c");
  const store = folder({ [`${ID}/00000001-a.jsonl`]: `${JSON.stringify(event)}\n` });
  expect(await fileStore(store).history(ID)).toEqual([event]);
});

test("damaged lines and stray files cost no other event, and turns keep their order", async () => {
  const lines = [
    "{torn",
    "{}",
    "null",
    '{"type":"agent"}',
    '{"type":"agent","parts":[{}]}',
    JSON.stringify(answer("0")),
  ];
  const store = fileStore(folder({ [`${ID}/00000001-a.jsonl`]: lines.join("\n"), [`${ID}/notes.jsonl`]: FORMAT_1[1] }));
  for (const words of "1234") {
    const turn = await store.beginTurn(ID);
    await turn.append(answer(words));
    await turn.end();
  }
  const notes = vi.spyOn(console, "error").mockImplementation(() => {});
  onTestFinished(() => notes.mockRestore());
  expect(await store.history(ID)).toEqual([..."01234"].map(answer));
  expect(notes).toHaveBeenCalledTimes(5);
});

test("the fixture of format 1 opens", async () => {
  const cwd = folder();
  const client = await connect([SERVER, "--store", copyStoredFixture("server-v1", folder(), cwd)]);
  const { sessions } = await client.request("session/list", { cwd });
  expect(sessions).toMatchObject([{ title: "/replace a.txt old new" }]);
  const { sessionId } = sessions[0];
  const { updates, modes } = await client.observe("session/load", { sessionId, cwd, mcpServers: [] });
  expect(modes.currentModeId).toBe("ask");
  expect(said(updates, "user_message_chunk")).toBe("/replace a.txt old new");
  expect(toolCalls(updates)).toMatchObject([{ status: "completed", locations: [{ path: join(cwd, "a.txt") }] }]);
  expect(said(updates)).toBe("Replaced the text in `a.txt`.");
});
