import type { Entry } from "../../core/thread/entries.ts";
import { reportedDiffs } from "../edits/proposal.ts";
import type { Changes } from "./changes.ts";
import type { Gap } from "./gap.ts";
import { type LateCall, recordChains } from "./late-calls.ts";
import type { Tracker } from "./tracker.ts";

/**
 * A call that is heard after its gap finds its file as the gap's last call left it, so the calls are judged together.
 * Tell the result of each entry that changes, before the cards hear of it.
 */
export function followGapCalls(gap: Gap, changes: Changes, tracker: Tracker): (entry?: Entry) => void {
  const { session, heard } = gap;
  const calls = new Map<Entry, LateCall>();
  let state: "waiting" | "hearing" | "over" = heard ? "waiting" : "over";
  void heard?.then(() => {
    // This job comes after those of the gap's cards.
    if (state === "hearing") void changes.inBackground(() => tracker.open?.files.chained.clear());
    state = "over";
  });
  return (entry) => {
    if (state === "over" || entry?.type !== "tool" || !gap.hasBegun()) return;
    // The diffs are taken now, since the turn's end trims them.
    if (entry.status === "completed") calls.set(entry, reportedDiffs(entry));
    if (state === "hearing") return;
    state = "hearing";
    void changes.inBackground(async (job) => {
      await heard;
      if (tracker.open) await recordChains(job, tracker.open.files, session.cwd, [...calls.values()]);
      calls.clear();
    });
  };
}
