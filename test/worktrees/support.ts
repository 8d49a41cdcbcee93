import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join, resolve } from "node:path";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { unapplied } from "../../src/host/worktrees/unapplied.ts";
import { reviewed } from "../review/support.ts";
import { git, snapshot, writeFiles } from "../review/workspace.ts";
import { scratchFolder } from "../support/sessions.ts";

/** `init` has further arguments of `git init`, and `config` settings that hold from the first commit on. */
export function repository(files, { init = [], config = {} } = {}) {
  const folder = scratchFolder();
  writeFiles(folder, files);
  git(folder, "init", "-b", "main", ...init);
  for (const [key, value] of Object.entries(config)) git(folder, "config", key, value);
  commit(identify(folder));
  return folder;
}

export function identify(folder) {
  git(folder, "config", "user.name", "Test");
  git(folder, "config", "user.email", "test@example.invalid");
  return folder;
}

export function commit(folder) {
  git(folder, "add", "-A");
  git(folder, "commit", "-m", "Work");
}

/** Puts other words on a line of a file, whatever its line ends and its encoding. */
export function rewrite(folder, name, line, words) {
  const lines = readFileSync(join(folder, name), "latin1").split("\n");
  writeFileSync(
    join(folder, name),
    lines.with(line - 1, lines[line - 1].replace(/[^\r]*/, words)).join("\n"),
    "latin1",
  );
}

/** Without git's own. */
export const filesOf = (folder) =>
  Object.fromEntries(Object.entries(snapshot(folder)).filter(([name]) => !/(^|\/)\.git(\/|$)/.test(name)));

/** What the person has in git, which a worktree must leave alone. */
export function gitState(folder) {
  const [own, common] = git(folder, "rev-parse", "--git-dir", "--git-common-dir").split("\n");
  return {
    index: readFileSync(resolve(folder, own, "index"), "latin1"),
    config: readFileSync(resolve(folder, common, "config"), "utf8"),
    refs: git(folder, "for-each-ref"),
    stash: git(folder, "stash", "list"),
    worktrees: git(folder, "worktree", "list"),
    objects: readdirSync(resolve(folder, common, "objects"), { recursive: true }).sort(),
  };
}

/** A new worktree, with the review of a session in it. */
export async function worktreeOf(project, services = {}) {
  const worktree = await createWorktree(scratchFolder(), project);
  return { worktree, ...reviewed({}, { cwd: worktree.cwd, ...services }), tree: worktree.files.tree };
}

export const unappliedNames = async (worktree) => (await unapplied(worktree)).changes.map(({ name }) => name);
