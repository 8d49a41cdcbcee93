import { readlink, realpath } from "node:fs/promises";
import path from "node:path";

/** The limit that Linux sets. */
const MAX_LINKS = 40;

/**
 * Where a read or a write of `target` would land: every link is resolved, even if the file, its folders or a link's
 * destination do not exist yet. Rejects on a loop of links.
 */
export function realPath(target: string): Promise<string> {
  return resolveLinks(target, { linksLeft: MAX_LINKS });
}

async function resolveLinks(target: string, budget: { linksLeft: number }): Promise<string> {
  try {
    return await realpath(target);
  } catch (error) {
    if (!isMissing(error) || path.dirname(target) === target) throw error;
  }
  const folder = await resolveLinks(path.dirname(target), budget);
  const candidate = path.join(folder, path.basename(target));
  const destination = await readlink(candidate).catch(() => undefined);
  if (destination === undefined) return candidate;
  if (budget.linksLeft-- === 0) throw new Error(`${candidate} is part of a loop of links.`);
  // Joined as text: `path.resolve` would cancel a `..` against a link that has not been followed yet.
  return resolveLinks(path.isAbsolute(destination) ? destination : folder + path.sep + destination, budget);
}

/** Whether `target` is `folder` or lies below it, by name alone. On Windows, case and the kind of slash do not count. */
export function isInside(target: string, folder: string, paths: path.PlatformPath = path): boolean {
  const relative = paths.relative(folder, target);
  return relative !== ".." && !relative.startsWith(`..${paths.sep}`) && !paths.isAbsolute(relative);
}

/** Whether `target` lies in one of `folders` once the links in both are resolved. */
export async function isInsideFolders(target: string, folders: readonly string[]): Promise<boolean> {
  const [real, realFolders] = await Promise.all([realPath(target), Promise.all(folders.map(realPath))]);
  return realFolders.some((folder) => isInside(real, folder));
}

/** Whether a file system error says that the path leads to nothing. */
export function isMissing(error: unknown): boolean {
  const { code } = error as NodeJS.ErrnoException;
  return code === "ENOENT" || code === "ENOTDIR";
}
