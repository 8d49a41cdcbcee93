import { isPrompt } from "../../core/thread/attempts.ts";
import type { MessageEntry } from "../../core/thread/entries.ts";
import type { Prompt, ThreadEvent } from "../../core/thread/events.ts";
import { findTool, type Thread } from "../../core/thread/thread.ts";
import { isFinished } from "../../core/thread/update.ts";
import type { Carried } from "../relay/carried.ts";
import type { Relay } from "../relay/relay.ts";
import type { KeyedState } from "./keyed-state.ts";
import { Turn, type TurnOwner } from "./turn.ts";

interface Carrier {
  readonly thread: Thread;
  readonly carried: KeyedState<Carried>;
}

type Left = Pick<Relay, "tape"> & { earlier: { carried: Pick<Carried, "turn"> } | undefined };

/** What the journal says of the turn that is on an earlier window's tape. */
export function standingOfTurn(relay: Left, { entries }: Thread): "none" | "unknown" | "open" | "ended" {
  if (!relay.tape.awaitsPrompt) return "none";
  const start = startOfTurn(relay, entries);
  if (start < 0) return "unknown";
  return entries.findLastIndex(({ type }) => type === "turnEnd") > start ? "ended" : "open";
}

/** The turn that an earlier window has sent and has not seen the end of. */
export function turnToRejoin(relay: Relay, thread: Thread, owner: TurnOwner): Turn | undefined {
  const known = relay.earlier?.carried.turn;
  if (!known || standingOfTurn(relay, thread) !== "open") return undefined;
  const [first, ...rest] = thread.entries.slice(startOfTurn(relay, thread.entries));
  // A feature that waited for it has gone with that window.
  const turn = new Turn(promptOf(first as MessageEntry), false, owner);
  const lastOfAgent = rest.findLastIndex((entry) => !isPrompt(entry) && entry.type !== "notice");
  turn.takeOver(
    rest.flatMap((entry, at) => (isPrompt(entry) ? { prompt: promptOf(entry), isHeard: at < lastOfAgent } : [])),
  );
  turn.by = known.by;
  turn.isFirst = known.isFirst;
  return turn;
}

/** Call it before an event of ours about a call is recorded. */
export function noteOwnCall(session: Carrier, id: string): void {
  if (!findTool(session.thread, id)) session.carried.set("ownCalls", [...unfinishedOwnCalls(session), id]);
}

export function unfinishedOwnCalls({ thread, carried }: Carrier): string[] {
  return (carried.get("ownCalls") ?? []).filter((id) => !isFinished(findTool(thread, id)?.status ?? "cancelled"));
}

/** Our own calls, such as a task's, have ended with the earlier window. */
export function afterWindow(session: Carrier): ThreadEvent[] {
  return unfinishedOwnCalls(session).map((id) => ({ type: "tool", id, status: "cancelled" }));
}

function startOfTurn({ earlier }: Left, entries: Thread["entries"]): number {
  const id = earlier?.carried.turn?.id;
  return id === undefined ? -1 : entries.findLastIndex((entry) => isPrompt(entry) && entry.turnId === id);
}

function promptOf({ id = "", purpose, content, comments }: MessageEntry): Prompt {
  return { id, purpose: purpose ?? "person", content, ...(comments && { comments }) };
}
