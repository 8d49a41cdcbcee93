import { closeSync, constants, fstatSync, openSync, readFileSync } from "node:fs";

/** Reads a file in a folder that the agent can write, where it may have put a link or a pipe in its place. */
export function readAgentsFile(path: string, mostBytes: number): string | undefined {
  const file = openSync(path, constants.O_RDONLY | constants.O_NOFOLLOW | constants.O_NONBLOCK);
  try {
    const stats = fstatSync(file);
    return stats.isFile() && stats.size <= mostBytes ? readFileSync(file, "utf8") : undefined;
  } finally {
    closeSync(file);
  }
}
