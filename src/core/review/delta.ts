import { findHunks, splitLines } from "./hunks.ts";

/** A text as pieces: a range of another text, or new characters. */
export type Delta = (string | [start: number, end: number])[];

export function deltaOf(base: string, text: string): Delta {
  const [before, after] = [splitLines(base), splitLines(text)];
  const delta: Delta = [];
  let [line, offset] = [0, 0];
  function offsetOf(wanted: number): number {
    while (line < wanted) offset += before[line++]?.length ?? 0;
    return offset;
  }
  let copied = 0;
  for (const { oldStart, oldEnd, newStart, newEnd } of findHunks(before, after)) {
    delta.push([copied, offsetOf(oldStart)], after.slice(newStart, newEnd).join(""));
    copied = offsetOf(oldEnd);
  }
  return [...delta, [copied, base.length]];
}

export function applyDelta(base: string, delta: Delta): string {
  return delta.map((piece) => (typeof piece === "string" ? piece : base.slice(...piece))).join("");
}
