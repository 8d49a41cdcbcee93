import { diffArrays } from "diff";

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

/** Past this, all between the first and the last changed line is one hunk: coarse, but still correct. */
const DIFF_TIMEOUT_MS = 250;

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
  const pairs = commonLines(before.slice(start, oldEnd), after.slice(start, newEnd));
  pairs.push([oldEnd - start, newEnd - start]);

  const hunks: Hunk[] = [];
  let oldStart = start;
  let newStart = start;
  for (const [oldAt, newAt] of pairs) {
    const hunk = { oldStart, oldEnd: start + oldAt, newStart, newEnd: start + newAt };
    if (hunk.oldEnd > oldStart || hunk.newEnd > newStart) hunks.push(hunk);
    oldStart = hunk.oldEnd + 1;
    newStart = hunk.newEnd + 1;
  }
  return hunks;
}

/** The places of the lines that stay. A line that only one side has cannot, and leaving those out keeps big diffs quick. */
function commonLines(before: readonly string[], after: readonly string[]): [number, number][] {
  const left = linesAlsoIn(before, after);
  const right = linesAlsoIn(after, before);
  const pairs: [number, number][] = [];
  let leftAt = 0;
  let rightAt = 0;
  for (const { added, removed, count } of diffArrays(left.lines, right.lines, { timeout: DIFF_TIMEOUT_MS }) ?? []) {
    if (added) rightAt += count;
    else if (removed) leftAt += count;
    else for (let n = 0; n < count; n++) pairs.push([left.places[leftAt++] ?? 0, right.places[rightAt++] ?? 0]);
  }
  return pairs;
}

function linesAlsoIn(side: readonly string[], other: readonly string[]): { lines: string[]; places: number[] } {
  const wanted = new Set(other);
  const places = [...side.keys()].filter((place) => wanted.has(side[place] as string));
  return { lines: places.map((place) => side[place] as string), places };
}

export function countLines(hunks: readonly Hunk[]): LineCounts {
  const counts = { added: 0, removed: 0 };
  for (const hunk of hunks) {
    counts.added += hunk.newEnd - hunk.newStart;
    counts.removed += hunk.oldEnd - hunk.oldStart;
  }
  return counts;
}

/** `before`, with this one hunk made. */
export function applyHunk(before: readonly string[], after: readonly string[], hunk: Hunk): string {
  const parts = [before.slice(0, hunk.oldStart), after.slice(hunk.newStart, hunk.newEnd), before.slice(hunk.oldEnd)];
  return parts.flat().join("");
}

/** `after`, with this one hunk taken back. */
export function revertHunk(before: readonly string[], after: readonly string[], hunk: Hunk): string {
  const { oldStart, oldEnd, newStart, newEnd } = hunk;
  return applyHunk(after, before, { oldStart: newStart, oldEnd: newEnd, newStart: oldStart, newEnd: oldEnd });
}

/**
 * Where lines `start` up to `end` are after `edits`, or undefined if the edits replaced all of them.
 * An empty range is a place between two lines.
 */
export function followRange(
  start: number,
  end: number,
  edits: readonly Hunk[],
): { start: number; end: number } | undefined {
  const moved = { start, end };
  for (const edit of edits) {
    const growth = edit.newEnd - edit.oldEnd;
    if (edit.oldEnd <= start) Object.assign(moved, { start: start + growth, end: end + growth });
    else if (edit.oldStart >= end) break;
    else if (edit.oldStart <= start && edit.oldEnd >= end) return undefined;
    else if (edit.oldStart <= start) Object.assign(moved, { start: edit.newEnd, end: end + growth });
    else moved.end = edit.oldEnd >= end ? edit.newStart : end + growth;
  }
  return moved;
}
