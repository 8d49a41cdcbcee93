import fs from "node:fs";
import { expect, test } from "vitest";
import { TEXT_FILE_BYTES } from "../../src/host/files/file-service.ts";
import { reviewed } from "../review/support.ts";
import { numbered } from "../review/workspace.ts";

/** Sends requests as the agent, and returns each result or error. */
async function ask({ run, agent }, ...requests) {
  await run(async (agent, requests) => {
    for (const [verb, name, rest] of requests)
      await agent.request(`fs/${verb}_text_file`, { path: agent.at(name), ...rest }).catch(() => {});
  }, requests);
  return agent
    .answers()
    .slice(-requests.length)
    .map(({ result, error }) => error ?? result?.content);
}

/** One document with unsaved edits. The editor's own part is tested in the editor. */
function unsavedDocument(base, text) {
  const document = { base, text, decode: async (bytes) => Buffer.from(bytes).toString() };
  document.replace = async (text, base) => Boolean(Object.assign(document, { text, base }));
  return { document, documents: { unsaved: async () => document, reloaded: async () => {} } };
}

test("reads lines 2 and 3 for line 2 and limit 2, and answers -32002 for a missing file", async () => {
  const answers = await ask(
    reviewed({ a: numbered(4) }),
    ["read", "a", { line: 2, limit: 2 }],
    ["read", "a", { line: 9 }],
    ["read", "b"],
  );
  expect(answers).toMatchObject([
    "line 2\nline 3\n",
    "",
    { code: -32002, message: expect.stringMatching(/^Resource not found/) },
  ]);
});

test("a CRLF file with a BOM keeps both when it is read and written", async () => {
  const session = reviewed({ a: "\uFEFFone\r\ntwo\r\n", b: "one\n" });
  const [content] = await ask(
    session,
    ["read", "a"],
    ["write", "a", { content: "one\n2\n" }],
    ["write", "b", { content: "\uFEFF1\r\n" }],
  );
  expect([content, session.read("a"), session.read("b")]).toEqual(["one\r\ntwo\r\n", "\uFEFFone\r\n2\r\n", "1\n"]);
});

test("a write makes folders, keeps links and permissions, and is undone without a question, even if ignored", async () => {
  const session = reviewed({ ".gitignore": "secret\n", secret: "old\n" });
  fs.chmodSync(session.at("secret"), 0o600);
  fs.symlinkSync("secret", session.at("link"));
  const { mode } = fs.statSync(session.at("secret"));
  await ask(session, ["write", "link", { content: "new\n" }], ["write", "new/deep/file", { content: "x" }]);
  expect([session.read("secret"), session.read("new/deep/file")]).toEqual(["new\n", "x"]);
  await session.undo.lastTurn();
  expect([session.read("link"), fs.statSync(session.at("secret")).mode]).toEqual(["old\n", mode]);
  expect(fs.existsSync(session.at("new"))).toBe(false);
  expect(session.asked.unnamed).toEqual([]);
});

test("refuses a folder, another encoding, a huge file and a relative path, with the reason", async () => {
  const session = reviewed({ "folder/a": "", latin: Buffer.from([0xe9]), huge: Buffer.alloc(TEXT_FILE_BYTES + 1) });
  const answers = await ask(
    session,
    ["read", "folder"],
    ["write", "latin", { content: "e" }],
    ["read", "huge"],
    ["read", "", { path: "latin" }],
  );
  const reasons = ["is not a file", "is not UTF-8", "larger than 16 MiB", "not an absolute path"];
  expect(answers.map((error) => JSON.stringify(error))).toEqual(
    reasons.map((reason) => expect.stringContaining(reason)),
  );
});

test.each([
  ["the unsaved text", { 1: "typed", 9: "agent" }],
  ["the disk", { 9: "agent" }],
])("a write that builds on %s keeps unsaved edits, and so does its undo", async (_, written) => {
  const { document, documents } = unsavedDocument(numbered(9), numbered(9, { 1: "typed" }));
  const session = reviewed({ a: numbered(9) }, { documents });
  const [content] = await ask(session, ["read", "a"], ["write", "a", { content: numbered(9, written) }]);
  expect(content).toBe(numbered(9, { 1: "typed" }));
  expect(session.read("a")).toBe(numbered(9, written));
  expect(document.text).toBe(numbered(9, { 1: "typed", 9: "agent" }));
  expect(session.listed()).toEqual(["edited a +1 -1"]);
  await session.undo.lastTurn();
  expect(document.text).toBe(numbered(9, { 1: "typed" }));
  expect(session.asked.overlap).toEqual([]);
});

test("a write over unsaved lines asks, and declining it leaves both the disk and the document", async () => {
  const { document, documents } = unsavedDocument("a\n", "typed\n");
  const session = reviewed({ a: "a\n" }, { documents });
  const [error] = await ask(session, ["write", "a", { content: "agent\n" }]);
  expect(JSON.stringify(error)).toContain("declined");
  expect(session.asked.overlap).toMatchObject([{ cause: "write", yours: "typed\n", changed: "agent\n" }]);
  expect([session.read("a"), document.text]).toEqual(["a\n", "typed\n"]);

  session.answers.overlap = "ours";
  await ask(session, ["write", "a", { content: "agent\n" }]);
  expect([session.read("a"), document.text]).toEqual(["agent\n", "typed\n"]);
});
