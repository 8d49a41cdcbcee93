import { Readable } from "node:stream";
import type { Place, Tape } from "../../acp/tape.ts";
import type { ClientServices } from "../../core/agent.ts";
import { AgentError } from "../../core/errors.ts";
import { endingOf } from "../../core/history/ending.ts";
import type { Masker } from "../../core/masker.ts";
import { endedWithAgent } from "../../core/running/wording.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { applyEvent } from "../../core/thread/reducer.ts";
import type { LastWords } from "../../platform/last-words-file.ts";
import { Elicitations } from "../elicitation/elicitations.ts";
import type { OpenedSession } from "../history/store.ts";
import { KeyedState } from "../sessions/keyed-state.ts";
import { standingOfTurn } from "../sessions/rejoining.ts";
import { type Carried, type ForDisk, forDiskSchema } from "./carried.ts";
import type { Marks } from "./marks.ts";

/** What a relay has left on disk, with what it takes to read the journal's marks. */
export interface LeftWords extends LastWords {
  id: string;
  marks: Marks;
}

/**
 * Adds to a session that is being opened, and whose thread is whole, what its agent said before its relay ended with no
 * window. The agent is gone, so nothing that it asked for is asked or done.
 */
export async function addLastWords(opened: OpenedSession, words: LeftWords, masker: Masker): Promise<OpenedSession> {
  const { writer, tail } = opened;
  const { thread } = tail;
  const carried = forDiskSchema.parse(words.values);
  const { place, held = [] } = words.marks.read(tail.mark) ?? {};
  const { Tape } = await import("../../acp/tape.ts");
  const tape = Tape.after({ id: words.id, write: () => {}, journaled: async () => {} }, words, place);
  const standing = standingOfTurn({ tape, earlier: { carried } }, thread);
  if (standing === "unknown") throw new Error("The journal does not have their turn.");
  for (const secret of carried.secrets ?? []) masker.remember(secret);

  const heard: [ThreadEvent, Place][] = held.map((event) => [event, tape.place]);
  const hear = (event: ThreadEvent): void => {
    // A window that was killed as it added them may have got to the turn's end.
    if (event.type !== "turnEnd" || standing === "open") heard.push([event, tape.place]);
  };
  await play(tape, words.output, carried, waitingClient(hear, carried, masker));
  // Any other command may have finished long before the agent was stopped.
  const servers = (carried.running?.found ?? []).filter(({ ports }) => ports.length > 0);
  if (servers.length > 0) hear(endedWithAgent(masker.json(servers)));
  for (const [event, at] of heard) {
    const before = thread.entries.length;
    applyEvent(thread, event);
    writer.record(event, thread.entries.length > before, (held) => words.marks.write(at, held));
  }

  const types = new Set(heard.map(([{ type }]) => type));
  const interrupted = tail.interrupted && !types.has("turnEnd");
  const hasWorked = types.has("chunk") || types.has("message") || types.has("tool");
  const changes = {
    ...(hasWorked && { agentSessionId: carried.agent.sessionId }),
    ...(!interrupted && { ending: endingOf(thread.entries) }),
  };
  writer.describe(changes);
  await writer.flush({ durable: true });
  // Without a mark, the chat does not say that anything is missing.
  return { ...opened, summary: { ...opened.summary, ...changes }, tail: { ...tail, interrupted, mark: undefined } };
}

/** Takes the output through the adapter, which gives the turn's end too if the agent got there. */
async function play(tape: Tape, output: string, { agent, turn }: ForDisk, client: ClientServices): Promise<void> {
  const { connect } = await import("../../acp/connect.ts");
  const connection = await connect({ readable: Readable.from([output]), writable: new WritableStream() }, client, {
    protocol: agent.protocol,
    clientVersion: "",
    trace: () => {},
    tape,
  });
  const end = tape.awaitsPrompt && (await connection.prompt(agent.sessionId, []).catch(endAfter));
  if (end) client.onEvent({ ...end, by: turn?.by, ...(turn?.isFirst && { cursor: undefined }) });
  tape.play();
  await connection.closed;
}

/** Any error but the agent's own says only that its output has ended. */
function endAfter(error: unknown): TurnEndEntry | undefined {
  if (!(error instanceof AgentError)) return undefined;
  const { message, usage, trouble } = error;
  const cutOff = { cause: trouble?.cause ?? "error", resetsAt: trouble?.resetsAt } as const;
  return { type: "turnEnd", reason: "error", error: message, usage, cutOff };
}

/** It answers nothing. A form is withdrawn as the output ends, which records it with what was entered in it. */
function waitingClient(onEvent: ClientServices["onEvent"], { forms }: ForDisk, masker: Masker): ClientServices {
  const wait = (): Promise<never> => new Promise(() => {});
  const output = () => ({ output: "", truncated: false });
  const terminals = { create: wait, output, waitForExit: wait, kill: wait, release: wait };
  const asker = {
    view: { set: () => {} },
    record: onEvent,
    askPerson: wait,
    carried: new KeyedState<Carried>({ forms }),
  };
  const elicit: ClientServices["elicit"] = (...asked) => new Elicitations(wait, masker).ask(asker, ...asked);
  return { onEvent, requestPermission: wait, elicit, files: { read: wait, write: wait }, terminals };
}
