import { findRenames } from "../../core/commit/renames.ts";
import { splitLines } from "../../core/review/hunks.ts";
import type { Documents } from "../files/documents.ts";
import type { Change } from "../review/bring-in.ts";
import { type FileState, isRegular, readState, sameState } from "../review/file-state.ts";
import { lineEndOf, withLineEnd } from "./arrival.ts";

/**
 * Has each file that the work renamed take along what the person has since made of it under its old name. Unsaved
 * edits are saved first, as the editor does in a refactoring, since a document cannot be given another name.
 */
export async function withEditsMoved<File extends Change & { path: string }>(
  files: readonly File[],
  documents: Documents,
): Promise<(File & Change)[]> {
  const deleted = files.filter(({ base, theirs }) => isRegular(base) && theirs.kind === "absent");
  const created = files.filter(({ base, theirs }) => base.kind === "absent" && isRegular(theirs));
  const edited: File[] = [];
  for (const old of created.length > 0 ? deleted : []) {
    const yours = readState(old.path);
    if (isRegular(yours) && (!sameState(yours, old.base) || (await documents.unsaved(old.path)))) edited.push(old);
  }
  if (edited.length === 0) return [...files];

  const before = new Map(deleted.map((file) => [file, linesOf(file.base)]));
  const after = new Map(created.map((file) => [file, linesOf(file.theirs)]));
  const [sources, targets] = [findRenames(before, after), findRenames(after, before)];
  const moved = new Map<File, File>();
  for (const old of edited) {
    const file = targets.get(old);
    const hasTwin = deleted.some((other) => other !== old && sameState(other.base, old.base));
    if (!file || sources.get(file) !== old || hasTwin || readState(file.path).kind !== "absent") continue;
    await (await documents.unsaved(old.path))?.save();
    const [yours, theirs] = [readState(old.path), withLineEnd(file.theirs, lineEndOf(old.base))];
    moved.set(file, { ...file, theirs, from: { path: old.path, base: old.base, yours } });
  }
  return files.map((file) => moved.get(file) ?? file);
}

function linesOf(state: FileState): string[] {
  return splitLines(withLineEnd(state, "\n").bytes.toString("latin1"));
}
