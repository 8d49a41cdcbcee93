import { closeSync, constants, fchmodSync, openSync, renameSync, rmSync, writeFileSync } from "node:fs";
import { mkdtemp, open, rm, utimes, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { setTimeout as sleep } from "node:timers/promises";
import { Git, joinFields } from "./git.ts";
import { objectOf, type StoredFile } from "./git-objects.ts";
import { fileStamp, type Repository } from "./git-repository.ts";

/**
 * What the index has under one name: nothing, `INTENT`, or a mode and an object, as in `100644 3b18e5…`. A conflict has
 * its stages, as in `100644 3b18e5… 2,100644 ce0136… 3`.
 */
export type Entry = string;
/** What `git add --intent-to-add` makes. */
export const INTENT = "intent";

/** A name whose entry is not the commit's. */
export interface StagedName {
  committed: Entry;
  entry: Entry;
}

const LOCK_ATTEMPTS = 10;
const LOCK_PAUSE_MS = 200;

export function entryOf(file: StoredFile | undefined): Entry {
  return file ? `${file.mode} ${file.object}` : "";
}

/** Undefined unless the entry is one file. */
export function fileOf(entry: Entry): StoredFile | undefined {
  const [, mode, object] = /^(\d+) (\w+)$/.exec(entry) ?? [];
  return mode && object ? { mode, object } : undefined;
}

/** How the index differs from a commit, which is empty before the first. This reads no file of the checkout. */
export async function stagedSince(git: Git, commit: string): Promise<Map<string, StagedName>> {
  const tree = commit || (await git.line(["hash-object", "-t", "tree", "--stdin"], ""));
  const staged = await differing(git, tree, "--ita-visible-in-index");
  const empty = objectOf(Buffer.alloc(0), tree);
  // An intent to add looks like an empty file, until git is told to pass over it.
  if ([...staged.values()].some(({ entry }) => entry.endsWith(empty))) {
    const real = await differing(git, tree, "--ita-invisible-in-index");
    for (const [name, each] of staged) if (each.entry && !real.get(name)?.entry) each.entry = INTENT;
  }
  // The comparison shows a conflict as a file that is gone.
  const hasGone = [...staged.values()].some(({ entry }) => !entry);
  for (const line of hasGone ? await git.list(["ls-files", "--unmerged", "-z"]) : []) {
    const tab = line.indexOf("\t");
    const each = staged.get(line.slice(tab + 1));
    if (each) each.entry += (each.entry && ",") + line.slice(0, tab);
  }
  return staged;
}

async function differing(git: Git, tree: string, intents: string): Promise<Map<string, StagedName>> {
  const output = await git.list(["diff-index", "--cached", "-z", "--ignore-submodules=all", intents, tree, "--"]);
  const found = new Map<string, StagedName>();
  const side = (mode = "", object = ""): Entry => (Number(mode) ? entryOf({ mode, object }) : "");
  for (let at = 0; at < output.length; at += 2) {
    const [oldMode, newMode, oldObject, newObject] = (output[at] as string).slice(1).split(" ");
    found.set(output[at + 1] as string, { committed: side(oldMode, oldObject), entry: side(newMode, newObject) });
  }
  return found;
}

/**
 * Sets the entries that `choose` gives. It reads a copy of the index, which replaces the real one only if that has not
 * changed meanwhile. So all are set or none, and nothing that another git stages at the same time is lost.
 */
export async function changeIndex(
  repository: Repository,
  choose: (git: Git) => Promise<ReadonlyMap<string, Entry>>,
): Promise<void> {
  const index = join(repository.gitDir, "index");
  const scratch = await mkdtemp(join(tmpdir(), "acp-host-index-"));
  const copy = join(scratch, "index");
  const git = Git.users(repository).withoutHooks().with({ GIT_INDEX_FILE: copy }, "core.splitIndex=false");
  try {
    for (let attempt = 0; attempt < LOCK_ATTEMPTS; attempt++) {
      const stamp = fileStamp(index);
      const { bytes, mode, mtime } = await readIndex(index);
      await writeFile(copy, bytes);
      // Git trusts an entry only if its file is older than the index, so the copy must not be newer.
      await utimes(copy, mtime, Math.floor(mtime.getTime() / 1000));
      const entries = await choose(git);
      if (entries.size === 0) return;
      await setEntries(git, entries);
      if (replaceIndex(index, stamp, (await readIndex(copy)).bytes, mode)) return;
      await sleep(LOCK_PAUSE_MS);
    }
    throw new Error(`Another git is using the index, or has left ${index}.lock behind.`);
  } finally {
    await rm(scratch, { recursive: true, force: true });
  }
}

/** A confined agent could put a link or a pipe in the index's place. */
async function readIndex(path: string): Promise<{ bytes: Buffer; mode: number; mtime: Date }> {
  const file = await open(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const { mode, mtime } = await file.stat();
    return { bytes: await file.readFile(), mode, mtime };
  } finally {
    await file.close();
  }
}

async function setEntries(git: Git, entries: ReadonlyMap<string, Entry>): Promise<void> {
  await git.run(["update-index", "--force-remove", "-z", "--stdin"], joinFields([...entries.keys()]));
  const lines = [...entries].flatMap(([name, entry]) =>
    entry && entry !== INTENT ? entry.split(",").map((stage) => `${stage}\t${name}`) : [],
  );
  if (lines.length > 0) await git.run(["update-index", "-z", "--index-info"], joinFields(lines));
  const intended = [...entries.keys()].filter((name) => entries.get(name) === INTENT);
  const add = ["add", "--intent-to-add", "--force", "--pathspec-from-file=-", "--pathspec-file-nul"];
  if (intended.length > 0) await git.run(["--literal-pathspecs", ...add], joinFields(intended));
}

/** Takes git's own lock. This is synchronous, so that the lock is held only for a moment. */
function replaceIndex(index: string, stamp: string, bytes: Buffer, mode: number): boolean {
  const lock = `${index}.lock`;
  let file: number;
  try {
    file = openSync(lock, "wx");
  } catch (error) {
    if ((error as NodeJS.ErrnoException).code === "EEXIST") return false;
    throw error;
  }
  let isReplaced = false;
  try {
    try {
      writeFileSync(file, bytes);
      fchmodSync(file, mode & 0o777);
    } finally {
      closeSync(file);
    }
    if (fileStamp(index) !== stamp) return false;
    renameSync(lock, index);
    isReplaced = true;
    return true;
  } finally {
    if (!isReplaced) rmSync(lock);
  }
}
