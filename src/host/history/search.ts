import { setImmediate as otherWork } from "node:timers/promises";
import { logged } from "../../base/log.ts";
import type { Summary } from "../../core/history/summary.ts";
import { JournalSearch } from "./journal-search.ts";
import { sessionFiles } from "./session-files.ts";

export const MAX_QUERY_LENGTH = 500;
const SLICE_MS = 8;

export interface SearchHit {
  summary: Summary;
  excerpt: string;
}

/** Finds a phrase in the stored text of each session, in the order given. It works in slices, so other work goes on. */
export async function* searchJournals(
  root: string,
  summaries: readonly Summary[],
  query: string,
  signal: AbortSignal,
): AsyncGenerator<SearchHit> {
  const search = new JournalSearch(query.trim().slice(0, MAX_QUERY_LENGTH));
  let sliceEnd = 0;
  for (const summary of summaries) {
    try {
      for (const excerpt of search.steps(sessionFiles(root, summary.id))) {
        if (performance.now() > sliceEnd) {
          await otherWork();
          sliceEnd = performance.now() + SLICE_MS;
        }
        if (signal.aborted) return;
        if (excerpt === undefined) continue;
        yield { summary, excerpt };
        break;
      }
    } catch (error) {
      // A new session has no journal yet.
      if ((error as NodeJS.ErrnoException).code !== "ENOENT") logged("A session could not be searched")(error);
    }
  }
}
