import type { RecordEvent, RecordedCheckpoint } from "../../core/review/record.ts";
import type { Copies } from "./copies.ts";

/** A longer list is stored among the copies, where an unchanged one takes no further room. */
const NAMES_IN_RECORD = 200;

/** The event as it is stored. */
export function withListsCopied(event: RecordEvent, copies: Copies): RecordEvent {
  const isLong = ({ leftOut }: RecordedCheckpoint): boolean => leftOut.length > NAMES_IN_RECORD;
  if (!("checkpoints" in event)) return event;
  const checkpoints = event.checkpoints.map((each) =>
    isLong(each) ? { ...each, leftOut: [], leftOutCopy: copies.add(Buffer.from(each.leftOut.join("\0"))) } : each,
  );
  return { ...event, checkpoints };
}

/** Only the latest checkpoints are ever used. One whose list is lost is dropped, or it would prove ignored files absent. */
export function readLatestLists(events: readonly RecordEvent[], copies: Copies): void {
  const latest = events.findLast((event) => "checkpoints" in event);
  if (!latest) return;
  latest.checkpoints = latest.checkpoints.flatMap(({ leftOutCopy, ...checkpoint }) => {
    const leftOut = leftOutCopy ? copies.find(leftOutCopy)?.toString().split("\0") : checkpoint.leftOut;
    return leftOut ? { ...checkpoint, leftOut } : [];
  });
}
