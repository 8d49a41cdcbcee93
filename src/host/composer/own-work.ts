import { goalIn } from "../../core/composer/commands.ts";
import { hasOwnWork } from "../../core/thread/thread.ts";
import type { Session } from "../sessions/session.ts";
import type { Draft } from "./draft.ts";
import { type Entry, isToGo } from "./queue-entry.ts";

/**
 * An agent puts aside a prompt that comes in the middle of its own work, and drops it if it is then stopped. After a
 * command, Codex cannot be stopped at all. So that work ends first, unless the agent ignores the stop.
 */
export function waitsForOwnWork({ turn, ownWork, thread, live, relay }: Session): boolean {
  if (ownWork) return ownWork.is === "working" || !ownWork.isIgnored;
  // As a turn ends or a window opens, the thread knows of it first.
  return !turn && Boolean(live ?? relay) && hasOwnWork(thread);
}

/** Stops the agent's own work if one of these prompts cannot wait for its end. That prompt then goes first. */
export function makeWay(session: Session, entries: readonly Entry[], isPaused: boolean): void {
  const isDue = (entry: Entry): boolean => isToGo(entry, "next") || (!isPaused && isToGo(entry, "inOrder"));
  const urgent =
    entries.find((entry) => isToGo(entry, "now")) ?? entries.find((entry) => isDue(entry) && isAboutGoal(entry.prompt));
  if (!urgent) return;
  urgent.stage = { is: "queued", goes: "now" };
  void session.stop("toSendNow");
}

/** It would be of no use to set, pause or clear a goal only once the agent has met it. */
export function isAboutGoal({ text }: Draft): boolean {
  return goalIn(text) !== "";
}
