import { chmod, lstat, mkdir, readFile, readlink, rm, rmdir, symlink } from "node:fs/promises";
import { dirname } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { merge, type Side } from "../../core/review/merge.ts";
import { stampOf } from "../../platform/git-scan.ts";
import { isMissing, realPath } from "../../platform/real-path.ts";
import { TREE_LIMITS } from "./limits.ts";

export const KINDS = ["absent", "file", "executable", "link", "uncopied"] as const;

/**
 * What is at a path. The bytes of a link are its destination. Those of an uncopied file are a stamp that changes when
 * the file does, or empty if nothing is known of it.
 */
export interface FileState {
  kind: (typeof KINDS)[number];
  bytes: Buffer;
  /** When it was last changed, if it was read from disk. In whole milliseconds, like a turn's start. */
  changedAt?: number;
}

export const ABSENT: FileState = { kind: "absent", bytes: Buffer.alloc(0) };
export const UNKNOWN: FileState = { kind: "uncopied", bytes: Buffer.alloc(0) };

export function sameState(a: FileState, b: FileState): boolean {
  return a.kind === b.kind && a.bytes.equals(b.bytes);
}

export function isRegular({ kind }: Pick<FileState, "kind">): boolean {
  return kind === "file" || kind === "executable";
}

/** An absent file counts as an empty text. */
export function isText(state: FileState): boolean {
  return state.kind !== "uncopied" && !state.bytes.includes(0);
}

/** A folder, and whatever lies beyond a link, is absent, as it is for git. */
export async function readState(path: string): Promise<FileState> {
  try {
    const stats = await lstat(path);
    if (stats.isDirectory() || !(await isDirect(path))) return ABSENT;
    const changedAt = Math.floor(stats.ctimeMs);
    if (stats.isSymbolicLink()) return { kind: "link", bytes: await readlink(path, "buffer"), changedAt };
    const uncopied: FileState = { kind: "uncopied", bytes: Buffer.from(stampOf(stats)), changedAt };
    if (!stats.isFile() || stats.size > TREE_LIMITS.fileBytes) return uncopied;
    const kind = stats.mode & 0o100 ? "executable" : "file";
    return await readFile(path).then(
      (bytes) => ({ kind, bytes, changedAt }),
      (error) => (isMissing(error) ? ABSENT : uncopied),
    );
  } catch (error) {
    return isMissing(error) ? ABSENT : UNKNOWN;
  }
}

async function isDirect(path: string): Promise<boolean> {
  return (await realPath(dirname(path))) === dirname(path);
}

/** Replaces a regular file in one step, so that a full disk leaves the old one. */
export async function writeState(path: string, { kind, bytes }: FileState): Promise<void> {
  if (!(await isDirect(path))) throw new Error("one of its folders is now a link");
  const stats = await lstat(path).catch(() => undefined);
  if (kind === "absent") return stats?.isDirectory() ? undefined : rm(path, { force: true });
  if (stats?.isDirectory()) await rmdir(path);
  else if (stats && (kind === "link" || !stats.isFile())) await rm(path);
  await mkdir(dirname(path), { recursive: true });
  if (kind === "link") return symlink(bytes, path);
  await writeFileAtomic(path, bytes);
  const mode = (await lstat(path)).mode & 0o7777;
  if (Boolean(mode & 0o100) === (kind === "executable")) return;
  await chmod(path, kind === "executable" ? mode | ((mode & 0o444) >> 2) : mode & ~0o111);
}

/** Removes the folders above `path` that are empty and were made after `since`. */
export async function removeEmptyFolders(path: string, since: number): Promise<void> {
  try {
    for (let folder = dirname(path); (await lstat(folder)).birthtimeMs >= since; folder = dirname(folder))
      await rmdir(folder);
  } catch {
    // It is not empty, or is gone already.
  }
}

/** A three-way merge of whole files: their bytes, their run bit, and whether they exist. */
export function mergeStates(
  ancestor: FileState,
  ours: FileState,
  theirs: FileState,
  prefer: Side,
): { state: FileState; conflict: boolean } {
  if (sameState(ours, ancestor)) return { state: theirs, conflict: false };
  if (sameState(theirs, ancestor) || sameState(theirs, ours)) return { state: ours, conflict: false };
  const all = [ancestor, ours, theirs];
  const whole = { state: prefer === "ours" ? ours : theirs, conflict: true };
  if (!all.every(isRegular)) return whole;
  // One character for each byte, so that any encoding comes through unchanged.
  const [base = "", left = "", right = ""] = all.map(({ bytes }) => bytes.toString("latin1"));
  if (!all.every(isText) && new Set([base, left, right]).size === 3) return whole;
  const { text, conflict } = merge(base, left, right, prefer);
  const kind = ours.kind === ancestor.kind ? theirs.kind : ours.kind;
  return { state: { kind, bytes: Buffer.from(text, "latin1") }, conflict };
}
