import type { Content } from "../content.ts";
import type { Entry } from "../thread/entries.ts";
import type { Thread } from "../thread/thread.ts";
import { Nesting } from "./nesting.ts";
import { Pieces } from "./pieces.ts";
import { blocksOf, foldsIntoRun, isBlank, opensByItself } from "./shape.ts";

const longestRun = 200;

/** One row, or all the rows of one text. */
export type Section = Place & Part & { root: number; firstRow: number; rows: number };

interface Place {
  entry: number;
  depth: number;
}

type Part =
  | { kind: "entry"; open: boolean }
  | { kind: "run"; open: boolean; calls: number[] }
  | { kind: "text"; block: number; pieces: Pieces; quiet: boolean }
  | { kind: "attachment"; block: number };

/**
 * Lays a thread out as numbered rows, with what is folded left out.
 * After a change, only the rows from the changed entry on are laid out again.
 */
export class Outline {
  readonly thread: Thread;
  readonly nesting: Nesting;
  readonly #sections: Section[] = [];
  readonly #touched = new Set<number>();
  readonly #chosenOpen = new Map<string, boolean>();
  readonly #inRun: boolean[] = [];
  readonly #pieces = new WeakMap<object, Pieces>();
  #entriesSeen = 0;
  #staleFrom = Infinity;
  #root = 0;

  constructor(thread: Thread) {
    this.thread = thread;
    this.nesting = new Nesting(thread);
  }

  touch(index: number): void {
    if (index < this.#entriesSeen) this.#touched.add(index);
  }

  /** `key` is a row's, and starts with its entry's index. */
  setOpen(key: string, open: boolean): void {
    const entry = Number.parseInt(key, 10);
    if (!this.thread.entries[entry]) return;
    this.#chosenOpen.set(key, open);
    this.#markStale(entry);
  }

  /** Catches up with the thread, and returns the number of rows. */
  update(): number {
    for (const index of this.#touched) this.#notice(index);
    this.#touched.clear();
    while (this.#entriesSeen < this.thread.entries.length) this.#notice(this.#entriesSeen++);
    if (this.#staleFrom < Infinity) this.#layOutFrom(this.#staleFrom);
    this.#staleFrom = Infinity;
    return this.#count;
  }

  sectionAt(row: number): Section | undefined {
    let [low, high] = [0, this.#sections.length - 1];
    while (low < high) {
      const middle = (low + high + 1) >> 1;
      if ((this.#sections[middle]?.firstRow ?? 0) <= row) low = middle;
      else high = middle - 1;
    }
    return row < this.#count ? this.#sections[low] : undefined;
  }

  /** Opens whatever hides an entry, and returns its sections. */
  reveal(index: number): Section[] {
    for (const entry of this.nesting.lineage(index)) {
      this.setOpen(`${entry}`, true);
      this.update();
      const run = this.#sections.find((section) => section.kind === "run" && section.calls.includes(entry));
      if (run) this.setOpen(runKey(run.entry), true);
    }
    this.update();
    return this.#sections.filter((section) => section.entry === index && section.kind !== "run");
  }

  get #count(): number {
    const last = this.#sections.at(-1);
    return last ? last.firstRow + last.rows : 0;
  }

  #entry(index: number): Entry {
    return this.thread.entries[index] as Entry;
  }

  #notice(index: number): void {
    const entry = this.#entry(index);
    const moved = this.nesting.place(index, entry);
    const inRun = foldsIntoRun(entry);
    // Output from a command that began long ago must not cost a new layout of all that came since.
    const sameShape = entry.type === "tool" && !moved && this.#inRun[index] === inRun && entry.kind !== "switch_mode";
    this.#inRun[index] = inRun;
    if (!sameShape) this.#markStale(index);
  }

  #markStale(index: number): void {
    this.#staleFrom = Math.min(this.#staleFrom, this.nesting.lineage(index)[0] ?? index);
  }

  #layOutFrom(stale: number): void {
    // What came just before may change too: a run grows, and a thought folds once something follows it.
    const start = this.#sections.findLast(({ root }) => root < stale)?.root ?? 0;
    this.#sections.length = this.#sections.findLastIndex(({ root }) => root < start) + 1;
    const indexes: number[] = [];
    for (let index = start; index < this.#entriesSeen; index++) if (!this.nesting.isNested(index)) indexes.push(index);
    this.#addSiblings(indexes, 0);
  }

  #addSiblings(siblings: readonly number[], depth: number): void {
    const shown = siblings.filter((index) => !isBlank(this.#entry(index)));
    for (let at = 0; at < shown.length; ) {
      const entry = shown[at] as number;
      if (depth === 0) this.#root = entry;
      let length = 0;
      while (length < longestRun && this.#joinsRun(shown[at + length])) length++;
      if (length > 1) this.#addRun({ entry, depth }, shown.slice(at, at + length));
      else this.#addEntry({ entry, depth }, at === shown.length - 1);
      at += Math.max(length, 1);
    }
  }

  #joinsRun(index: number | undefined): boolean {
    return index !== undefined && this.#inRun[index] === true && this.nesting.childrenOf(index).length === 0;
  }

  #addRun(place: Place, calls: number[]): void {
    const open = this.#chosenOpen.get(runKey(place.entry)) ?? this.#chosenOpen.get(`${place.entry}`) ?? false;
    this.#add(place, { kind: "run", open, calls });
    if (open) for (const entry of calls) this.#addEntry({ entry, depth: place.depth + 1 }, false);
  }

  #addEntry(place: Place, isLast: boolean): void {
    const entry = this.#entry(place.entry);
    if (entry.type === "message" && entry.role === "agent") {
      this.#addBlocks(place, entry.content, false);
      return;
    }
    const open = this.#chosenOpen.get(`${place.entry}`) ?? opensByItself(entry, isLast);
    this.#add(place, { kind: "entry", open });
    if (!open) return;
    const inner = { entry: place.entry, depth: place.depth + 1 };
    this.#addBlocks(inner, blocksOf(entry), entry.type !== "plan" && entry.type !== "tool");
    this.#addSiblings(this.nesting.childrenOf(place.entry), inner.depth);
  }

  #addBlocks(place: Place, blocks: readonly Content[], quiet: boolean): void {
    for (const [block, content] of blocks.entries()) {
      if (content.type !== "text") this.#add(place, { kind: "attachment", block });
      if (content.type !== "text" || !/\S/.test(content.text)) continue;
      // The reducer grows a text block in place, and makes a new one for a text that is replaced.
      const pieces = this.#pieces.get(content) ?? new Pieces();
      this.#pieces.set(content, pieces);
      pieces.grow(content.text);
      this.#add(place, { kind: "text", block, pieces, quiet }, pieces.count);
    }
  }

  #add({ entry, depth }: Place, part: Part, rows = 1): void {
    this.#sections.push({ entry, depth, root: this.#root, firstRow: this.#count, rows, ...part });
  }
}

export function runKey(firstCall: number): string {
  return `${firstCall} run`;
}
