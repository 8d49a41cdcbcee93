import { lstatSync, type Stats } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { dirname, join, posix } from "node:path";
import * as z from "zod/mini";
import { logged } from "../../base/log.ts";
import type { TurnRecord } from "../../core/review/ledger.ts";
import type { Permissions } from "../../core/review/record.ts";
import { type Checkpoint, covers } from "../../platform/git-checkpoint.ts";
import { filesIn } from "../../platform/git-objects.ts";
import { isInside } from "../../platform/real-path.ts";
import { replaceFile } from "../../platform/write-file.ts";
import { type Checkpoints, nameIn } from "./checkpoints.ts";
import { MODES_BEFORE_PROMPT } from "./limits.ts";
import { breathe } from "./pace.ts";

/** Most files and folders have the same bits, so only the `others` are listed. Null means that they are not known. */
const folderModes = z.object({
  folder: z.string(),
  file: z.number(),
  directory: z.number(),
  others: z.array(z.tuple([z.string(), z.nullable(z.number())])),
});
const stored = z.object({ format: z.literal(1), turn: z.string(), folders: z.array(folderModes) });

type FolderModes = Omit<z.infer<typeof folderModes>, "others"> & { others: Map<string, number | null> };

/** The permission bits that a turn found, which git's checkpoints do not hold. A file lets them outlast a crash. */
export class StartModes {
  readonly #path: string;
  #turn: TurnRecord | undefined;
  #checkpoints: readonly Checkpoint[] = [];
  #folders: FolderModes[] = [];
  readonly #uncovered = new Map<string, Permissions>();

  constructor(folder: string) {
    this.#path = join(folder, "modes.json");
  }

  /** Reads the bits of all that a turn's first checkpoints hold. In a large folder, `onEnough` lets the prompt go first. */
  async read(turn: TurnRecord, taken: readonly Checkpoint[], stores: Checkpoints, onEnough: () => void): Promise<void> {
    this.#begin(turn, taken);
    let [count, sentAt] = [0, Infinity];
    for (const checkpoint of taken) {
      const { folder, commit } = checkpoint;
      const files = new Set((await filesIn(stores.git(checkpoint), commit)).keys());
      const directories = new Set<string>();
      for (const name of files)
        for (let up = posix.dirname(name); up !== "." && !directories.has(up); up = posix.dirname(up))
          directories.add(up);
      const modes = new Map<string, number | null>();
      for (const name of [...directories, ...files]) {
        const stats = statsOf(join(folder, name));
        // The agent may have replaced a file that has changed since the prompt left.
        modes.set(name, stats && (stats.isDirectory() || stats.ctimeMs < sentAt) ? bitsOf(stats) : null);
        if (++count === MODES_BEFORE_PROMPT) {
          sentAt = Date.now();
          onEnough();
        }
        if (count % 256 === 0) await breathe();
      }
      const [file, directory] = [commonest(files, modes), commonest(directories, modes)];
      for (const [name, mode] of modes) if (mode === (files.has(name) ? file : directory)) modes.delete(name);
      this.#folders.push({ folder, file, directory, others: modes });
    }
    const folders = this.#folders.map((each) => ({ ...each, others: [...each.others] }));
    await mkdir(dirname(this.#path), { recursive: true, mode: 0o700 });
    await replaceFile(this.#path, JSON.stringify({ format: 1, turn: turn.id, folders }), { mode: 0o600, fsync: false });
  }

  /** Takes up the bits that were read for the turn `readFor`, before the editor went away. */
  async recover(turn: TurnRecord, taken: readonly Checkpoint[], readFor = turn.id): Promise<void> {
    this.#begin(turn, taken);
    const found = await readFile(this.#path, "utf8")
      .then((text) => stored.parse(JSON.parse(text)))
      .catch(logged("The permissions at a turn's start are lost"));
    if (found?.turn === readFor)
      this.#folders = found.folders.map((each) => ({ ...each, others: new Map(each.others) }));
  }

  /** Reads the bits of a file that the checkpoints leave out, before a call changes it. */
  addUncovered(path: string, top: string): void {
    if (!this.#uncovered.has(path)) this.#uncovered.set(path, permissionsAt(path, top));
  }

  /** What a file that existed at the start of this turn had then. Undefined if that is not known. */
  of(turn: TurnRecord, path: string): Permissions | undefined {
    if (turn !== this.#turn) return undefined;
    for (const checkpoint of this.#checkpoints) {
      const modes = this.#folders.find(({ folder }) => folder === checkpoint.folder);
      const name = nameIn(checkpoint, path);
      if (!modes || name === undefined || !covers(checkpoint, name)) continue;
      const { others, file, directory } = modes;
      const folders: number[] = [];
      for (let up = posix.dirname(name); up !== "."; up = posix.dirname(up))
        folders.push(others.has(up) ? (others.get(up) ?? 0o700) : directory);
      return { file: others.has(name) ? (others.get(name) ?? undefined) : file, folders };
    }
    return this.#uncovered.get(path);
  }

  #begin(turn: TurnRecord, taken: readonly Checkpoint[]): void {
    this.#turn = turn;
    this.#checkpoints = taken;
    this.#folders = [];
    this.#uncovered.clear();
  }
}

/** Undefined if there is no regular file. */
export function modeAt(path: string): number | undefined {
  const stats = statsOf(path);
  return stats?.isFile() ? bitsOf(stats) : undefined;
}

/** The bits of a file as it is now, and those of its folders below `top`. */
export function permissionsAt(path: string, top: string): Permissions {
  const folders: number[] = [];
  for (let up = dirname(path); !isInside(top, up) && up !== dirname(up); up = dirname(up)) {
    const stats = statsOf(up);
    folders.push(stats ? bitsOf(stats) : 0o700);
  }
  return { file: modeAt(path), folders };
}

/** The bits of a turn's files as they are now, where it found other ones. */
export function modesLeftBy({ permissions }: TurnRecord): Record<string, number | null> {
  const left: Record<string, number | null> = {};
  for (const [{ path }, { before }] of permissions) {
    const mode = modeAt(path);
    if (mode !== before.file) left[path] = mode ?? null;
  }
  return left;
}

function commonest(names: Iterable<string>, modes: ReadonlyMap<string, number | null>): number {
  const counts = new Map<number, number>();
  for (const name of names) {
    const mode = modes.get(name);
    if (typeof mode === "number") counts.set(mode, (counts.get(mode) ?? 0) + 1);
  }
  return [...counts].sort(([, a], [, b]) => b - a)[0]?.[0] ?? 0o700;
}

function bitsOf({ mode }: Stats): number {
  return mode & 0o7777;
}

/** Undefined for a link, which has no bits of its own, and for what is gone or may not be looked at. */
function statsOf(path: string): Stats | undefined {
  try {
    const stats = lstatSync(path, { throwIfNoEntry: false });
    return stats?.isSymbolicLink() ? undefined : stats;
  } catch {
    return undefined;
  }
}
