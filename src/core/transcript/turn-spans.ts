import type { Entry } from "../thread/entries.ts";

/** The entries between a prompt and its turn's end, both left out. `to` is exclusive. */
export interface Span {
  from: number;
  to: number;
}

/** Finds the finished turns of a thread. An agent's replay has no ends, so there the next prompt ends a turn. */
export class TurnSpans {
  /** For each entry, the finished turn that it is in. */
  readonly #spans: (Span | undefined)[] = [];
  #from = 0;
  #isReplay = true;

  /** Takes each entry once, in order. Returns the turn that it finishes. */
  notice(index: number, entry: Entry): Span | undefined {
    const isPrompt = entry.type === "message" && entry.role === "user" && entry.parentId === undefined;
    const begins = isPrompt && (entry.turnId !== undefined || (this.#isReplay && entry.at === undefined));
    if (!begins && entry.type !== "turnEnd") return undefined;
    this.#isReplay = !isPrompt || entry.turnId === undefined;
    return this.#finish(index, index + 1);
  }

  /** Returns the last turn of a replay that has ended before the entry `to`. */
  settle(to: number): Span | undefined {
    return this.#isReplay && to > this.#from ? this.#finish(to, to) : undefined;
  }

  holding(index: number): Span | undefined {
    return this.#spans[index];
  }

  #finish(to: number, next: number): Span | undefined {
    const span = to > this.#from ? { from: this.#from, to } : undefined;
    for (let index = this.#spans.length; index < next; index++) this.#spans.push(index < to ? span : undefined);
    this.#from = next;
    return span;
  }
}
