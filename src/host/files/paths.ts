import { join, relative } from "node:path";
import { isInside, realPath } from "../../platform/real-path.ts";

/** For a path that may be anything at all, such as one from an agent. */
export function realOrGiven(path: string): Promise<string> {
  return realPath(path).catch(() => path);
}

/** A real path as it is spelt in one of these folders, which may themselves be reached through a link. */
export async function speltIn(folders: readonly string[], real: string): Promise<string> {
  for (const folder of folders) {
    const realFolder = await realOrGiven(folder);
    if (isInside(real, realFolder)) return join(folder, relative(realFolder, real));
  }
  return real;
}

export { folded, isSameFile, realPathNow } from "../../platform/file-identity.ts";
