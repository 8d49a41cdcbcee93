import { constants, existsSync, lstatSync, type Stats, statSync } from "node:fs";
import { access } from "node:fs/promises";
import path from "node:path";
import { setImmediate } from "node:timers/promises";
import { fields, type Git, joinFields } from "./git.ts";
import { trackedAmong } from "./git-repository.ts";

export interface TreeLimits {
  fileBytes: number;
  /** These two bound what one checkpoint may add to its store. */
  files: number;
  totalBytes: number;
}

/** Finding that a folder is too large is slow. This can tell quickly whether it may have shrunk. */
export class TreeTooLargeError extends Error {
  readonly #look: () => string;
  readonly #then: string;

  constructor(message: string, folder: string, names: readonly string[]) {
    super(message);
    const sample = names.filter((_, at) => at % Math.ceil(names.length / WITNESSES) === 0);
    const ignores = new Set(sample.map((name) => path.join(folder, name.split("/", 1)[0] ?? "", ".gitignore")));
    const stamp = (file: string): string | false => existsSync(file) && stampOf(statSync(file));
    this.#look = () =>
      [
        ...sample.map((name) => existsSync(path.join(folder, name))),
        ...[path.join(folder, ".gitignore"), ...ignores].map(stamp),
      ].join();
    this.#then = this.#look();
  }

  get stillHolds(): boolean {
    return this.#look() === this.#then;
  }
}

/** How a folder differs from a store's index. Names are relative, with forward slashes. */
export interface Scan {
  add: string[];
  remove: string[];
  /** What is there, or may be, and is not recorded. A folder ends with a slash. */
  leftOut: Set<string>;
  /** The left-out files that are too large or unreadable, each with a `stampOf`. */
  stamps: Map<string, string>;
  /** The left-out folders that may not be entered, and the files whose names are not UTF-8. */
  unreadable: string[];
  /** The size of the files in `add` of which the index has an earlier state. */
  rewrittenBytes: number;
  /** The index holds changes that were never committed. */
  staged: boolean;
}

const STATUS = [
  ...["status", "--porcelain", "-z", "--untracked-files=all", "--ignored=matching", "--no-renames"],
  // A file that becomes a repository while it is added gets into the index. Git would run what its settings name.
  "--ignore-submodules=dirty",
];
const STAT_BATCH = 512;
const WITNESSES = 100;

/** Changes whenever the file does. */
export function stampOf(stats: Stats): string {
  return `${stats.size} ${stats.mtimeMs}`;
}

export async function scanFolder(git: Git, folder: string, limits: TreeLimits): Promise<Scan> {
  const { entries, warnings, tooLarge } = await statusOfAll(git, folder, limits);
  const scan: Scan = {
    add: [],
    remove: [],
    leftOut: new Set(),
    stamps: new Map(),
    unreadable: [],
    rewrittenBytes: 0,
    staged: false,
  };
  for (const [, name = ""] of warnings.matchAll(/could not open directory '(.*)'/g)) scan.unreadable.push(name);

  const candidates: string[] = [];
  for (const entry of entries) {
    const name = entry.slice(3);
    if (entry[0] === "!" || name.endsWith("/")) scan.leftOut.add(name);
    else if (name.includes("\uFFFD") && !existsSync(path.join(folder, name))) scan.unreadable.push(name);
    else if (entry[1] === "D") scan.remove.push(name);
    else if (entry[1] === " ") scan.staged = true;
    else candidates.push(name);
  }
  for (const name of scan.unreadable) scan.leftOut.add(name);
  for (const [name, stamp] of tooLarge) scan.stamps.set(name, stamp);
  if (candidates.length > limits.files)
    throw new TreeTooLargeError(
      `${folder} has more than ${limits.files.toLocaleString("en")} files`,
      folder,
      candidates,
    );

  const modified = new Set(entries.filter((entry) => entry[0] !== "?").map((entry) => entry.slice(3)));
  let totalBytes = 0;
  async function sort(name: string): Promise<void> {
    const file = path.join(folder, name);
    const stats = statsOf(file);
    if (stats && stats.size <= limits.fileBytes && (await isReadable(file, stats))) {
      totalBytes += stats.size;
      if (modified.has(name)) scan.rewrittenBytes += stats.size;
      scan.add.push(name);
      return;
    }
    scan.leftOut.add(name);
    if (stats?.isFile()) scan.stamps.set(name, stampOf(stats));
    if (modified.has(name)) scan.remove.push(name);
  }
  for (let at = 0; at < candidates.length; at += STAT_BATCH) {
    await Promise.all(candidates.slice(at, at + STAT_BATCH).map(sort));
    if (candidates.length > STAT_BATCH) await setImmediate();
    if (totalBytes > limits.totalBytes)
      throw new TreeTooLargeError(
        `${folder} holds more than ${Math.round(limits.totalBytes / 2 ** 20)} MiB`,
        folder,
        scan.add,
      );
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

/** Undefined for a file that has just gone, or that may not be looked at: either way it is left out. */
function statsOf(file: string): Stats | undefined {
  try {
    return lstatSync(file, { throwIfNoEntry: false });
  } catch {
    return undefined;
  }
}

/**
 * Git stops at a nested repository unless its index has a file in there, and passes over an ignored file unless its
 * index has that, though the user's repository may track it. So empty files are put in, which then show as changed.
 */
async function statusOfAll(
  git: Git,
  folder: string,
  limits: TreeLimits,
): Promise<{ entries: string[]; warnings: string; tooLarge: Map<string, string> }> {
  const tried = new Set<string>();
  const tooLarge = new Map<string, string>();
  for (;;) {
    const { stdout, stderr } = await git.run(STATUS);
    const entries = fields(stdout);
    const named = (state: string): string[] => entries.flatMap((entry) => (entry[0] === state ? entry.slice(3) : []));
    const nested = named("?").flatMap((name) => (name.endsWith("/") ? `${name}.acp-host-placeholder` : []));
    const tracked = (await trackedAmong(folder, named("!"))).filter((name) => {
      const stats = statsOf(path.join(folder, name));
      if (stats && stats.size > limits.fileBytes) tooLarge.set(name, stampOf(stats));
      return stats && !stats.isDirectory() && !tooLarge.has(name);
    });
    const missing = [...nested, ...tracked].filter((name) => !tried.has(name));
    if (missing.length === 0) return { entries, warnings: stderr, tooLarge };
    for (const name of missing) tried.add(name);
    // An index entry whose object the store lacks would fail every later commit.
    const empty = await git.line(["hash-object", "-w", "--stdin"], "");
    const placeholders = missing.map((name) => `100644 ${empty}\t${name}`);
    await git.run(["update-index", "--add", "--replace", "-z", "--index-info"], joinFields(placeholders));
  }
}
