import type { Entry, ToolKind } from "../../core/thread/entries.ts";
import { isFinished } from "../../core/thread/update.ts";
import type { OpenedSession } from "../history/store.ts";
import type { Session } from "../sessions/session.ts";
import type { LateCall } from "./late-calls.ts";

const ONLY_READ = new Set<ToolKind>(["read", "search", "think", "fetch", "switch_mode"]);

/** The time in which a session's agent went on with no window, as the next window learns of it. */
export interface Gap {
  session: Session;
  /** Whether its turn goes on in this window. */
  hasTurn: boolean;
  /** Resolves once the session has all that its agent said in that time. */
  heard: Promise<void> | undefined;
  /** False until the first of that is heard. Before then, the session may still wait for its review. */
  hasBegun(): boolean;
  /** Resolves once the work's other sessions with such a time have joined. */
  othersOpened: Promise<unknown> | undefined;
  /** The calls that the session will not hear, since they are in its journal by now. */
  calls: readonly LateCall[];
  /** Ask this once all is heard. */
  mayHaveWritten(): boolean;
}

/** Call it before the session hears anything. */
export function gapOf(session: Session, { lastWords, othersOpened }: Partial<OpenedSession> = {}): Gap | undefined {
  const { relay, thread, carried } = session;
  if (!lastWords && !relay?.earlier) return undefined;
  const known = thread.entries.length;
  const mayHaveWritten = (): boolean =>
    lastWords?.mayHaveWritten ?? hasWritingCall(thread.entries.slice(known), carried.get("ownCalls") ?? []);
  const hasTurn = session.turn !== undefined;
  const firstLine = relay?.tape.place.line;
  const hasBegun = (): boolean => relay?.tape.place.line !== firstLine;
  return {
    session,
    hasTurn,
    heard: relay?.heard,
    hasBegun,
    othersOpened,
    calls: lastWords?.calls ?? [],
    mayHaveWritten,
  };
}

/** Whether a call among these may have changed files, other than those with the ids in `except`. */
export function hasWritingCall(entries: readonly Entry[], except: readonly string[]): boolean {
  return entries.some((entry) => {
    if (entry.type !== "tool" || ONLY_READ.has(entry.kind) || except.includes(entry.id)) return false;
    // Claude calls a command pending for as long as it runs.
    return isFinished(entry.status) || entry.kind === "execute";
  });
}

/** Whether a call of the agent's since the last turn among these may have changed files that it does not report. */
export function hasBegunCommand(entries: readonly Entry[]): boolean {
  const since = entries.slice(entries.findLastIndex(({ type }) => type === "turnEnd") + 1);
  const unreported = since.filter((entry) => entry.type === "tool" && entry.kind !== "edit" && !entry.byPerson);
  return hasWritingCall(unreported, []);
}
