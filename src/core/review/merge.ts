import { findHunks, type Hunk, splitLines } from "./hunks.ts";

export type Side = "ours" | "theirs";

export interface Merged {
  text: string;
  /** Whether both sides changed the same lines in different ways. */
  conflict: boolean;
}

interface Change extends Hunk {
  side: Side;
  /** The new lines end the file without a line end, so nothing can follow them. */
  open: boolean;
}

/** Lines of the ancestor that one side or both changed. */
interface Region {
  start: number;
  end: number;
  changes: Change[];
}

/** A three-way merge by lines. Where the sides conflict, the text has the lines of `prefer`, and never a marker. */
export function merge(ancestor: string, ours: string, theirs: string, prefer: Side = "ours"): Merged {
  if (ours === ancestor || ours === theirs) return { text: theirs, conflict: false };
  if (theirs === ancestor) return { text: ours, conflict: false };

  const base = splitLines(ancestor);
  const lines = { ours: splitLines(ours), theirs: splitLines(theirs) };
  const changesOf = (side: Side): Change[] =>
    findHunks(base, lines[side]).map((hunk) => ({
      ...hunk,
      side,
      open: hunk.newEnd > hunk.newStart && !lines[side][hunk.newEnd - 1]?.endsWith("\n"),
    }));

  function textOf(side: Side, { start, end, changes }: Region): string | undefined {
    const first = changes.find((change) => change.side === side);
    const last = changes.findLast((change) => change.side === side);
    if (!first || !last) return undefined;
    return lines[side].slice(first.newStart - (first.oldStart - start), last.newEnd + (end - last.oldEnd)).join("");
  }

  const merged = { text: "", conflict: false };
  let copied = 0;
  for (const region of groupOverlaps([...changesOf("ours"), ...changesOf("theirs")])) {
    const texts = { ours: textOf("ours", region), theirs: textOf("theirs", region) };
    if (texts.ours !== undefined && texts.theirs !== undefined && texts.ours !== texts.theirs) merged.conflict = true;
    merged.text += base.slice(copied, region.start).join("") + (texts[prefer] ?? texts.ours ?? texts.theirs);
    copied = region.end;
  }
  merged.text += base.slice(copied).join("");
  return merged;
}

function groupOverlaps(changes: Change[]): Region[] {
  const regions: Region[] = [];
  for (const change of changes.sort((a, b) => a.oldStart - b.oldStart || a.oldEnd - b.oldEnd)) {
    const region = regions.at(-1);
    if (region && overlaps(region, change)) {
      region.end = Math.max(region.end, change.oldEnd);
      region.changes.push(change);
    } else regions.push({ start: change.oldStart, end: change.oldEnd, changes: [change] });
  }
  return regions;
}

/** Changes that merely touch have a clear order. Two insertions at one place do not. */
function overlaps(region: Region, change: Change): boolean {
  if (change.oldStart !== region.end) return change.oldStart < region.end;
  const bothInsert = region.start === region.end && change.oldStart === change.oldEnd;
  return bothInsert || region.changes.some(({ open }) => open);
}
