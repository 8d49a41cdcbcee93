import { join } from "node:path";
import { logged } from "../base/log.ts";
import { fields, type Git, joinFields } from "./git.ts";
import { type Repository, repositoryOf } from "./git-repository.ts";

const ADD = ["update-index", "--add", "--remove", "--replace"];
/** Git writes the files above this size into one pack. */
const INTO_A_PACK = ["-c", "core.bigFileThreshold=1", "-c", "pack.compression=1"];
/** Git compares each file with all that the pack has so far. */
const FILES_PER_PACK = 10_000;
/** Below this, the further processes cost more than they save. */
const FEWEST_TO_COPY = 500;

/** Stores files as they are on disk, each by itself, so that it can be pruned. Returns the names that git refuses. */
export function addFiles(git: Git, names: readonly string[]): Promise<string[]> {
  return update(git, ADD, names);
}

export async function forgetFiles(git: Git, names: readonly string[]): Promise<void> {
  await update(git, ["update-index", "--force-remove"], names);
}

/** Like `addFiles`, and several times as fast. A pack is never pruned, so this is only for a store's first files. */
export async function addFirstFiles(git: Git, names: readonly string[]): Promise<string[]> {
  const repository = names.length >= FEWEST_TO_COPY && repositoryOf(git.workTree);
  const rest = repository ? await addFrom(repository, git, names) : names;
  const refused: string[][] = [];
  for (let at = 0; at < rest.length; at += FILES_PER_PACK)
    refused.push(await update(git, [...INTO_A_PACK, ...ADD], rest.slice(at, at + FILES_PER_PACK)));
  return refused.flat();
}

/** Copies the files whose very bytes the person's repository has, compressed as they are there. Returns the others. */
async function addFrom({ commonDir }: Repository, git: Git, names: readonly string[]): Promise<string[]> {
  await update(git, [...ADD, "--info-only"], names);
  const staged = fields((await git.run(["ls-files", "-z", "--stage"])).stdout);
  const ids = new Map(staged.map((entry) => [entry.slice(entry.indexOf("\t") + 1), entry.split(" ", 2)[1] ?? ""]));
  const reader = git.alsoReading(join(commonDir, "objects"));
  const copied = await copyObjects(reader, [...ids.values()]).catch(logged("The repository's files were not copied"));
  const rest = names.filter((name) => !copied?.has(ids.get(name) ?? ""));
  await forgetFiles(git, rest);
  return rest;
}

async function copyObjects(git: Git, ids: string[]): Promise<Set<string>> {
  const { stdout } = await git.run(["cat-file", "--buffer", "--batch-check=%(objectname)"], `${ids.join("\n")}\n`);
  const found = new Set(stdout.toString().match(/^\w+$/gm));
  const pack = join(git.gitDir, "objects", "pack", "pack");
  if (found.size > 0) await git.run(["pack-objects", "--quiet", "--window=0", pack], `${[...found].join("\n")}\n`);
  return found;
}

async function update(git: Git, command: string[], names: readonly string[]): Promise<string[]> {
  if (names.length === 0) return [];
  const { stderr } = await git.run([...command, "-z", "--stdin"], joinFields(names));
  return [...stderr.matchAll(/^Ignoring path (.*)$/gm)].map(([, name]) => name as string);
}
