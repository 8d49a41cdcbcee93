import { matchLines } from "./common-lines.ts";

/** Lines `oldStart` up to `oldEnd` became lines `newStart` up to `newEnd`. They count from 0, and an end is exclusive. */
export interface Hunk {
  oldStart: number;
  oldEnd: number;
  newStart: number;
  newEnd: number;
}

export interface LineCounts {
  added: number;
  removed: number;
}

/** Each line keeps its ending, so joining them gives the text back. */
export function splitLines(text: string): string[] {
  return text.match(/[^\n]*\n|[^\n]+/g) ?? [];
}

export function findHunks(before: readonly string[], after: readonly string[]): Hunk[] {
  let start = 0;
  let oldEnd = before.length;
  let newEnd = after.length;
  while (start < oldEnd && start < newEnd && before[start] === after[start]) start++;
  while (start < oldEnd && start < newEnd && before[oldEnd - 1] === after[newEnd - 1]) {
    oldEnd--;
    newEnd--;
  }
  const matches = matchLines(before.slice(start, oldEnd), after.slice(start, newEnd));

  const hunks: Hunk[] = [];
  let oldStart = start;
  let newStart = start;
  for (let newAt = start; newAt <= newEnd; newAt++) {
    const match = matches[newAt - start] ?? oldEnd - start;
    if (match < 0) continue;
    const oldAt = start + match;
    if (oldAt > oldStart || newAt > newStart) hunks.push({ oldStart, oldEnd: oldAt, newStart, newEnd: newAt });
    oldStart = oldAt + 1;
    newStart = newAt + 1;
  }
  return hunks;
}

export function countLines(hunks: readonly Hunk[]): LineCounts {
  const counts = { added: 0, removed: 0 };
  for (const hunk of hunks) {
    counts.added += hunk.newEnd - hunk.newStart;
    counts.removed += hunk.oldEnd - hunk.oldStart;
  }
  return counts;
}

/**
 * Where lines `start` up to `end` are after `edits`, or undefined if the edits replaced all of them.
 * An empty range is a place between two lines. The edits before `first` are known to lie above it.
 */
export function followRange(
  start: number,
  end: number,
  edits: readonly Hunk[],
  first = 0,
): { start: number; end: number } | undefined {
  const moved = { start, end };
  for (let at = first; at < edits.length; at++) {
    const edit = edits[at] as Hunk;
    const growth = edit.newEnd - edit.oldEnd;
    if (edit.oldEnd <= start) Object.assign(moved, { start: start + growth, end: end + growth });
    else if (edit.oldStart >= end) break;
    else if (edit.oldStart <= start && edit.oldEnd >= end) return undefined;
    else if (edit.oldStart <= start) Object.assign(moved, { start: edit.newEnd, end: end + growth });
    else moved.end = edit.oldEnd >= end ? edit.newStart : end + growth;
  }
  return moved;
}
