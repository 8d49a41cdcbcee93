import { AgentError, messageOf } from "../../core/errors.ts";
import type { Masker } from "../../core/masker.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";

/** The end that the agent gave a turn. Nothing comes before the first turn of its session, so that has no cursor. */
export function answeredEnd(end: TurnEndEntry, isFirst: boolean): TurnEndEntry {
  const { cursor: _, ...withoutCursor } = end;
  return isFirst ? withoutCursor : end;
}

/** The end of a turn whose prompt has failed. After a stop, that is no error. */
export function failedEnd(error: unknown, isStopped: boolean, masker: Masker): TurnEndEntry {
  const usage = error instanceof AgentError && error.usage ? { usage: error.usage } : {};
  if (isStopped) return { type: "turnEnd", reason: "cancelled", ...usage };
  return { type: "turnEnd", reason: "error", error: masker.text(messageOf(error)), ...usage };
}
