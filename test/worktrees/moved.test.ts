// The person renames files in their project while the agent works on them in the worktree.
import { mkdirSync, renameSync, rmSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { noticeOf } from "../../src/host/worktrees/wording.ts";
import { reviewed } from "../review/support.ts";
import { git, numbered, writeFiles } from "../review/workspace.ts";
import { scratchFolder } from "../support/sessions.ts";
import { commit, filesOf, repository, rewrite, unappliedNames, worktreeOf } from "./support.ts";

function move(folder, from, to) {
  mkdirSync(dirname(join(folder, to)), { recursive: true });
  renameSync(join(folder, from), join(folder, to));
}

/** The agent has edited line 2 of `old`, which the person has moved to `lib/né w`. */
async function moved(files = {}) {
  const project = repository({ old: numbered(20), ...files });
  const made = await worktreeOf(project);
  rewrite(made.tree, "old", 2, "agent");
  move(project, "old", "lib/né w");
  return { ...made, project, apply: () => applyToWorkspace(made.worktree, made.review) };
}

test("the agent's edit arrives in the file that the person has moved, also after an undo and a further move", async () => {
  const { project, tree, worktree, apply, undo, asked } = await moved();
  rewrite(project, "lib/né w", 15, "mine");
  const [before, after] = [filesOf(project), { "lib/né w": `- ${numbered(20, { 2: "agent", 15: "mine" })}` }];
  expect(noticeOf(await apply()).detail).toContain("old went into lib/né w");
  expect([filesOf(project), await unappliedNames(worktree)]).toEqual([after, []]);
  await undo.lastTurn();
  expect(filesOf(project)).toEqual(before);
  await apply();
  expect(filesOf(project)).toEqual(after);

  rewrite(project, "lib/né w", 2, "reworded");
  git(project, "add", "-A");
  git(project, "mv", "lib/né w", "last");
  commit(project);
  rewrite(tree, "old", 8, "agent");
  await apply();
  expect(filesOf(project)).toEqual({ last: `- ${numbered(20, { 2: "reworded", 8: "agent", 15: "mine" })}` });
  expect(asked.overlap).toEqual([]);
});

test("a file that Apply made is followed once it is moved, and comes again if it was undone", async () => {
  const project = repository({ a: "one\n" });
  const { worktree, review, tree, undo } = await worktreeOf(project);
  writeFiles(tree, { made: numbered(20) });
  writeFiles(project, { similar: numbered(19) });
  await applyToWorkspace(worktree, review);
  await undo.lastTurn();
  expect((await applyToWorkspace(worktree, review)).files).toBe(1);
  move(project, "made", "kept");
  expect(await unappliedNames(worktree)).toEqual([]);
  rewrite(project, "kept", 15, "mine");
  rewrite(tree, "made", 2, "agent");
  await applyToWorkspace(worktree, review);
  const kept = `- ${numbered(20, { 2: "agent", 15: "mine" })}`;
  expect(filesOf(project)).toEqual({ a: "- one\n", kept, similar: `- ${numbered(19)}` });
});

test("a file that both gave the same name gets the edits of both", async () => {
  const { project, tree, apply, asked } = await moved();
  move(tree, "old", "lib/né w");
  rewrite(project, "lib/né w", 15, "mine");
  expect([await apply(), await apply()]).toMatchObject([{ files: 1, skipped: [] }, { files: 0 }]);
  expect(filesOf(project)).toEqual({ "lib/né w": `- ${numbered(20, { 2: "agent", 15: "mine" })}` });
  expect(asked.overlap).toEqual([]);
});

test("a moved file stays, and is named, if the agent deleted it or gave it another name", async () => {
  const { project, tree, apply } = await moved();
  move(tree, "old", "other");
  expect((await apply()).skipped).toEqual([{ name: "old", reason: expect.stringContaining("moved it to lib/né w") }]);
  expect(filesOf(project)).toEqual({ "lib/né w": `- ${numbered(20)}`, other: `- ${numbered(20, { 2: "agent" })}` });
});

test.for([
  ["deleted it", (project) => rmSync(join(project, "lib/né w"))],
  ["made two of it", (project) => writeFiles(project, { copy: numbered(20) })],
  ["deleted it, and moved a similar one", (project) => move(project, "similar", "lib/né w")],
])("the question says that the file is gone if the person %s", async ([, change]) => {
  const { project, apply, asked, answers } = await moved({ similar: numbered(19) });
  change(project);
  const before = filesOf(project);
  answers.overlap = "ours";
  expect((await apply()).skipped).toEqual([{ name: "old", reason: "you deleted or moved it" }]);
  expect([asked.overlap, filesOf(project)]).toMatchObject([[{ isGone: true }], before]);
});

test.skipIf(process.platform === "win32")("a confined agent's edit is pointed out by where it goes", async () => {
  const project = repository({ draft: numbered(20) });
  const worktree = await createWorktree(scratchFolder(), project, { confined: true });
  rewrite(worktree.cwd, "draft", 2, "agent");
  move(project, "draft", ".vscode/tasks.json");
  const asked = [];
  const { review } = reviewed({}, { cwd: worktree.cwd });
  await applyToWorkspace(worktree, review, undefined, async (names) => void asked.push(...names));
  expect(asked).toEqual([".vscode/tasks.json"]);
});
