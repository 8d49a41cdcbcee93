import { readFileSync } from "node:fs";
import { join } from "node:path";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { reviewed } from "../review/support.ts";
import { git, snapshot, writeFiles } from "../review/workspace.ts";
import { scratchFolder } from "../support/sessions.ts";

export function repository(files) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  git(folder, "init", "-b", "main");
  git(folder, "config", "user.name", "Test");
  git(folder, "config", "user.email", "test@example.invalid");
  commit(folder);
  return folder;
}

export function commit(folder) {
  git(folder, "add", "-A");
  git(folder, "commit", "-m", "Work");
}

/** Without git's own. */
export const filesOf = (folder) =>
  Object.fromEntries(Object.entries(snapshot(folder)).filter(([name]) => !/(^|\/)\.git(\/|$)/.test(name)));

/** What the person has in git, which a worktree must leave alone. */
export const gitState = (folder) => ({
  index: readFileSync(join(folder, ".git/index"), "latin1"),
  status: git(folder, "--no-optional-locks", "status", "--porcelain"),
  refs: git(folder, "for-each-ref", "refs/heads", "refs/tags"),
  stash: git(folder, "stash", "list"),
});

/** A new worktree, with the review of a session in it. */
export async function worktreeOf(project) {
  const worktree = await createWorktree(scratchFolder(), project);
  return { worktree, ...reviewed({}, { cwd: worktree.cwd }), tree: worktree.files.tree };
}
