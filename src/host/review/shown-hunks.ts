import { normalized } from "../../core/files/text-style.ts";
import { findHunks, followRange, type Hunk, splitLines } from "../../core/review/hunks.ts";
import { merge } from "../../core/review/merge.ts";
import type { PendingFile } from "./ledger.ts";
import type { Review } from "./review.ts";

/** A change that is still to review, at its place in a document that the person may have edited since. */
export interface ShownHunk {
  review: Review;
  path: string;
  file: PendingFile;
  hunk: Hunk;
  /** The document's lines from `start` up to `end`, counted from 0. They are equal where lines were only removed. */
  start: number;
  end: number;
  oldText: string;
}

export type Decode = (bytes: Uint8Array) => string | Promise<string>;

/** Past this many, a file is kept or undone as a whole, or the first hunks first. */
const HUNKS_SHOWN = 1000;

export async function hunksIn(review: Review, path: string, text: string, decode: Decode): Promise<ShownHunk[]> {
  const file = review.changes.ledger.pending[path];
  const diff = file && file.after.kind !== "absent" ? await review.changes.pending.diff(file) : undefined;
  if (!file || !diff) return [];
  const before = splitLines(normalized(await decode(diff.before.bytes)));
  const edits = findHunks(splitLines(normalized(await decode(diff.after.bytes))), splitLines(normalized(text)));
  return diff.hunks.slice(0, HUNKS_SHOWN).flatMap((hunk) => {
    const place = followRange(hunk.newStart, hunk.newEnd, edits);
    const oldText = before.slice(hunk.oldStart, hunk.oldEnd).join("");
    return place ? { review, path, file, hunk, ...place, oldText } : [];
  });
}

/** A document's text without the changes that are still to review, so that a diff against it shows only those. */
export async function textWithout(review: Review, path: string, text: string, decode: Decode): Promise<string> {
  const file = review.changes.ledger.pending[path];
  const diff = file && (await review.changes.pending.diff(file));
  if (!diff) return text;
  const [before, after] = await Promise.all([decode(diff.before.bytes), decode(diff.after.bytes)]);
  return merge(normalized(after), normalized(text), normalized(before), "theirs").text;
}
