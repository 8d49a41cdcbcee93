import { cpSync, existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { createBranch } from "../../src/host/worktrees/branch.ts";
import { unapplied } from "../../src/host/worktrees/unapplied.ts";
import { git, writeFiles } from "../review/workspace.ts";
import { scratchFolder } from "../support/sessions.ts";
import { REPOSITORIES, succeeds } from "../worktrees/repositories.ts";
import { filesOf, gitState, rewrite, unappliedNames, worktreeOf } from "../worktrees/support.ts";

const statusOf = (folder) => git(folder, "--no-optional-locks", "status", "--porcelain").replace(/^UU/m, " M");

async function live({ make, special }) {
  const project = make();
  rewrite(project, "shared", 19, "not committed");
  writeFiles(project, { secret: "not tracked\n" });
  const [before, begun] = [gitState(project), filesOf(project)];
  const { worktree, tree, review, undo, run, asked } = await worktreeOf(project);
  expect(filesOf(tree)).toEqual(begun);
  expect(await unapplied(worktree)).toEqual({
    changes: [],
    leftOut: [],
    byCommands: [],
    fromUpstream: [],
    commitsAside: [],
  });
  for (const args of ["log --oneline", "remote -v", "config --local user.email"])
    expect(git(tree, ...args.split(" "))).toBe(git(project, ...args.split(" ")));
  expect(statusOf(tree)).toBe(statusOf(project));

  await run(({ write }) => write("shared", "undone\n"));
  await undo.lastTurn();
  expect(filesOf(tree)).toEqual(begun);

  const edited = ["shared", ...(special ? [special] : [])];
  writeFiles(tree, { committed: "committed\r\n" });
  git(tree, "-c", "core.safecrlf=false", "add", "committed");
  git(tree, "commit", "-m", "The agent's");
  for (const name of edited) rewrite(tree, name, 2, "agent");
  for (const name of edited) rewrite(project, name, 15, "person");
  const [theirs, expected] = [filesOf(project), scratchFolder()];
  cpSync(project, expected, { recursive: true, verbatimSymlinks: true });
  for (const name of edited) rewrite(expected, name, 2, "agent");
  const both = { ...filesOf(expected), committed: "- committed\r\n" };
  const names = ["committed", ...edited].sort();
  expect(await applyToWorkspace(worktree, review)).toEqual({
    files: names.length,
    skipped: [],
    byCommands: [],
    followed: [],
    fromUpstream: [],
  });
  expect([filesOf(project), asked.overlap, await unappliedNames(worktree)]).toEqual([both, [], []]);
  await undo.lastTurn();
  expect([filesOf(project), await unappliedNames(worktree)]).toEqual([theirs, names]);

  const [work, head] = [filesOf(tree), git(tree, "rev-parse", "HEAD")];
  await worktree.remove();
  expect([existsSync(tree), gitState(project)]).toEqual([false, before]);
  expect(await createBranch(worktree, "work", "Work")).toEqual({ outcome: "made", squashed: false });
  git(project, "gc", "--prune=now");
  succeeds(project, "lfs", "prune");
  git(project, "fsck", "--connectivity-only");
  expect(git(project, "rev-parse", "work^")).toBe(head);
  await worktree.restore();
  expect([filesOf(tree), git(tree, "rev-parse", "HEAD")]).toEqual([work, head]);

  // The branch has what git itself stores for the work, once the person's part is taken out of it.
  rewrite(tree, "shared", 19, "line 19");
  for (const name of edited) {
    const [folder, file] = [dirname(name), `./${name.split("/").at(-1)}`];
    git(join(tree, folder), "--literal-pathspecs", "add", "--update", file);
    const entry = git(join(tree, folder), "--literal-pathspecs", "ls-files", "--stage", file).split(" ", 2);
    const [mode, , id] = git(join(project, folder), "--literal-pathspecs", "ls-tree", "work", file).split(/\s/);
    expect([mode, id], name).toEqual(entry);
  }
  expect(git(project, "diff", "--name-only", "HEAD", "work").trim().split("\n")).toHaveLength(names.length);
  rewrite(tree, "shared", 19, "not committed");

  await applyToWorkspace(worktree, review);
  await worktree.remove();
  await worktree.forget();
  expect([filesOf(project), existsSync(worktree.home)]).toEqual([both, false]);
}

for (const kind of REPOSITORIES)
  test.runIf(kind.isPossible)(`a worktree's whole life, in a repository: ${kind.name}`, () => live(kind));
