import { chmodSync, cpSync, existsSync, mkdirSync, readdirSync, readFileSync, rmSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { WORKTREE_LIMITS } from "../../src/host/worktrees/limits.ts";
import { listWorktrees } from "../../src/host/worktrees/list.ts";
import { homeOf, projectOf } from "../../src/host/worktrees/record.ts";
import { Worktree } from "../../src/host/worktrees/worktree.ts";
import { git, numbered, writeFiles } from "../review/workspace.ts";
import { scratchFolder } from "../support/sessions.ts";
import { commit, filesOf, gitState, repository, unappliedNames, worktreeOf } from "./support.ts";

const onPosix = test.skipIf(process.platform === "win32");

onPosix("a worktree begins with the person's work, and its whole life leaves their repository as it was", async () => {
  const project = repository({ "app/a": "a\n", gone: "x", staged: "1", ".gitignore": ".env\n*.log\nnode_modules\n" });
  writeFiles(project, { staged: "stashed" });
  git(project, "stash");
  writeFiles(project, { staged: "2" });
  git(project, "add", "staged");
  rmSync(join(project, "gone"));
  const included = { ".worktreeinclude": "\ufeff.env\r\n", "app/.env": "KEY=1" };
  writeFiles(project, { ...included, "app/a": "mine\n", "app/né w": "new", "debug.log": "log" });
  writeFiles(project, { ".git/hooks/post-checkout": "#!/bin/sh\ntouch hooked\n" });
  chmodSync(join(project, ".git/hooks/post-checkout"), 0o755);
  const [before, { "debug.log": _, ...copied }] = [gitState(project), filesOf(project)];

  const { worktree, tree } = await worktreeOf(join(project, "app"));
  expect([worktree.cwd, projectOf(join(worktree.cwd, "a"))]).toEqual([join(tree, "app"), join(project, "app/a")]);
  expect([filesOf(tree), await unappliedNames(worktree), gitState(project)]).toEqual([copied, [], before]);

  const outside = scratchFolder();
  writeFiles(outside, { precious: "stays" });
  symlinkSync(outside, join(tree, "node_modules"));
  symlinkSync(outside, join(tree, "link"));
  writeFiles(tree, { committed: "c" });
  commit(tree);
  cpSync(repository({ inner: "i" }), join(tree, "cloned"), { recursive: true });
  writeFiles(tree, { "app/.env": "KEY=2", "app/a": "agent's\n" });
  const [head, { node_modules, ...work }] = [git(tree, "rev-parse", "HEAD"), filesOf(tree)];
  await worktree.remove();
  expect([existsSync(tree), filesOf(outside)]).toEqual([false, { precious: "- stays" }]);
  await worktree.restore();
  expect([filesOf(tree), git(tree, "rev-parse", "HEAD")]).toEqual([work, head]);

  await worktree.remove();
  await worktree.forget();
  expect([gitState(project), existsSync(worktree.home)]).toEqual([before, false]);
});

test("without a repository it says why not, and one that is cancelled or too large leaves nothing", async () => {
  const [root, project] = [scratchFolder(), scratchFolder()];
  await expect(createWorktree(root, project)).rejects.toThrow("needs a git repository");
  git(project, "init");
  writeFiles(project, { a: "a", b: "b" });
  const limits = { ...WORKTREE_LIMITS, files: 1 };
  await expect(createWorktree(root, project, { limits })).rejects.toThrow("than the limit of 1 files");
  await expect(createWorktree(join(project, "trees"), project)).rejects.toThrow("inside this repository");
  const cancel = new AbortController();
  const onProgress = (step) => step.startsWith("Copying") && cancel.abort();
  await expect(createWorktree(root, project, { signal: cancel.signal, onProgress })).rejects.toThrow();
  expect(readdirSync(root)).toEqual([]);
});

test("Apply merges commits and files with the person's edits, brings only what is new, and one undo takes it back", async () => {
  const project = repository({ a: numbered(20), old: "old\n" });
  git(project, "config", "core.autocrlf", "true");
  const crlf = (changes) => numbered(20, changes).replaceAll("\n", "\r\n");
  writeFiles(project, { a: crlf(), draft: "mine\r\n" });
  const { worktree, tree, review, undo } = await worktreeOf(project);
  writeFiles(tree, { a: crlf({ 2: "committed" }), ".gitignore": "draft\r\n" });
  git(tree, "commit", "-m", "Two", "a");
  writeFiles(project, { a: crlf({ 18: "person" }) });
  expect(await applyToWorkspace(worktree, review)).toEqual({
    files: 2,
    skipped: [],
    followed: [],
    byCommands: [],
    fromUpstream: [],
  });
  expect(filesOf(project)).toMatchObject({ a: `- ${crlf({ 2: "committed", 18: "person" })}`, draft: "- mine\r\n" });

  writeFiles(project, { a: crlf({ 2: "reworded", 18: "person" }) });
  writeFiles(tree, { a: crlf({ 2: "committed", 10: "later" }) });
  const before = filesOf(project);
  expect(await applyToWorkspace(worktree, review)).toMatchObject({ files: 1 });
  expect(filesOf(project).a).toBe(`- ${crlf({ 2: "reworded", 10: "later", 18: "person" })}`);
  expect(await unappliedNames(worktree)).toEqual([]);
  await undo.lastTurn();
  expect([filesOf(project), await unappliedNames(worktree)]).toEqual([before, ["a"]]);
});

onPosix(
  "one that was deleted by hand comes back from its checkpoint, and a link in its place is not followed",
  async () => {
    const project = repository({ a: "a\n" });
    const { worktree, tree } = await worktreeOf(project);
    writeFiles(tree, { a: "work\n" });
    commit(tree);
    await worktree.checkpoint();
    rmSync(tree, { recursive: true });
    symlinkSync(project, tree);
    expect([worktree.exists, await unappliedNames(worktree)]).toEqual([false, ["a"]]);
    await worktree.remove();
    await worktree.restore();
    expect([filesOf(tree), filesOf(project)]).toEqual([{ a: "- work\n" }, { a: "- a\n" }]);
    expect(git(tree, "rev-list", "--count", "HEAD")).toBe("2\n");
  },
);

test("a worktree that the person made, or a newer version, is neither listed nor removed", async () => {
  const [root, project] = [scratchFolder(), repository({ a: "a" })];
  const theirs = new Worktree(join(root, "wt-00000000"));
  git(project, "worktree", "add", "--detach", theirs.files.tree);
  expect(homeOf(theirs.files.tree)).toBeUndefined();
  await expect(theirs.remove()).rejects.toThrow();
  writeFiles(theirs.home, { "worktree.json": '{"version":3}' });
  await expect(theirs.forget()).rejects.toThrow("newer ACP Host");
  expect([await listWorktrees(root), filesOf(theirs.files.tree)]).toEqual([[], { a: "- a" }]);
});

test("the fixture of format 1 is read", async () => {
  const [root, fixture] = [scratchFolder(), join(import.meta.dirname, "../fixtures/worktree-v1/worktree.json")];
  mkdirSync(join(root, "wt-0123abcd"));
  cpSync(fixture, join(root, "wt-0123abcd/worktree.json"));
  expect((await listWorktrees(root))[0].record).toEqual(JSON.parse(readFileSync(fixture, "utf8")));
});

test("Husky's hooks run in a worktree, which also has Claude's local settings, though git ignores both", async () => {
  const project = repository({ ".gitignore": "*.local.json\n" }, { config: { "core.hooksPath": ".husky/_" } });
  const hooks = { ".husky/_/.gitignore": "*", ".husky/_/pre-commit": "#!/bin/sh\ntouch hooked\n" };
  writeFiles(project, { ...hooks, ".claude/settings.local.json": "{}", ".claude/other.local.json": "{}" });
  chmodSync(join(project, ".husky/_/pre-commit"), 0o755);
  const { worktree, tree } = await worktreeOf(project);
  git(tree, "commit", "--allow-empty", "-m", "Work");
  expect([await unappliedNames(worktree), readdirSync(join(tree, ".claude"))]).toEqual([
    ["hooked"],
    ["settings.local.json"],
  ]);
});
