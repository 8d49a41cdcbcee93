import { findRenames } from "../../core/commit/renames.ts";
import { countLines, findHunks } from "../../core/review/hunks.ts";
import type { FileHistory } from "../../core/review/ledger.ts";
import { isInBase, isOn, isUnreviewed, type Line } from "../../core/review/lines.ts";
import type { EditedRename, Listed } from "../../core/review/list.ts";
import { RENAMES_COMPARED } from "./limits.ts";
import type { Weaves } from "./weaves.ts";

/** By their paths, the new files that were made from a deleted one and no longer have the same bytes. */
export async function findEditedRenames(
  listed: ReadonlyMap<FileHistory, Listed>,
  weaves: Weaves,
): Promise<Map<string, EditedRename>> {
  const withStatus = (wanted: string) => [...listed].filter(([, { status }]) => status === wanted);
  const unmatched = (files: [FileHistory, Listed][], others: [FileHistory, Listed][]): [FileHistory, Listed][] => {
    const taken = new Set(others.map(([, { fingerprint }]) => fingerprint));
    return files.filter(([, { fingerprint }]) => fingerprint && !taken.has(fingerprint));
  };
  const [gone, made] = [withStatus("deleted"), withStatus("created")];
  const found = new Map<string, EditedRename>();
  if (gone.length === 0) return found;
  const [deleted, created] = [unmatched(gone, made), unmatched(made, gone)];
  const size = [...deleted, ...created].reduce((sum, [, { added, removed }]) => sum + added + removed, 0);
  if (deleted.length === 0 || deleted.length + created.length > RENAMES_COMPARED.files || size > RENAMES_COMPARED.lines)
    return found;

  const linesOf = async (files: [FileHistory, Listed][], has: (line: Line) => boolean) => {
    const lines = new Map<string, string[]>();
    for (const [file] of files) lines.set(file.path, (await weaves.of(file)).content(has).lines);
    return lines;
  };
  const [before, after] = [await linesOf(deleted, isInBase), await linesOf(created, isWrittenByWork)];
  for (const [path, from] of findRenames(before, after))
    found.set(path, { from, ...countLines(findHunks(before.get(from) ?? [], after.get(path) ?? [])) });
  return found;
}

function isWrittenByWork({ marks }: Line): boolean {
  return marks.findLast((mark) => isOn(mark) && isUnreviewed(mark))?.shown ?? false;
}
