import { normalized } from "../../core/files/text-style.ts";
import { findHunks, followRange, splitLines } from "../../core/review/hunks.ts";
import { opaqueVersion } from "../../core/review/lines.ts";
import { merge } from "../../core/review/merge.ts";
import type { Doubt } from "../../core/review/unreviewed.ts";
import type { Review } from "./review.ts";
import { bytesOf } from "./weaves.ts";

/** A change that is still to review, at its place in a document that the person may have edited since. */
export interface PlacedHunk extends Doubt {
  review: Review;
  path: string;
  /** Missing for a file that was renamed, which is kept or undone as a whole. */
  id: string | undefined;
  renamedFrom?: string | undefined;
  /** The document's lines from `start` up to `end`, counted from 0. They are equal where lines were only removed. */
  start: number;
  end: number;
  added: number;
  removed: number;
  oldText: string;
  /** The same change in the lists of other sessions, which were running when it was made. */
  twins?: PlacedHunk[];
}

export type Decode = (bytes: Uint8Array) => string | Promise<string>;

/** A file's unreviewed changes, at their places on disk. They need working out only when the record changes. */
export interface FileHunks {
  hunks: PlacedHunk[];
  /** The file's lines without the changes, and with them. */
  before: string[];
  after: string[];
  isDeleted?: boolean;
}

/** Undefined if nothing is to review, or if the file is not text. */
export async function hunksOnDisk(review: Review, path: string, decode: Decode): Promise<FileHunks | undefined> {
  const file = review.listed(path);
  const unreviewed = file && (await review.unreviewed(path));
  if (!unreviewed) return undefined;
  const { before: base, after: now, hunks: found } = unreviewed;
  if (opaqueVersion(base) || opaqueVersion(now)) return undefined;
  const linesOf = async ({ lines }: typeof base): Promise<string[]> =>
    splitLines(normalized(await decode(bytesOf(lines))));
  const [before, after] = [await linesOf(base), await linesOf(now)];
  const about = { review, path: file.path };
  const { from: renamed, added = 0, removed = 0 } = review.files().find((each) => each.path === file.path) ?? {};
  if (renamed) {
    const { unknown, perhaps } = found[0] ?? {};
    const place = { start: 0, end: added + removed > 0 ? after.length : 0, added, removed, oldText: "" };
    return {
      before,
      after,
      hunks: [{ ...about, ...place, id: undefined, renamedFrom: renamed.label, unknown, perhaps }],
    };
  }
  const hunks = found.map(({ oldStart, from, to, ...hunk }) => ({
    ...about,
    ...hunk,
    end: hunk.start + hunk.added,
    oldText: before.slice(oldStart, oldStart + hunk.removed).join(""),
  }));
  return { before, after, hunks, isDeleted: now.kind === "absent" };
}

/** Moves each hunk to its place in `text`. A hunk whose lines have all been replaced is left out. */
export function placeHunks({ hunks, after, isDeleted }: FileHunks, text: string): PlacedHunk[] {
  if (isDeleted) return [];
  const edits = findHunks(after, splitLines(normalized(text)));
  if (edits.length === 0) return hunks;
  let passed = 0;
  return hunks.flatMap((hunk) => {
    // Of the edits above a hunk, the last tells how far it has moved.
    while ((edits[passed + 1]?.oldEnd ?? Infinity) <= hunk.start) passed++;
    const place = hunk.renamedFrom ? hunk : followRange(hunk.start, hunk.end, edits, passed);
    return place ? { ...hunk, start: place.start, end: place.end } : [];
  });
}

/** Moves each hunk to its place in `text`, which is the file without the hunks. A deleted file is one change, with no id. */
export function placeOldHunks({ hunks, before, isDeleted }: FileHunks, text: string): PlacedHunk[] {
  let growth = 0;
  const old = hunks.map((hunk) => {
    const start = hunk.start - growth;
    growth += hunk.added - hunk.removed;
    return { ...hunk, start, end: start + hunk.removed, id: isDeleted ? undefined : hunk.id };
  });
  return placeHunks({ hunks: old, before, after: before }, text);
}

/** Sorts hunks from the top, and gives a change that several works list to the one that surely made it. */
export function withoutTwins(hunks: readonly PlacedHunk[]): PlacedHunk[] {
  const single: PlacedHunk[] = [];
  for (const hunk of hunks.toSorted(
    (a, b) => a.start - b.start || Number(Boolean(a.unknown)) - Number(Boolean(b.unknown)),
  )) {
    const last = single.at(-1);
    const isTwin = last?.start === hunk.start && last.end === hunk.end && last.oldText === hunk.oldText;
    if (isTwin) single[single.length - 1] = { ...last, twins: [...(last.twins ?? []), hunk] };
    else single.push(hunk);
  }
  return single;
}

/** A document's text without the changes that are still to review, so that a diff against it shows only those. */
export function textWithout({ before, after }: FileHunks, text: string | undefined): string {
  return merge(after.join(""), text === undefined ? after.join("") : normalized(text), before.join(""), "theirs").text;
}
