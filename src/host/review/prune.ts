import { existsSync } from "node:fs";
import { readdir, rm, stat } from "node:fs/promises";
import { join } from "node:path";
import type { Checkpoints } from "./checkpoints.ts";
import { RECORD_NAME } from "./record-file.ts";

export interface Retention {
  days: number;
  bytes: number;
}

export interface PruneOptions extends Retention {
  sessionsFolder: string;
  checkpoints: Checkpoints;
  /** The folders, of sessions and of git stores, that this window has in use. */
  inUse(): ReadonlySet<string>;
}

const DAY_MS = 24 * 60 * 60 * 1000;

/**
 * Removes whole sessions' copies, and whole folders' stores, the longest unused first, until the rest is within the
 * age and the size. What was used in the last day stays, since another window may have it open.
 */
export async function prune({ sessionsFolder, checkpoints, inUse, days, bytes }: PruneOptions): Promise<void> {
  const folders = [...(await foldersIn(sessionsFolder)), ...(await foldersIn(checkpoints.root))];
  const dated = await Promise.all(folders.map(async (folder) => ({ folder, usedAt: await lastUse(folder) })));
  let total = 0;
  for (const { folder, usedAt } of dated.sort((a, b) => b.usedAt - a.usedAt)) {
    const age = Date.now() - usedAt;
    if (age < days * DAY_MS && total <= bytes && existsSync(join(folder, "HEAD"))) await checkpoints.pruneStore(folder);
    const size = await sizeOf(folder);
    const isOver = age > days * DAY_MS || total + size > bytes;
    if (isOver && age > DAY_MS && !inUse().has(folder)) await rm(folder, { recursive: true, force: true });
    else total += size;
  }
}

export async function foldersIn(parent: string): Promise<string[]> {
  const names = await readdir(parent).catch(() => []);
  return names.filter((name) => !name.endsWith(".lock")).map((name) => join(parent, name));
}

/** A store's exclude file is written for each checkpoint. A session of format 1 has no record, and its folder is dated. */
async function lastUse(folder: string): Promise<number> {
  const dated = [join(folder, "info", "exclude"), join(folder, RECORD_NAME)].find((file) => existsSync(file));
  // Another window may be pruning too, here and below.
  const stats = await stat(dated ?? folder).catch(() => undefined);
  return stats?.mtimeMs ?? 0;
}

async function sizeOf(folder: string): Promise<number> {
  let size = 0;
  for (const name of await readdir(folder, { recursive: true }).catch(() => [])) {
    const stats = await stat(join(folder, name)).catch(() => undefined);
    if (stats?.isFile()) size += stats.size;
  }
  return size;
}
