import type { Entry, ToolKind } from "../../core/thread/entries.ts";
import { isFinished } from "../../core/thread/update.ts";
import type { Session } from "../sessions/session.ts";
import type { LateCall } from "./late-calls.ts";

const ONLY_READ = new Set<ToolKind>(["read", "search", "think", "fetch", "switch_mode"]);

/** The time in which an agent went on with no window, as the next window learns of it. */
export interface Gap {
  /** Resolves once the session has all that its agent said in that time. Without it, the session has that already. */
  heard?: Promise<void>;
  /** The calls that the session will not hear, since they are in its journal by now. */
  calls: readonly LateCall[];
  /** Ask this once all is heard. */
  mayHaveWritten(): boolean;
}

/** Call it before the session hears anything. Undefined unless its agent has outlived a window and still runs. */
export function gapOfRunning({ relay, thread, carried }: Session): Gap | undefined {
  if (!relay?.earlier) return undefined;
  const known = thread.entries.length;
  const mayHaveWritten = (): boolean => hasWritingCall(thread.entries.slice(known), carried.get("ownCalls") ?? []);
  return { heard: relay.heard, calls: [], mayHaveWritten };
}

/** Whether a call among these may have changed files, other than those with the ids in `except`. */
export function hasWritingCall(entries: readonly Entry[], except: readonly string[]): boolean {
  return entries.some((entry) => {
    if (entry.type !== "tool" || ONLY_READ.has(entry.kind) || except.includes(entry.id)) return false;
    // Claude calls a command pending for as long as it runs.
    return isFinished(entry.status) || entry.kind === "execute";
  });
}
