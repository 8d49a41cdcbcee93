import { existsSync } from "node:fs";
import { cp, mkdir, realpath, rm, writeFile } from "node:fs/promises";
import { dirname, join, relative, resolve, sep } from "node:path";
import type { CopyBudget } from "./copy-budget.ts";
import { Git, joinFields } from "./git.ts";
import { alternatesOf, borrowObjects } from "./git-borrow.ts";
import { configText, type Setting } from "./git-init.ts";
import { type Repository, readOrEmpty } from "./git-repository.ts";

/** These say how one git directory is laid out, or would lead back into the person's. */
const NOT_COPIED =
  /^(include(if)?\.|extensions\.(?!partialclone)|maintenance\.|lfs\.storage$|core\.(repositoryformatversion|bare|worktree|fsmonitor|splitindex|untrackedcache)$)/;
/** Only the reflogs tell which commits were made in this git directory, so they are kept whatever the person has set. */
const KEEPING_REFLOGS: Setting[] = [
  ["core.logallrefupdates", "true"],
  ["gc.reflogexpire", "never"],
  ["gc.reflogexpireunreachable", "never"],
];
const SHARED_FILES = ["hooks", "info/exclude", "info/attributes", "shallow", "git-crypt"];
const SHARED_REFS = ["heads", "remotes", "tags", "notes", "replace"].map((name) => `refs/${name}`);

export interface CloneOptions {
  gitDir: string;
  /** Where the objects of the source go. */
  borrowed: string;
  /** The commit to be at, on no branch. Empty before the first commit. */
  head: string;
  budget: CopyBudget;
}

/**
 * Makes a git directory with the history, branches, remotes, settings and hooks that `source` has now. Nothing that git
 * does with either one reaches the other.
 */
export async function cloneGitDir(source: Repository, { gitDir, borrowed, head, budget }: CloneOptions): Promise<void> {
  const theirs = Git.users(source, budget.signal).on(source.top);
  // Read before the objects are, so that none of them names one that is missing.
  const refs = await theirs.line(["for-each-ref", "--format=%(objectname) %(refname) %(symref)", ...SHARED_REFS]);
  await borrowObjects(source, borrowed, budget);
  const files: Record<string, string> = {
    HEAD: `${head || `ref: ${await theirs.line(["symbolic-ref", "HEAD"])}`}\n`,
    [alternatesOf("")]: `${join(borrowed, "objects")}\n`,
    "packed-refs": "",
  };
  for (const [id, name, target] of refs.split("\n").map((line) => line.split(" "))) {
    if (name && target) files[name] = `ref: ${target}\n`;
    else if (name) files["packed-refs"] += `${id} ${name}\n`;
  }
  for (const folder of ["refs/heads", "refs/tags", "objects/pack"])
    await mkdir(join(gitDir, folder), { recursive: true });
  for (const [name, text] of Object.entries(files)) {
    await mkdir(dirname(join(gitDir, name)), { recursive: true });
    await writeFile(join(gitDir, name), text);
  }
  for (const name of SHARED_FILES) await copyIfThere(source.commonDir, gitDir, name);
  await copyIfThere(source.gitDir, gitDir, "info/sparse-checkout");
  await copySettings(theirs, gitDir, readOrEmpty(join(borrowed, "format")));
}

/** Makes `top` the checkout of a git directory. The path is relative, as git has it for a submodule. */
export async function attach(top: string, gitDir: string): Promise<void> {
  await mkdir(top, { recursive: true });
  // Windows does not overwrite a hidden file.
  await rm(join(top, ".git"), { force: true });
  await writeFile(join(top, ".git"), `gitdir: ${relative(top, gitDir).replaceAll(sep, "/")}\n`);
}

/** Stages the commit that is checked out. `skipped` are the files that git is not to look for on disk. */
export async function resetIndex(git: Git, skipped: ReadonlySet<string>): Promise<void> {
  await git.run(["read-tree", "HEAD"]);
  const names = skipped.size > 0 ? (await git.list(["ls-files", "-z"])).filter((name) => skipped.has(name)) : [];
  if (names.length > 0) await git.run(["update-index", "--skip-worktree", "-z", "--stdin"], joinFields(names));
}

/** The files outside a sparse checkout, and those that the person has marked in the same way. */
export async function skippedFiles(git: Git): Promise<Set<string>> {
  const entries = await git.list(["ls-files", "-z", "-t"]);
  return new Set(entries.flatMap((entry) => (entry.startsWith("S") ? entry.slice(2) : [])));
}

/** Every setting that git has in a repository, in the order in which they count. */
export async function settingsOf(git: Git): Promise<Setting[]> {
  return (await git.list(["config", "--list", "-z"])).map((entry) => {
    const end = entry.indexOf("\n");
    return end < 0 ? [entry, undefined] : [entry.slice(0, end), entry.slice(end + 1)];
  });
}

/** It takes what the new directory lacks. That includes global settings which hold only below some folder. */
async function copySettings(theirs: Git, gitDir: string, format: string): Promise<void> {
  const wanted = (await settingsOf(theirs)).filter(([key]) => !NOT_COPIED.test(key));
  const isExtended = format !== "sha1" || wanted.some(([key]) => key.startsWith("extensions."));
  const layout: Setting[] = [
    ["core.repositoryformatversion", isExtended ? "1" : "0"],
    ["core.bare", "false"],
    ...(format === "sha1" ? [] : [["extensions.objectformat", format] as Setting]),
  ];
  await writeFile(join(gitDir, "config"), configText(layout));
  const had = await settingsOf(Git.users({ top: gitDir, gitDir }).on(gitDir));
  const differing = new Set<string>();
  const lacking = wanted.filter(([key, value]) => {
    const at = had.findIndex(([other]) => other === key);
    if (differing.has(key) || at < 0 || had.splice(at, 1)[0]?.[1] !== value) differing.add(key);
    return differing.has(key);
  });
  const located = lacking.map(([key, value]): Setting => {
    const isRelative = /^remote\..*url$/.test(key) && value && existsSync(resolve(theirs.workTree, value));
    return [key, isRelative ? resolve(theirs.workTree, value) : value];
  });
  await writeFile(join(gitDir, "config"), configText([...layout, ...located, ...KEEPING_REFLOGS]));
}

/** What a link leads to is copied, or a write to the copy would change the original. */
async function copyIfThere(from: string, to: string, name: string): Promise<void> {
  if (!existsSync(join(from, name))) return;
  const filter = (path: string): boolean => !path.endsWith(".sample") && existsSync(path);
  await cp(await realpath(join(from, name)), join(to, name), { recursive: true, dereference: true, filter });
}
