import { findHunks, type Hunk } from "../review/hunks.ts";
import { type Anchor, MAX_COMMENT_LINES } from "./comment.ts";

const NEIGHBOURS = 4;
/** How far from its last place an anchor is looked for, when neither its lines nor the old file are to be had. */
const REACH = 300;

export function anchorAt(file: readonly string[], start: number, end: number): Anchor {
  const from = Math.min(start, file.length);
  const to = Math.min(Math.max(from, end), from + MAX_COMMENT_LINES);
  return {
    start: from,
    lines: file.slice(from, to),
    above: file.slice(Math.max(0, from - NEIGHBOURS), from),
    below: file.slice(to, to + NEIGHBOURS),
  };
}

/** Where lines `start` up to `end` are after `edits`. Lines that were replaced are followed to what replaced them. */
export function followLines(start: number, end: number, edits: readonly Hunk[]): [start: number, end: number] {
  const follow = (line: number, side: 0 | 1): number => {
    const edit = edits.findLast(({ oldStart }) => oldStart <= line);
    if (!edit) return line + side;
    const { oldStart, oldEnd, newStart, newEnd } = edit;
    const isLineForLine = oldEnd - oldStart === newEnd - newStart;
    if (line >= oldEnd || isLineForLine) return line + newEnd - oldEnd + side;
    return side === 0 ? newStart : newEnd;
  };
  const from = follow(start, 0);
  return [from, end > start ? follow(end - 1, 1) : from];
}

/** Where an anchor is in a file that has changed by `edits`. Without them, it is found by its text. */
export function moveAnchor(anchor: Anchor, file: readonly string[], edits?: readonly Hunk[]): Anchor {
  const { start, lines, above, below } = anchor;
  const followed = edits && anchorAt(file, ...followLines(start, start + lines.length, edits));
  if (followed && (followed.lines.length > 0 || lines.length === 0)) return followed;
  // To a diff, lines that were moved are gone. A brace that is left elsewhere is not taken for them.
  const same = findSame(anchor, file);
  if (same && (same.neighbours > 0 || (same.isOnly && /[\p{L}\p{N}]/u.test(lines.join("")))))
    return anchorAt(file, same.at, same.at + lines.length);
  if (followed) return followed;
  const offset = Math.max(0, start - REACH);
  const near = findHunks([...above, ...lines, ...below], file.slice(offset, start + lines.length + REACH));
  const [from, to] = followLines(above.length, above.length + lines.length, near);
  // If its neighbours are gone too, all that is near counts as its replacement.
  const isFound = to - from <= 2 * lines.length + 20;
  return isFound ? anchorAt(file, offset + from, offset + to) : anchorAt(file, start, start);
}

/** The place that has the anchor's lines and most of its neighbours, and of those the nearest. */
function findSame(
  anchor: Anchor,
  file: readonly string[],
): { at: number; neighbours: number; isOnly: boolean } | undefined {
  const { start, lines, above, below } = anchor;
  const agreeing = (wanted: string[], at: number): number =>
    wanted.filter((line, n) => line === file[at + n] && /\S/.test(line)).length;
  const places = file.flatMap((_, at) =>
    lines.length > 0 && lines.every((line, n) => line === file[at + n])
      ? { at, neighbours: agreeing(above, at - above.length) + agreeing(below, at + lines.length) }
      : [],
  );
  const [best] = places.sort((a, b) => b.neighbours - a.neighbours || Math.abs(a.at - start) - Math.abs(b.at - start));
  return best && { ...best, isOnly: places.length === 1 };
}
