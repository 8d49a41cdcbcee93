import { expect, test } from "vitest";
import { reviewed } from "./support.ts";
import { editLine, numbered, snapshot, writeFiles } from "./workspace.ts";

function withDocument(files = { "a.txt": numbered(9) }) {
  const document = {
    decode: async (bytes) => String(bytes),
    replace: async (text, base) => Boolean(Object.assign(document, { text, base })),
  };
  const unsaved = async () => (document.text ? { ...document } : undefined);
  const documents = { unsaved, open: unsaved, reloaded: async () => {} };
  return { ...reviewed(files, { documents }), document, documents };
}

/** The agent changed line 5 and the person then typed. After that a terminal changed line 1, which the document lacks. */
async function behindDisk(typed) {
  const world = withDocument();
  await world.run(editLine, [5, "agent"]);
  Object.assign(world.document, { base: numbered(9, { 5: "agent" }), text: numbered(9, { 5: "agent", ...typed }) });
  writeFiles(world.cwd, { "a.txt": numbered(9, { 1: "terminal", 5: "agent" }) });
  return world;
}

test("an undo makes only its own change in a document that is behind the disk", async () => {
  const { undo, read, asked, document } = await behindDisk({ 9: "mine" });
  await undo.lastTurn();
  expect([read("a.txt"), asked.overlap]).toEqual([numbered(9, { 1: "terminal" }), []]);
  expect(document).toMatchObject({ text: numbered(9, { 9: "mine" }), base: numbered(9) });
});

test("after Undo Anyway and Redo such a document is still behind, so that its save is not let over the disk", async () => {
  const { undo, read, answers, document } = await behindDisk({ 5: "agent, and mine" });
  const { text, base } = document;
  answers.overlap = "theirs";
  await undo.lastTurn();
  expect(document).toMatchObject({ text: numbered(9), base: numbered(9) });
  await undo.redo();
  expect(read("a.txt")).toBe(numbered(9, { 1: "terminal", 5: "agent" }));
  expect(document).toMatchObject({ text, base });
});

test("Redo gives unsaved text the part of the turn that it never had, so that a save does not drop it", async () => {
  const { undo, read, answers, document, run } = withDocument();
  await run((agent) => {
    agent.replace("a.txt", "line 1\n", "agent's first\n");
    agent.replace("a.txt", "line 5\n", "agent\n");
  });
  Object.assign(document, { base: numbered(9, { 5: "agent" }), text: numbered(9, { 5: "agent, and mine" }) });
  answers.overlap = "theirs";
  await undo.lastTurn();
  expect(document).toMatchObject({ text: numbered(9), base: numbered(9) });
  await undo.redo();
  expect(read("a.txt")).toBe(numbered(9, { 1: "agent's first", 5: "agent" }));
  expect(document).toMatchObject({
    text: numbered(9, { 1: "agent's first", 5: "agent, and mine" }),
    base: read("a.txt"),
  });
});

test("so does the Redo of a new file, whose document was closed after the undo", async () => {
  const { undo, read, answers, document, run, documents } = withDocument({});
  await run((agent) => agent.write("a.txt", "one\ntwo\nthree\n"));
  Object.assign(document, { base: "one\ntwo\n", text: "mine\ntwo\n" });
  answers.overlap = "theirs";
  await undo.lastTurn();
  document.text = undefined;
  documents.open = async () => ({ ...document, text: read("a.txt"), base: read("a.txt") });
  await undo.redo();
  expect(document).toMatchObject({ text: "mine\ntwo\nthree\n", base: "one\ntwo\nthree\n" });
});

test("a new file that is no longer text is removed from under its unsaved document", async () => {
  const { undo, answers, document, run, cwd } = withDocument({});
  await run((agent) => agent.write("a.txt", "\0binary"));
  const decode = async (bytes) => (bytes.includes(0) ? Promise.reject(new Error("Not text")) : String(bytes));
  Object.assign(document, { base: "one\n", text: "mine\n", decode });
  answers.overlap = "theirs";
  expect(await undo.lastTurn()).toMatchObject({ outcome: "done", skipped: [] });
  expect(snapshot(cwd)).toEqual({});
});
