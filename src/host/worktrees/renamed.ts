import { join } from "node:path";
import { findRenames } from "../../core/commit/renames.ts";
import { splitLines } from "../../core/review/hunks.ts";
import type { Documents } from "../files/documents.ts";
import type { Change } from "../review/bring-in.ts";
import { type FileState, isRegular, readState, sameState } from "../review/file-state.ts";
import { lineEndOf, withLineEnd } from "./arrival.ts";
import type { FileSides } from "./changes.ts";
import type { UpstreamChanges } from "./upstream.ts";

/** Has each file that the work renamed take along what the person has since made of it under its old name. */
export async function withEditsMoved<File extends Change & { path: string }>(
  files: readonly File[],
  documents: Documents,
): Promise<(File & Change)[]> {
  const [deleted, created] = [files.filter(isDeleted), files.filter(isCreated)];
  const edited: File[] = [];
  for (const old of created.length > 0 ? deleted : []) {
    const yours = readState(old.path);
    if (isRegular(yours) && (!sameState(yours, old.base) || (await documents.unsaved(old.path)))) edited.push(old);
  }
  if (edited.length === 0) return [...files];

  const renames = renamesAmong(deleted, created);
  const moved = new Map<File, File>();
  for (const old of edited) {
    const file = renames(old);
    if (!file || readState(file.path).kind !== "absent") continue;
    const theirs = withLineEnd(file.theirs, lineEndOf(old.base));
    moved.set(file, { ...file, theirs, from: { path: old.path, base: old.base } });
  }
  return files.map((file) => moved.get(file) ?? file);
}

/** Sends the work on each file to where the person has `moved` it. A name that both gave it goes on from the old file. */
export function withPersonsNames(all: readonly FileSides[], moved: ReadonlyMap<string, string>): FileSides[] {
  const sides = new Map(all.map((file) => [file.name, file]));
  for (const old of all) {
    const movedTo = moved.get(old.name);
    if (movedTo === undefined) continue;
    const file = sides.get(movedTo);
    if (!file) sides.set(old.name, { ...old, movedTo });
    else if (isDeleted(old) && isCreated(file)) sides.set(movedTo, { ...file, base: old.base });
  }
  return [...sides.values()];
}

/**
 * A rename by others is no part of the work, so the work on that file goes to the name that the person still has. The
 * file's `upstream` changes move there too. `renamed` has the old and the new names.
 */
export function withoutUpstreamRenames(
  repository: string,
  all: readonly FileSides[],
  upstream: UpstreamChanges,
): { sides: FileSides[]; renamed: Set<string> } {
  const now = ({ name }: FileSides): FileState => readState(join(repository, name));
  const deleted = all.filter((file) => isDeleted(file) && upstream.get(file.name)?.at(-1)?.to.kind === "absent");
  const created = all.filter((file) => isCreated(file) && upstream.get(file.name)?.[0]?.from.kind === "absent");
  const renames = renamesAmong(deleted, created);
  const theirs = new Map<string, FileState>();
  for (const old of deleted) {
    const file = renames(old);
    if (!file || !isRegular(now(old)) || now(file).kind !== "absent") continue;
    const [before = [], [creation, ...after] = []] = [upstream.get(old.name), upstream.get(file.name)];
    const from = before.at(-1)?.from ?? old.base;
    if (creation) upstream.set(old.name, [...before.slice(0, -1), { ...creation, from }, ...after]);
    upstream.delete(file.name);
    theirs.set(old.name, file.theirs).set(file.name, old.theirs);
  }
  const sides = all.map((file) => ({ ...file, theirs: theirs.get(file.name) ?? file.theirs }));
  return { sides, renamed: new Set(theirs.keys()) };
}

const isDeleted = ({ base, theirs }: Change): boolean => isRegular(base) && theirs.kind === "absent";
const isCreated = ({ base, theirs }: Change): boolean => base.kind === "absent" && isRegular(theirs);

/** Gives the way to find what a deleted file has become, where that is beyond doubt. */
export function renamesAmong<File extends Change>(deleted: File[], created: File[]): (old: File) => File | undefined {
  const before = new Map(deleted.map((file) => [file, linesOf(file.base)]));
  const after = new Map(created.map((file) => [file, linesOf(file.theirs)]));
  const [sources, targets] = [findRenames(before, after), findRenames(after, before)];
  return (old) => {
    const file = targets.get(old);
    if (!file || sources.get(file) !== old) return undefined;
    const hasTwin =
      deleted.some((other) => other !== old && sameState(other.base, old.base)) ||
      created.some((other) => other !== file && sameState(other.theirs, file.theirs));
    return hasTwin ? undefined : file;
  };
}

function linesOf(state: FileState): string[] {
  return splitLines(withLineEnd(state, "\n").bytes.toString("latin1"));
}
