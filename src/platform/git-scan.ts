import { constants, type Stats } from "node:fs";
import { access, lstat } from "node:fs/promises";
import path from "node:path";
import { fields, joinFields } from "./git.ts";

export interface TreeLimits {
  fileBytes: number;
  /** These two bound what one checkpoint may add to its store. */
  files: number;
  totalBytes: number;
}

export class TreeTooLargeError extends Error {}

/** How a folder differs from a store's index. Names are relative, with forward slashes. */
export interface Scan {
  add: string[];
  remove: string[];
  /** What is there, or may be, and is not recorded. A folder ends with a slash. */
  leftOut: Set<string>;
  /** The left-out files that are too large or unreadable, each with a `stampOf`. */
  stamps: Map<string, string>;
  /** The index holds changes that were never committed. */
  staged: boolean;
}

export type Git = (args: string[], input?: string) => Promise<{ stdout: Buffer; stderr: string }>;

const STATUS = ["status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames"];
const EMPTY_BLOB = "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391";
const STAT_BATCH = 512;

/** Changes whenever the file does. */
export function stampOf(stats: Stats): string {
  return `${stats.size} ${stats.mtimeMs}`;
}

export async function scanFolder(git: Git, folder: string, limits: TreeLimits): Promise<Scan> {
  const { entries, warnings } = await statusWithNestedRepositories(git);
  const scan: Scan = { add: [], remove: [], leftOut: new Set(), stamps: new Map(), staged: false };
  for (const [, name] of warnings.matchAll(/could not open directory '(.*)'/g)) scan.leftOut.add(name as string);

  const candidates: string[] = [];
  for (const entry of entries) {
    const name = entry.slice(3);
    if (entry[0] === "!" || name.endsWith("/")) scan.leftOut.add(name);
    else if (entry[1] === "D") scan.remove.push(name);
    else if (entry[1] === " ") scan.staged = true;
    else candidates.push(name);
  }
  if (candidates.length > limits.files)
    throw new TreeTooLargeError(`${folder} has more than ${limits.files.toLocaleString("en")} files`);

  const modified = new Set(entries.filter((entry) => entry[0] !== "?").map((entry) => entry.slice(3)));
  let totalBytes = 0;
  async function sort(name: string): Promise<void> {
    const file = path.join(folder, name);
    const stats = await lstat(file).catch(() => undefined);
    if (stats && stats.size <= limits.fileBytes && (await isReadable(file, stats))) {
      totalBytes += stats.size;
      scan.add.push(name);
      return;
    }
    scan.leftOut.add(name);
    if (stats?.isFile()) scan.stamps.set(name, stampOf(stats));
    if (modified.has(name)) scan.remove.push(name);
  }
  for (let at = 0; at < candidates.length; at += STAT_BATCH) {
    await Promise.all(candidates.slice(at, at + STAT_BATCH).map(sort));
    if (totalBytes > limits.totalBytes)
      throw new TreeTooLargeError(`${folder} holds more than ${Math.round(limits.totalBytes / 2 ** 20)} MiB`);
  }
  // Git adds to its index quickest in order.
  scan.add.sort();
  return scan;
}

async function isReadable(file: string, stats: Stats): Promise<boolean> {
  if (!stats.isFile()) return stats.isSymbolicLink();
  if (stats.mode & constants.S_IROTH) return true;
  return access(file, constants.R_OK).then(
    () => true,
    () => false,
  );
}

/**
 * Git stops at a nested repository unless its index has a file in there. So one that does not exist is put in, and
 * leaves again as a deleted file.
 */
async function statusWithNestedRepositories(git: Git): Promise<{ entries: string[]; warnings: string }> {
  const entered = new Set<string>();
  for (;;) {
    const { stdout, stderr } = await git(STATUS);
    const entries = fields(stdout);
    const nested = entries.filter((entry) => entry[0] === "?" && entry.endsWith("/") && !entered.has(entry));
    if (nested.length === 0) return { entries, warnings: stderr };
    for (const entry of nested) entered.add(entry);
    const placeholders = nested.map((entry) => `100644 ${EMPTY_BLOB}\t${entry.slice(3)}.acp-host-placeholder`);
    await git(["update-index", "--add", "--replace", "-z", "--index-info"], joinFields(placeholders));
  }
}
