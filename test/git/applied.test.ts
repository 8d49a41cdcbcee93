import { readdirSync, readFileSync, renameSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { createBranch } from "../../src/host/worktrees/branch.ts";
import { describeOutcome } from "../../src/host/worktrees/outcome.ts";
import { unapplied } from "../../src/host/worktrees/unapplied.ts";
import { noticeOf, wordsFor } from "../../src/host/worktrees/wording.ts";
import { Worktree } from "../../src/host/worktrees/worktree.ts";
import { midTurn, reviewed } from "../review/support.ts";
import { git, numbered, writeFiles } from "../review/workspace.ts";
import { scratchFolder } from "../support/sessions.ts";
import { filesOf, repository, rewrite, unappliedNames, worktreeOf } from "../worktrees/support.ts";

async function edited(files = {}, options = {}) {
  const project = repository({ a: numbered(20), ...files }, options);
  const made = await worktreeOf(project);
  rewrite(made.tree, "a", 2, "agent");
  return { ...made, project, apply: () => applyToWorkspace(made.worktree, made.review) };
}

test("an Apply that was undone is not applied for anybody, also once the person edits that line", async () => {
  const { project, worktree, session, undo, apply } = await edited();
  await apply();
  expect(await describeOutcome(worktree, session.thread)).toContain("applied");
  await undo.lastTurn();
  await session.features.worktree.idle();
  rewrite(project, "a", 2, "person");
  const elsewhere = new Worktree(worktree.home);
  expect(wordsFor(await unapplied(elsewhere))).toBe("Not yet applied to the workspace:\na");
  expect(await describeOutcome(elsewhere, session.thread)).not.toContain("applied");
  const other = reviewed({}, { cwd: worktree.cwd });
  other.answers.overlap = "theirs";
  expect(await applyToWorkspace(elsewhere, other.review)).toMatchObject({ files: 1 });
  expect(filesOf(project)).toEqual(filesOf(worktree.cwd));
});

test("what git takes back is not applied, and what it only gives other line ends still is", async () => {
  const { project, tree, worktree, apply } = await edited({}, { config: { "core.autocrlf": "true" } });
  await apply();
  git(project, "stash");
  expect(await unappliedNames(worktree)).toEqual(["a"]);
  git(project, "stash", "pop");
  expect(await unappliedNames(worktree)).toEqual([]);
  rewrite(tree, "a", 2, "again");
  await apply();
  expect(filesOf(project).a).toBe(`- ${numbered(20, { 2: "again" }).replaceAll("\n", "\r\n")}`);
});

test("after Keep My Lines nothing was applied, and the change is still offered", async () => {
  const { project, tree, worktree, review, answers, asked, apply } = await edited();
  rewrite(project, "a", 2, "person");
  answers.overlap = "ours";
  expect(noticeOf(await apply())).toMatchObject({
    title: "Nothing was applied.",
    detail: "a was left out: you kept your own lines.",
  });
  expect([await unappliedNames(worktree), review.changes.ledger.turns]).toEqual([["a"], []]);
  rewrite(tree, "a", 10, "elsewhere");
  expect(await apply()).toMatchObject({ files: 1, skipped: [{ name: "a" }] });
  rewrite(project, "a", 10, "reworded");
  answers.overlap = "theirs";
  await apply();
  expect([filesOf(project).a, asked.overlap.length]).toEqual([`- ${numbered(20, { 2: "agent", 10: "reworded" })}`, 3]);
});

test("the changes of an Apply stay listed through a double click and a later Apply", async () => {
  const { tree, listed, apply } = await edited();
  expect(await Promise.all([apply(), apply()])).toMatchObject([{ files: 1 }, { files: 0 }]);
  writeFiles(tree, { b: "b\n" });
  await apply();
  expect(listed()).toEqual(["edited workspace/a +1 -1", "created workspace/b +1 -0"]);
});

test("an Apply that could not write a file says so, and one undo takes back it and the next", async () => {
  const { project, tree, worktree, undo, apply } = await edited();
  writeFiles(tree, { b: "b\n" });
  writeFiles(project, { "b/in the way": "" });
  expect(await apply()).toMatchObject({ files: 1, skipped: [{ name: "b" }] });
  expect(await unappliedNames(worktree)).toEqual(["b"]);
  rmSync(join(project, "b"), { recursive: true });
  expect(await apply()).toMatchObject({ files: 1, skipped: [] });
  await undo.lastTurn();
  expect(filesOf(project)).toEqual({ a: `- ${numbered(20)}` });
});

test("a changed ignored file is named by Apply and by Delete, and one that we copied is not", async () => {
  const project = repository({ ".gitignore": "*.env\nnode_modules\n", ".worktreeinclude": "*.env\n" });
  writeFiles(project, { "a.env": "A=1", "b.env": "B=1" });
  const { worktree, tree, review } = await worktreeOf(project);
  writeFiles(project, { "b.env": "B=2" });
  writeFiles(tree, { "a.env": "A=2", "node_modules/x/index.js": "" });
  expect(noticeOf(await applyToWorkspace(worktree, review)).detail).toMatch(
    /^a\.env was left out: git ignores it[^\n]*$/,
  );
  await worktree.remove();
  expect(wordsFor(await unapplied(worktree))).toBe("Only in the worktree, since Apply leaves them out:\na.env");
});

test("an ignored file that we copied does not become work when it is no longer ignored", async () => {
  const project = repository({ ".gitignore": "*.env\n", ".worktreeinclude": "*.env\n" });
  writeFiles(project, { "a.env": "A=1" });
  const { worktree, tree } = await worktreeOf(project);
  writeFiles(tree, { ".gitignore": "" });
  await createBranch(worktree, "work", "Work");
  expect(git(project, "diff", "--name-only", "HEAD", "work")).toBe(".gitignore\n");
});

test("a link back into the project is no part of the work, nor is the folder that it stands for deleted", async () => {
  const { project, tree, worktree, apply } = await edited({ ".gitignore": "node_modules/\n", "assets/logo": "logo" });
  writeFiles(project, { "node_modules/x": "x" });
  rmSync(join(tree, "assets"), { recursive: true });
  for (const name of ["node_modules", "assets"]) symlinkSync(join(project, name), join(tree, name));
  expect(await apply()).toMatchObject({ files: 1, skipped: [] });
  await createBranch(worktree, "work", "Work");
  await worktree.remove();
  expect(git(project, "diff", "--name-only", "HEAD", "work")).toBe("a\n");
  expect(filesOf(project)).toMatchObject({ "node_modules/x": "- x", "assets/logo": "- logo" });
});

test("what the set-up and the check command write is no work, and the check's result stays", async () => {
  const { project, worktree, session, run, apply } = await edited({ lock: "1\n", ".gitignore": "out/\n" });
  const feature = session.features.worktree;
  await feature.setUp("echo 2 > lock; mkdir out; echo built > out/a");
  feature.checkCommand = "echo ran >> report; echo ran >> out/log";
  for (const _ of [1, 2]) await run(() => {});
  await feature.idle();
  expect(await apply()).toEqual({
    files: 1,
    skipped: [],
    followed: [],
    byCommands: ["lock", "report"],
    fromUpstream: [],
  });
  expect(await describeOutcome(worktree, session.thread)).toEqual(expect.arrayContaining(["check passed", "1 file"]));
  await run(({ write }) => write("lock", "3\n"));
  await feature.idle();
  await apply();
  expect([filesOf(project).lock, filesOf(project).report]).toEqual(["- 3\n", undefined]);
});

test("while a session of another window works there, Apply, Create Branch and Delete are refused", async () => {
  const { worktree, apply } = await edited();
  const { gate, reached, open } = midTurn();
  const turn = reviewed({}, { cwd: worktree.cwd }).run((agent, data) => agent.pause(data), gate);
  await reached();
  for (const action of [apply, () => createBranch(worktree, "work", "Work"), () => worktree.remove()])
    await expect(action()).rejects.toThrow("is still working in this worktree");
  open();
  await turn;
  expect(await apply()).toMatchObject({ files: 1 });
});

test("a project that has gone gets a plain message, and the work goes to a new clone of it", async () => {
  const { project, tree, worktree, apply } = await edited();
  git(tree, "commit", "-am", "The agent's");
  const [moved, clone] = [join(scratchFolder(), "moved"), scratchFolder()];
  renameSync(project, moved);
  git(clone, "clone", "--no-local", moved, ".");
  rmSync(moved, { recursive: true });
  await expect(apply()).rejects.toThrow(`This worktree's project is no longer in ${project}.`);
  await worktree.remove();
  await worktree.restore();
  expect([git(tree, "rev-list", "--count", "HEAD"), await unappliedNames(worktree)]).toEqual(["2\n", ["a"]]);
  await expect(worktree.moveTo(tree)).rejects.toThrow("cannot be the project");
  await worktree.moveTo(clone);
  await apply();
  await createBranch(worktree, "work", "Work");
  expect([filesOf(clone), git(clone, "log", "-1", "--format=%s", "work")]).toEqual([filesOf(tree), "The agent's\n"]);
});

test("a file that is too large to apply is named until the person has copied it, and is stored only once", async () => {
  const { project, tree, worktree, apply } = await edited();
  const stored = () =>
    readdirSync(join(worktree.files.store, "objects"), { recursive: true }).filter((name) => name.length > 30).length;
  const counts = new Set();
  for (const turn of [1, 2, 3]) {
    writeFiles(tree, { large: Buffer.alloc(17 * 2 ** 20 + turn) });
    await worktree.checkpoint();
    counts.add(stored());
  }
  expect([counts.size, await apply()]).toMatchObject([1, { files: 1, skipped: [{ name: "large" }] }]);
  writeFiles(project, { large: readFileSync(join(tree, "large")) });
  expect(await unappliedNames(worktree)).toEqual([]);
});
