import { expect, test } from "vitest";
import { reviewed } from "./support.ts";
import { editLine, numbered, writeFiles } from "./workspace.ts";

/** The agent changed line 5 and the person then typed. After that a terminal changed line 1, which the document lacks. */
async function behindDisk(typed) {
  const document = {
    decode: async (bytes) => String(bytes),
    replace: async (text, base) => Boolean(Object.assign(document, { text, base })),
  };
  const unsaved = async () => (document.text ? { ...document } : undefined);
  const world = reviewed({ "a.txt": numbered(9) }, { documents: { unsaved, open: unsaved, reloaded: async () => {} } });
  await world.run(editLine, [5, "agent"]);
  Object.assign(document, { base: numbered(9, { 5: "agent" }), text: numbered(9, { 5: "agent", ...typed }) });
  writeFiles(world.cwd, { "a.txt": numbered(9, { 1: "terminal", 5: "agent" }) });
  return { ...world, document };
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
