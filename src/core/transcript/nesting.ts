import type { Entry } from "../thread/entries.ts";
import { findEntry, type Thread } from "../thread/thread.ts";

const deepest = 8;

/** Which entries are the work of a subagent or of a call, by index. */
export class Nesting {
  readonly #thread: Thread;
  readonly #parents = new Map<number, number>();
  readonly #children = new Map<number, number[]>();

  constructor(thread: Thread) {
    this.#thread = thread;
  }

  /** Files an entry under its parent, if it names one that came before it. Returns whether that is news. */
  place(index: number, entry: Entry): boolean {
    const id = entry.type === "turnEnd" ? undefined : entry.parentId;
    if (id === undefined || this.#parents.has(index)) return false;
    const parent = [findEntry(this.#thread, "subagent", id), findEntry(this.#thread, "tool", id)].find(
      (found) => found && found.index < index,
    )?.index;
    if (parent === undefined || this.lineage(parent).length > deepest) return false;
    this.#parents.set(index, parent);
    const siblings = this.#children.get(parent) ?? [];
    siblings.splice(siblings.findLastIndex((sibling) => sibling < index) + 1, 0, index);
    this.#children.set(parent, siblings);
    return true;
  }

  isNested(index: number): boolean {
    return this.#parents.has(index);
  }

  childrenOf(index: number): readonly number[] {
    return this.#children.get(index) ?? [];
  }

  /** An entry and its ancestors, the outermost first. */
  lineage(index: number): number[] {
    const parent = this.#parents.get(index);
    return parent === undefined ? [index] : [...this.lineage(parent), index];
  }
}
