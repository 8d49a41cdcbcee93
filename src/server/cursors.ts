import { createHash } from "node:crypto";
import type { CursorAnchor, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import type { HistoryEvent } from "./agent.ts";
import { textOf } from "./content.ts";
import { invalidParams } from "./errors.ts";

const MESSAGE_ANCHORS = {
  user_message_chunk: "user_message",
  agent_message_chunk: "agent_message",
  agent_thought_chunk: "agent_thought",
} as const;

type Chunk = Extract<SessionUpdate, { sessionUpdate: keyof typeof MESSAGE_ANCHORS }>;

const isChunk = (update: SessionUpdate): update is Chunk => update.sessionUpdate in MESSAGE_ANCHORS;

/**
 * The turns of a history, each with the id of the cursor at its end. An id is derived, so that any store has cursors.
 * It comes from the prompt and not from the turn's number, which shifts when two processes add to one session.
 */
export function turnsOf(sessionId: string, history: readonly HistoryEvent[]) {
  const turns: { cursorId: string; events: HistoryEvent[] }[] = [];
  const repeats = new Map<string, number>();
  for (const event of history) {
    if (event.type === "user" || turns.length === 0) {
      const prompt = event.type === "user" ? textOf(event.parts) : "";
      const repeat = (repeats.get(prompt) ?? 0) + 1;
      repeats.set(prompt, repeat);
      const hash = createHash("sha256").update(`${sessionId} ${repeat} ${prompt}`);
      turns.push({ cursorId: hash.digest("hex").slice(0, 24), events: [] });
    }
    turns.at(-1)?.events.push(event);
  }
  return turns;
}

export function historyBefore(cursorId: string, sessionId: string, history: readonly HistoryEvent[]): HistoryEvent[] {
  const turns = turnsOf(sessionId, history);
  const last = turns.findIndex((turn) => turn.cursorId === cursorId);
  if (last < 0) throw invalidParams("This session has no such cursor. Use one that it announced in a cursor_update.");
  return turns.slice(0, last + 1).flatMap(({ events }) => events);
}

/** Follows the updates of one turn, to anchor the cursor at its end. An anchor to a message needs the message's id. */
export class TurnCursor {
  #anchor: CursorAnchor | undefined;
  /** The message that further chunks of the same kind belong to. */
  #open: { kind: Chunk["sessionUpdate"]; messageId: string } | undefined;
  /** By kind, so that the ids are the same in a replay, which also has the prompt. */
  readonly #messages = { user_message_chunk: 0, agent_message_chunk: 0, agent_thought_chunk: 0 };

  constructor(private readonly cursorId: string) {}

  /** The update as it is to be sent. */
  follow(update: SessionUpdate): SessionUpdate {
    if (!isChunk(update)) {
      if (update.sessionUpdate !== "tool_call_update") this.#open = undefined;
      if (update.sessionUpdate === "tool_call")
        this.#anchor = { type: "tool_call", toolCallId: update.toolCallId, position: "after" };
      return update;
    }
    const kind = update.sessionUpdate;
    if (this.#open?.kind !== kind)
      this.#open = { kind, messageId: `${this.cursorId}-${MESSAGE_ANCHORS[kind]}-${++this.#messages[kind]}` };
    const messageId = update.messageId ?? this.#open.messageId;
    this.#anchor = { type: MESSAGE_ANCHORS[kind], messageId, position: "after" };
    return { ...update, messageId };
  }

  /** Nothing, if the client has been sent nothing that a cursor could be anchored to. */
  announcement(): SessionUpdate[] {
    const { cursorId } = this;
    const anchor = this.#anchor;
    return anchor ? [{ sessionUpdate: "cursor_update", cursorId, anchor, capabilities: { fork: {} } }] : [];
  }
}
