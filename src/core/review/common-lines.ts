/** For each line of the new text, its place in the old text, or -1 if it is new. The places only rise. */
export type Matches = Int32Array;

/** Lines `oldStart` up to `oldEnd` and `newStart` up to `newEnd`, which are still to be matched. */
type Span = [oldStart: number, oldEnd: number, newStart: number, newEnd: number];

/** Up to this many added and removed lines, a diff is the shortest there is. Time grows with its square. */
const EXACT_EDITS = 600;

/** The work is bounded by counting, never by the clock, so the same texts always give the same result. */
export function matchLines(before: readonly string[], after: readonly string[]): Matches {
  // A line that only one side has cannot match, and leaving those out keeps most diffs short.
  const numbers = new Map<string, number>();
  for (const line of before) if (!numbers.has(line)) numbers.set(line, numbers.size);
  const right = keepNumbered(after, (line) => numbers.get(line));
  const shared = new Set(right.lines);
  const left = keepNumbered(before, (line) => (shared.has(numbers.get(line) ?? -1) ? numbers.get(line) : undefined));

  const found = matchNumbers(left.lines, right.lines);
  const matches = new Int32Array(after.length).fill(-1);
  for (const [at, place] of found.entries())
    if (place >= 0) matches[right.places[at] as number] = left.places[place] as number;
  return matches;
}

function keepNumbered(
  side: readonly string[],
  numberOf: (line: string) => number | undefined,
): { lines: number[]; places: number[] } {
  const kept = { lines: [] as number[], places: [] as number[] };
  for (const [place, line] of side.entries()) {
    const number = numberOf(line);
    if (number === undefined) continue;
    kept.lines.push(number);
    kept.places.push(place);
  }
  return kept;
}

function matchNumbers(left: readonly number[], right: readonly number[]): Matches {
  const matches = new Int32Array(right.length).fill(-1);
  if (!advance(left, right, [0, left.length, 0, right.length], matches)) return matches;

  matches.fill(-1);
  let [oldStart, newStart] = [0, 0];
  for (const [oldAt, newAt] of [...uniqueAnchors(left, right), [left.length, right.length] as const]) {
    let rest: Span | undefined = [oldStart, oldAt, newStart, newAt];
    while (rest) rest = advance(left, right, rest, matches);
    if (newAt < right.length) matches[newAt] = oldAt;
    [oldStart, newStart] = [oldAt + 1, newAt + 1];
  }
  return matches;
}

/** Myers' search. Out of edits, it settles for the path that got furthest, and returns what is left. */
function advance(left: readonly number[], right: readonly number[], span: Span, matches: Matches): Span | undefined {
  const [oldStart, oldEnd, newStart, newEnd] = span;
  const [width, height] = [oldEnd - oldStart, newEnd - newStart];
  if (width === 0 || height === 0) return undefined;
  /** After `edits` edits of which `removals` removed a line, how many old lines are behind: -1 if out of bounds. */
  const reach: Int32Array[] = [];
  const newLinesAt = (x: number, edits: number, removals: number): number => x + edits - 2 * removals;
  function entry(edits: number, removals: number): { x: number; removed: boolean } {
    if (edits === 0) return { x: 0, removed: false };
    const previous = reach[edits - 1] as Int32Array;
    const [same, fewer] = [previous[removals] ?? -1, previous[removals - 1] ?? -1];
    const byAdding = same >= 0 && newLinesAt(same, edits, removals) <= height ? same : -1;
    const byRemoving = fewer >= 0 && fewer < width ? fewer + 1 : -1;
    return { x: Math.max(byAdding, byRemoving), removed: byRemoving > byAdding };
  }

  let best = { edits: 0, removals: 0, x: 0, y: 0 };
  for (let edits = 0; edits <= EXACT_EDITS && best.x + best.y < width + height; edits++) {
    const row = new Int32Array(edits + 1);
    for (let removals = 0; removals <= edits; removals++) {
      let { x } = entry(edits, removals);
      let y = newLinesAt(x, edits, removals);
      for (; x >= 0 && x < width && y < height && left[oldStart + x] === right[newStart + y]; y++) x++;
      row[removals] = x;
      if (x >= 0 && x + y > best.x + best.y) best = { edits, removals, x, y };
    }
    reach.push(row);
  }
  for (let { edits, removals } = best; edits >= 0; edits--) {
    const { x: from, removed } = entry(edits, removals);
    for (let x = from; x < (reach[edits]?.[removals] as number); x++)
      matches[newStart + newLinesAt(x, edits, removals)] = oldStart + x;
    if (removed) removals--;
  }
  return best.x + best.y === width + height ? undefined : [oldStart + best.x, oldEnd, newStart + best.y, newEnd];
}

/** The longest run, in order on both sides, of the lines that each side has exactly once. */
function uniqueAnchors(left: readonly number[], right: readonly number[]): [number, number][] {
  const [inLeft, inRight] = [onlyPlaces(left), onlyPlaces(right)];
  type Link = { pair: [number, number]; previous: Link | undefined };
  const ends: Link[] = [];
  for (const [line, newAt] of inRight) {
    const oldAt = inLeft.get(line) ?? -1;
    if (oldAt < 0 || newAt < 0) continue;
    let [low, high] = [0, ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if ((ends[middle] as Link).pair[0] < oldAt) low = middle + 1;
      else high = middle;
    }
    ends[low] = { pair: [oldAt, newAt], previous: ends[low - 1] };
  }
  const anchors: [number, number][] = [];
  for (let link = ends.at(-1); link; link = link.previous) anchors.push(link.pair);
  return anchors.reverse();
}

/** Each line's place, or -1 if it has several. */
function onlyPlaces(side: readonly number[]): Map<number, number> {
  const places = new Map<number, number>();
  for (const [at, line] of side.entries()) places.set(line, places.has(line) ? -1 : at);
  return places;
}
