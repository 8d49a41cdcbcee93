import { type Git, joinFields } from "./git.ts";

const UPDATE = ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"];
/** Git writes the files above this size into one pack. */
const INTO_A_PACK = ["-c", "core.bigFileThreshold=1", "-c", "pack.compression=1"];
/** Git compares each file with all that the pack has so far. */
const FILES_PER_PACK = 10_000;

/** Stores files as they are on disk, each by itself, so that it can be pruned. Returns the names that git refuses. */
export function addFiles(git: Git, names: readonly string[]): Promise<string[]> {
  return update(git, [], names);
}

/** Like `addFiles`, and several times as fast. A pack is never pruned, so this is only for a store's first files. */
export async function addFirstFiles(git: Git, names: readonly string[]): Promise<string[]> {
  const refused: string[][] = [];
  for (let at = 0; at < names.length; at += FILES_PER_PACK)
    refused.push(await update(git, INTO_A_PACK, names.slice(at, at + FILES_PER_PACK)));
  return refused.flat();
}

async function update(git: Git, options: string[], names: readonly string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const { stderr } = await git.run([...options, ...UPDATE], joinFields(names));
  return [...stderr.matchAll(/^Ignoring path (.*)$/gm)].map(([, name]) => name as string);
}
