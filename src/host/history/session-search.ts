import { type Summary, titleOf } from "../../core/history/summary.ts";
import { phrasePattern } from "../../core/transcript/phrase.ts";
import { MAX_QUERY_LENGTH } from "./search.ts";
import type { SessionStore } from "./store.ts";

export const MOST_MATCHES = 50;

/** One search of all sessions. It keeps the best matches and counts the rest, so its size does not grow with the store. */
export class SessionSearch {
  /** By id, the best first, with the words around the match if it is in the text. */
  readonly best = new Map<string, string | undefined>();
  total = 0;

  /** `summaries` come in order of preference. A match in a title goes before all others. */
  async run(
    store: SessionStore,
    summaries: Summary[],
    query: string,
    signal: AbortSignal,
    onMatch: () => void,
  ): Promise<void> {
    const words = query.trim().slice(0, MAX_QUERY_LENGTH).split(/\s+/).map(phrasePattern);
    const titled = new Set(summaries.filter((summary) => words.every((word) => titleOf(summary).search(word) >= 0)));
    const first = [...titled].slice(0, MOST_MATCHES);
    for (const { id } of first) this.best.set(id, undefined);
    this.total = titled.size;
    onMatch();
    const order = [...first, ...summaries.filter((summary) => !titled.has(summary))];
    for await (const { summary, excerpt } of store.search(order, query, signal)) {
      if (!titled.has(summary)) this.total++;
      if (this.best.has(summary.id) || this.best.size < MOST_MATCHES) this.best.set(summary.id, excerpt);
      onMatch();
    }
  }
}
