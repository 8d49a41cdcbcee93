import { lstatSync } from "node:fs";
import { lstat, mkdir, readdir, rename, rm, rmdir } from "node:fs/promises";
import { basename, dirname, join } from "node:path";
import { whenFree } from "../../platform/write-file.ts";

/** A package manager makes these again, and they are most of a worktree's size. */
const DEPENDENCIES = ["node_modules", ".venv", "__pycache__"];

const statsOf = (path: string): ReturnType<typeof lstatSync> => lstatSync(path, { throwIfNoEntry: false });

/** Not a link to one. */
export function isRealFolder(path: string): boolean {
  return statsOf(path)?.isDirectory() ?? false;
}

/** A link, also a junction, is removed and never followed. */
export function removeFolder(path: string): Promise<void> {
  return rm(path, { recursive: true, force: true, maxRetries: 5 });
}

/** Moves these paths of a folder to the same places under `kept`. */
export async function setAside(folder: string, paths: string[], kept: string): Promise<void> {
  for (const path of paths.map((each) => each.replace(/[\\/]$/, ""))) {
    if (DEPENDENCIES.includes(basename(path)) || !statsOf(join(folder, path))) continue;
    await mkdir(dirname(join(kept, path)), { recursive: true });
    await bringBack(join(folder, path), join(kept, path));
  }
}

/** Moves a file or folder. It overwrites nothing: what finds its place taken gets a name beside it. */
export async function bringBack(from: string, to: string): Promise<void> {
  if (!statsOf(from)) return;
  if (!isRealFolder(from) || !isRealFolder(to)) {
    await whenFree(() => rename(from, statsOf(to) ? `${to}.kept-${Date.now()}` : to));
    return;
  }
  for (const name of await readdir(from)) await bringBack(join(from, name), join(to, name));
  await rmdir(from);
}

/** In bytes, without what links lead to. */
export async function sizeOf(path: string, signal: AbortSignal): Promise<number> {
  signal.throwIfAborted();
  // A build may remove files while they are counted.
  const entries = await readdir(path, { withFileTypes: true }).catch(() => []);
  const files = entries.filter((entry) => !entry.isDirectory());
  const sizes = await Promise.all(
    files.map(({ name }) =>
      lstat(join(path, name)).then(
        ({ size }) => size,
        () => 0,
      ),
    ),
  );
  for (const entry of entries) if (entry.isDirectory()) sizes.push(await sizeOf(join(path, entry.name), signal));
  return sizes.reduce((sum, size) => sum + size, 0);
}
