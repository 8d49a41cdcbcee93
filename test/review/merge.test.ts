import fc from "fast-check";
import { expect, test } from "vitest";
import { applyDelta, deltaOf } from "../../src/core/review/delta.ts";
import { countLines, findHunks, followRange, splitLines } from "../../src/core/review/hunks.ts";
import { merge } from "../../src/core/review/merge.ts";

const seeded = { seed: 4, numRuns: 500 };
const texts = fc
  .array(fc.constantFrom("a\n", "b\n", "c\r\n", "\n", "d"), { maxLength: 12 })
  .map((lines) => lines.join(""));

test("a delta gives the new text back", () => {
  fc.assert(
    fc.property(texts, texts, (before, after) => {
      expect(applyDelta(before, deltaOf(before, after))).toBe(after);
    }),
    seeded,
  );
});

test("a diff of 100,000 lines has exact counts", () => {
  const before = Array.from({ length: 100_000 }, (_, at) => `line ${at}\n`);
  const after = before.map((line, at) => (at % 2 ? line : `changed ${at}\n`));
  expect(countLines(findHunks(before, after))).toEqual({ added: 50_000, removed: 50_000 });
});

test("a short diff is the shortest there is", () => {
  function longestCommon(a, b) {
    let row = Array(b.length + 1).fill(0);
    for (const line of a) {
      const above = row;
      row = [0];
      for (const [at, other] of b.entries())
        row.push(line === other ? above[at] + 1 : Math.max(row[at], above[at + 1]));
    }
    return row.at(-1);
  }
  fc.assert(
    fc.property(texts.map(splitLines), texts.map(splitLines), (before, after) => {
      expect(countLines(findHunks(before, after)).added).toBe(after.length - longestCommon(before, after));
    }),
    seeded,
  );
});

test.each([
  ["lines that tell its records apart", (at) => `"id": ${at},\n`],
  ["no line that comes only once", (at) => `"group": ${at % 7},\n`],
])("1,000 edits in 30,000 lines of JSON with %s are 1,000 hunks, and merge with one more", (_, first) => {
  const json = (isOn) =>
    Array.from({ length: 6000 }, (_, at) => `{\n${first(at)}"on": ${isOn(at)},\n"tags": []\n},\n`).join("");
  const [before, after] = [json((at) => at % 2 === 0), json((at) => at % 2 === 0 && at % 6 !== 0)];
  const hunks = findHunks(splitLines(before), splitLines(after));
  expect([hunks.length, countLines(hunks)]).toEqual([1000, { added: 1000, removed: 1000 }]);
  expect(merge(after, `${after}mine\n`, before)).toEqual({ text: `${before}mine\n`, conflict: false });
});

test("two long texts with nothing but the same few lines still give a diff that is right", () => {
  const lines = (seed) => fc.sample(fc.constantFrom("a\n", "b\n", "c\n"), { seed, numRuns: 20_000 });
  const [before, after] = [lines(1), lines(2)];
  const made = [...before];
  for (const { oldStart, oldEnd, newStart, newEnd } of findHunks(before, after).toReversed())
    made.splice(oldStart, oldEnd - oldStart, ...after.slice(newStart, newEnd));
  expect(made).toEqual(after);
});

test("a merge without a conflict does not depend on which side is ours", () => {
  fc.assert(
    fc.property(texts, texts, texts, (ancestor, left, right) => {
      const merged = merge(ancestor, left, right, "ours");
      expect(merge(ancestor, right, left, "theirs")).toEqual(merged);
      if (!merged.conflict) expect(merge(ancestor, left, right, "theirs")).toEqual(merged);
    }),
    seeded,
  );
});

test.each([
  ["lines that touch", "a\nb\n", "A\nb\n", "a\nB\n", "A\nB\n", false],
  ["the same change on both sides", "a\nb\nc\n", "A\nb\nc\n", "A\nb\nC\n", "A\nb\nC\n", false],
  ["an insertion above a changed line", "a\n", "new\na\n", "A\n", "new\nA\n", false],
  ["one line changed in two ways", "a\nb\nc\n", "ours\nb\nc\n", "theirs\nb\nC\n", "ours\nb\nC\n", true],
  ["two insertions at one place", "a\n", "a\nours\n", "a\ntheirs\n", "a\nours\n", true],
  ["an insertion into deleted lines", "a\nb\nc\n", "a\nnew\nb\nc\n", "c\n", "a\nnew\nb\nc\n", true],
  ["a line added after one that lost its end", "a\n", "a\nb\n", "a", "a\nb\n", true],
])("merges %s", (_, ancestor, ours, theirs, text, conflict) => {
  expect(merge(ancestor, ours, theirs)).toEqual({ text, conflict });
});

test.each([
  ["a line added above", "xabcde", { start: 2, end: 5 }],
  ["a line added below", "abcdxe", { start: 1, end: 4 }],
  ["a line added inside", "abxcde", { start: 1, end: 5 }],
  ["its first line changed", "axcde", { start: 2, end: 4 }],
  ["its last line changed", "abcxe", { start: 1, end: 3 }],
  ["all of it changed", "axe", undefined],
])("follows a range with %s", (_, edited, place) => {
  expect(followRange(1, 4, findHunks([..."abcde"], [...edited]))).toEqual(place);
});
