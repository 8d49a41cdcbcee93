import { unfinishedIn } from "../continuing/unfinished.ts";
import { attemptBackwards } from "../thread/attempts.ts";
import type { Entry } from "../thread/entries.ts";
import { verdictOf } from "../until/loop.ts";
import type { Ending } from "./summary.ts";

/** How the current attempt stands between two turns. */
export function endingOf(entries: readonly Entry[]): Ending | undefined {
  const verdict = verdictOf(entries);
  if (verdict) return verdict;
  if (unfinishedIn(entries)?.cause === "cutShort") return "cutShort";
  for (const index of attemptBackwards(entries)) {
    const entry = entries[index];
    if (entry?.type === "turnEnd") return entry.reason === "error" || entry.cutOff ? "failed" : undefined;
  }
  return undefined;
}
