import {
  chmodSync,
  closeSync,
  existsSync,
  lstatSync,
  mkdirSync,
  openSync,
  readFileSync,
  readlinkSync,
  rmdirSync,
  type Stats,
  statSync,
  symlinkSync,
  unlinkSync,
} from "node:fs";
import { dirname } from "node:path";
import { merge, type Side } from "../../core/review/merge.ts";
import type { Permissions, Version } from "../../core/review/record.ts";
import { isBehindLink } from "../../platform/file-identity.ts";
import { stampOf } from "../../platform/git-scan.ts";
import { isMissing } from "../../platform/real-path.ts";
import { isHalfWritten, whenFree, writeInPlace } from "../../platform/write-file.ts";
import { TREE_LIMITS } from "./limits.ts";

/**
 * What is at a path. The bytes of a link are its destination. Those of an uncopied file are a stamp that changes when
 * the file does, or empty if nothing is known of it.
 */
export interface FileState {
  kind: Version["kind"];
  bytes: Buffer;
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

/**
 * A folder, and whatever lies beyond a link, is absent, as it is for git. This is synchronous, so that it gives the file
 * as it is when a call reports it, and costs a fraction as much for thousands of files.
 */
export function readState(path: string): FileState {
  let stats: Stats | undefined;
  try {
    stats = lstatSync(path, { throwIfNoEntry: false });
    if (!stats || stats.isDirectory() || isBehindLink(dirname(path))) return ABSENT;
    if (stats.isSymbolicLink()) return { kind: "link", bytes: readlinkSync(path, "buffer") };
    if (stats.isFile() && stats.size <= TREE_LIMITS.fileBytes)
      return { kind: stats.mode & 0o100 ? "executable" : "file", bytes: readFileSync(path) };
  } catch (error) {
    if (isMissing(error)) return ABSENT;
  }
  return stats ? { kind: "uncopied", bytes: Buffer.from(stampOf(stats)) } : UNKNOWN;
}

/** Like `readState`, but on Windows it waits for a file that another program holds. */
export async function readStateWhenFree(path: string): Promise<FileState> {
  const state = readState(path);
  if (state.kind !== "uncopied" || state === UNKNOWN || !statsOf(path)?.isFile()) return state;
  // One that stays unreadable is uncopied.
  await whenFree(() => closeSync(openSync(path, "r"))).catch(() => {});
  return readState(path);
}

export function leadsToFolder(path: string): boolean {
  try {
    return statSync(path, { throwIfNoEntry: false })?.isDirectory() === true;
  } catch {
    return false;
  }
}

/** Whether the file's own clock says that it has changed since a time in whole milliseconds. */
export function hasChangedSince(path: string, time: number): boolean {
  return Math.floor(statsOf(path)?.ctimeMs ?? 0) > time;
}

/** With `permissions`, the bytes are at no moment open to anyone whom those keep out. */
export async function writeState(path: string, { kind, bytes }: FileState, permissions?: Permissions): Promise<void> {
  if (isBehindLink(dirname(path))) throw new Error("one of its folders is now a link");
  const stats = statsOf(path);
  const stays = stats?.isDirectory() ? kind === "absent" : stats?.isFile() && isRegular({ kind });
  if (stats && !stays) await whenFree(() => (stats.isDirectory() ? rmdirSync(path) : unlinkSync(path)));
  if (kind === "absent") return;
  if (!stats) makeFolder(dirname(path), permissions?.folders ?? []);
  if (kind === "link") return symlinkSync(bytes, path);

  const wanted = permissions?.file;
  const found = stays && stats ? stats.mode & 0o7777 : undefined;
  if (wanted !== undefined && found !== undefined && found & ~wanted & 0o077) chmodSync(path, found & (wanted | 0o700));
  await writeInPlace(path, bytes, wanted === undefined ? undefined : 0o600);
  const now = statSync(path).mode & 0o7777;
  const mode = withRunBit(wanted ?? now, kind === "executable");
  if (mode !== now) chmodSync(path, mode);
}

function withRunBit(mode: number, isExecutable: boolean): number {
  if (Boolean(mode & 0o100) === isExecutable) return mode;
  return isExecutable ? mode | ((mode & 0o444) >> 2) : mode & ~0o111;
}

/** `modes` are for this folder and those above it. Its owner can always write, or no file could be put in it. */
function makeFolder(folder: string, [mode, ...above]: readonly number[]): void {
  if (mode === undefined) return void mkdirSync(folder, { recursive: true });
  if (existsSync(folder)) return;
  makeFolder(dirname(folder), above);
  mkdirSync(folder, 0o700);
  chmodSync(folder, mode | 0o700);
}

/** Whether `now` is what `writeState` leaves if it is killed on its way from `before` to `after`. */
export function isTorn(now: FileState, before: FileState, after: FileState): boolean {
  if (sameState(now, before) || sameState(now, after) || after.kind === "absent") return false;
  const lacksOnlyItsMode = isRegular(now) && isRegular(after) && now.bytes.equals(after.bytes);
  if (lacksOnlyItsMode) return true;
  if (isRegular(before) && isRegular(after))
    return isRegular(now) && isHalfWritten(now.bytes, before.bytes, after.bytes);
  // What was there is gone, and the new file is not made or not filled.
  return now.kind !== "uncopied" && now.bytes.length === 0;
}

/** Removes the folders above `path` that are empty and were made after `since`. */
export function removeEmptyFolders(path: string, since: number): void {
  try {
    for (let folder = dirname(path); lstatSync(folder).birthtimeMs >= since; folder = dirname(folder))
      rmdirSync(folder);
  } catch {
    // It is not empty, or is gone already.
  }
}

/** Git may change line ends between a commit and the disk. */
export function withPlainLineEnds(state: FileState): FileState {
  if (!isText(state) || !state.bytes.includes("\r\n")) return state;
  return { ...state, bytes: Buffer.from(state.bytes.toString("latin1").replaceAll("\r\n", "\n"), "latin1") };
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

function statsOf(path: string): Stats | undefined {
  try {
    return lstatSync(path, { throwIfNoEntry: false });
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw error;
  }
}
