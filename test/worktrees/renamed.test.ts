import { mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { git, numbered, writeFiles } from "../review/workspace.ts";
import { filesOf, repository, rewrite, worktreeOf } from "./support.ts";

/** The agent has renamed `old` and edited line 2, and the person has since edited a line of `old`. */
async function renamed(line, files = {}) {
  const project = repository({ old: numbered(20), ...files });
  const made = await worktreeOf(project);
  mkdirSync(join(made.tree, "src"));
  git(made.tree, "mv", "old", "src/new");
  rewrite(made.tree, "src/new", 2, "agent");
  rewrite(project, "old", line, "mine");
  return { ...made, project, apply: () => applyToWorkspace(made.worktree, made.review) };
}

test("the person's edit of a file goes along with the agent's rename of it, also after an undo", async () => {
  const { project, tree, apply, undo } = await renamed(15);
  const [before, after] = [filesOf(project), { "src/new": `- ${numbered(20, { 2: "agent", 15: "mine" })}` }];
  expect([await apply(), await apply()]).toMatchObject([{ files: 2, skipped: [] }, { files: 0 }]);
  expect(filesOf(project)).toEqual(after);
  await undo.lastTurn();
  expect(filesOf(project)).toEqual(before);
  await apply();
  expect(filesOf(project)).toEqual(after);

  git(tree, "mv", "src/new", "newer");
  rewrite(tree, "newer", 8, "agent");
  await apply();
  expect(filesOf(project)).toEqual({ newer: `- ${numbered(20, { 2: "agent", 8: "agent", 15: "mine" })}` });
});

test("unsaved edits go along with a rename too, and no other document is saved, nor any on Cancel", async () => {
  const project = repository({ old: numbered(20), gone: "other\n" });
  const typed = new Map([
    [join(project, "old"), numbered(20, { 15: "typed" })],
    [join(project, "gone"), "typed\n"],
  ]);
  async function unsaved(path) {
    const text = typed.get(path);
    const save = async () => typed.delete(path) && writeFileSync(path, text);
    return text && { text, save, decode: async (bytes) => String(bytes) };
  }
  const documents = { unsaved, reloaded: async () => {} };
  const { worktree, review, tree, undo, asked, answers } = await worktreeOf(project, { documents });
  git(tree, "mv", "old", "new");
  git(tree, "rm", "gone");
  rewrite(tree, "new", 2, "agent");
  const before = filesOf(project);
  answers.overlap = undefined;
  expect(await applyToWorkspace(worktree, review)).toBeUndefined();
  expect([filesOf(project), typed.size]).toEqual([before, 2]);
  answers.overlap = "ours";
  await applyToWorkspace(worktree, review);
  expect(asked.overlap).toMatchObject([{ path: join(project, "gone") }, { path: join(project, "gone") }]);
  expect(filesOf(project)).toEqual({ gone: "- other\n", new: `- ${numbered(20, { 2: "agent", 15: "typed" })}` });
  await undo.lastTurn();
  expect(filesOf(project)).toEqual({ gone: "- other\n", old: `- ${numbered(20, { 15: "typed" })}` });
});

test.for(["as it was", "typed in again"])(
  "an unsaved line of a renamed file is asked about, and goes only if the document is %s",
  async (state) => {
    const project = repository({ old: numbered(20) });
    let text = numbered(20, { 2: "typed" });
    async function save() {
      writeFiles(project, { old: text });
      text = undefined;
    }
    const unsaved = async (path) =>
      path === join(project, "old") && text ? { text, save, decode: async (bytes) => String(bytes) } : undefined;
    const { worktree, review, tree, asked, answers } = await worktreeOf(project, {
      documents: { unsaved, reloaded: async () => {} },
    });
    git(tree, "mv", "old", "new");
    rewrite(tree, "new", 2, "agent");
    Object.defineProperty(answers, "overlap", {
      get() {
        if (state !== "as it was") text = numbered(20, { 2: "typed again" });
        return "theirs";
      },
    });
    await applyToWorkspace(worktree, review);
    expect(asked.overlap).toMatchObject([{ yours: numbered(20, { 2: "typed" }) }]);
    expect(filesOf(project)).toEqual({
      new: `- ${numbered(20, { 2: state === "as it was" ? "agent" : "typed again" })}`,
    });
  },
);

test("where both changed a line of a renamed file, one question shows both texts", async () => {
  const { project, tree, apply, asked, answers } = await renamed(2);
  rewrite(tree, "src/new", 8, "agent");
  rewrite(project, "old", 15, "mine");
  const text = (line) => numbered(20, { 2: line, 8: "agent", 15: "mine" });
  answers.overlap = "ours";
  expect((await apply()).skipped).toEqual([{ name: "src/new", reason: "you kept your own lines" }]);
  expect(asked.overlap).toMatchObject([{ yours: numbered(20, { 2: "mine", 15: "mine" }), changed: text("agent") }]);
  expect(filesOf(project)).toEqual({ "src/new": `- ${text("mine")}` });
  answers.overlap = "theirs";
  await apply();
  expect(filesOf(project)).toEqual({ "src/new": `- ${text("agent")}` });
});

test("the old file stays if the new one cannot be written", async () => {
  const { project, apply } = await renamed(15);
  writeFileSync(join(project, "src"), "in the way\n");
  const before = filesOf(project);
  expect((await apply()).skipped.map(({ name }) => name)).toEqual(["old", "src/new"]);
  expect(filesOf(project)).toEqual(before);
});

test("an edit is not moved where either of two files may have been renamed", async () => {
  const { project, tree, apply, answers } = await renamed(15, { twin: numbered(20) });
  git(tree, "mv", "twin", "a");
  answers.overlap = "ours";
  expect((await apply()).skipped).toEqual([{ name: "old", reason: "you kept your own lines" }]);
  expect(filesOf(project)).toMatchObject({ a: `- ${numbered(20)}`, old: `- ${numbered(20, { 15: "mine" })}` });
});

test("an edit goes along in the line ends that git has given the person's file", async () => {
  const { project, apply } = await renamed(15);
  const withCrLf = (lines) => numbered(20, lines).replaceAll("\n", "\r\n");
  writeFiles(project, { old: withCrLf({ 15: "mine" }) });
  expect([(await apply()).files, (await apply()).files]).toEqual([2, 0]);
  expect(filesOf(project)).toEqual({ "src/new": `- ${withCrLf({ 2: "agent", 15: "mine" })}` });
});
