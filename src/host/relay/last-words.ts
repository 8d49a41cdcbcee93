import { Readable } from "node:stream";
import type { Place, Tape } from "../../acp/tape.ts";
import type { ClientServices } from "../../core/agent.ts";
import { AgentError } from "../../core/errors.ts";
import { endingOf } from "../../core/history/ending.ts";
import { Masker } from "../../core/masker.ts";
import { endedWithAgent } from "../../core/running/wording.ts";
import type { ToolEntry, TurnEndEntry } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { applyEvent } from "../../core/thread/reducer.ts";
import type { LastWords } from "../../platform/last-words-file.ts";
import { reportedDiffs } from "../edits/proposal.ts";
import { Elicitations } from "../elicitation/elicitations.ts";
import type { OpenedSession } from "../history/store.ts";
import { hasWritingCall } from "../review/gap.ts";
import type { LateCall } from "../review/late-calls.ts";
import { KeyedState } from "../sessions/keyed-state.ts";
import { standingOfTurn } from "../sessions/rejoining.ts";
import { answeredEnd, failedEnd } from "../sessions/turn-end.ts";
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
  const tape = await tapeOf(words, place);
  const standing = standingOfTurn({ tape, earlier: { carried } }, thread);
  if (standing === "unknown") throw new Error("The journal does not have their turn.");
  for (const secret of carried.secrets ?? []) masker.remember(secret);

  const heard: [ThreadEvent, Place][] = held.map((event) => [event, tape.place]);
  const hear = (event: ThreadEvent): void => {
    // A window that was killed as it added them may have got to the turn's end.
    if (event.type !== "turnEnd" || standing === "open") heard.push([event, tape.place]);
  };
  const unanswered = await play(tape, words, masker, hear);
  // Any other command may have finished long before the agent was stopped.
  const servers = (carried.running?.found ?? []).filter(({ ports }) => ports.length > 0);
  if (servers.length > 0) hear(endedWithAgent(masker.json(servers)));
  const known = thread.entries.length;
  const lateCalls = new Map<ToolEntry, LateCall>();
  for (const [event, at] of heard) {
    const before = thread.entries.length;
    const [index = -1] = applyEvent(thread, event);
    const entry = event.type === "tool" || event.type === "toolContent" ? thread.entries[index] : undefined;
    // The diffs are taken now, since the turn's end trims them.
    if (entry?.type === "tool" && entry.status === "completed") lateCalls.set(entry, reportedDiffs(entry));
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
  const summary = { ...opened.summary, ...changes };
  const mayHaveWritten = hasWritingCall(thread.entries.slice(known), unanswered);
  const lastWords = { calls: [...lateCalls.values()], mayHaveWritten };
  // Without a mark, the chat does not say that anything is missing.
  return { ...opened, summary, tail: { ...tail, interrupted, mark: undefined }, lastWords };
}

/** The end that the agent gave its turn or its own work in these words, if it got there. */
export async function endIn(words: LeftWords): Promise<TurnEndEntry | undefined> {
  let end: TurnEndEntry | undefined;
  await play(await tapeOf(words), words, new Masker(), (event) => {
    const isOn = event.type === "ownWork" ? event.isOn : event.type === "ownGoal" ? event.pursues : undefined;
    if (event.type === "turnEnd") end = event;
    else if (event.type === "cutOff" && event.endsOwnWork) end = { type: "turnEnd", reason: "error" };
    else if (isOn !== undefined) end = isOn ? undefined : (end ?? { type: "turnEnd", reason: "end_turn" });
  });
  return end;
}

async function tapeOf(words: LeftWords, journaled?: Place): Promise<Tape> {
  const { Tape } = await import("../../acp/tape.ts");
  return Tape.after({ id: words.id, write: () => {}, journaled: async () => {} }, words, journaled);
}

/**
 * Takes the output through the adapter, which gives the turn's end too if the agent got there. Returns the ids of the
 * calls that were still waiting for permission.
 */
async function play(tape: Tape, words: LastWords, masker: Masker, hear: ClientServices["onEvent"]): Promise<string[]> {
  const { agent, turn, forms } = forDiskSchema.parse(words.values);
  const { connect } = await import("../../acp/connect.ts");
  const streams = { readable: Readable.from([words.output]), writable: new WritableStream() };
  const options = { protocol: agent.protocol, clientVersion: "", trace: () => {}, tape };
  const unanswered: string[] = [];
  const connection = await connect(streams, waitingClient(hear, unanswered, forms, masker), options);
  const afterError = (error: unknown): TurnEndEntry | undefined => {
    // Any error but the agent's own says only that its output has ended.
    if (!(error instanceof AgentError)) return undefined;
    const cutOff = { cause: error.trouble?.cause ?? "error", resetsAt: error.trouble?.resetsAt } as const;
    return { ...failedEnd(error, false, masker), cutOff };
  };
  const end = tape.awaitsPrompt && (await connection.prompt(agent.sessionId, []).catch(afterError));
  if (end) hear({ ...answeredEnd(end, turn?.isFirst ?? false), by: turn?.by });
  tape.play();
  await connection.closed;
  return unanswered;
}

/** It answers nothing. A form is withdrawn as the output ends, which records it with what was entered in it. */
function waitingClient(
  onEvent: ClientServices["onEvent"],
  unanswered: string[],
  forms: ForDisk["forms"],
  masker: Masker,
): ClientServices {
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
  const requestPermission: ClientServices["requestPermission"] = ({ toolCallId }) => {
    unanswered.push(toolCallId);
    return wait();
  };
  return { onEvent, requestPermission, elicit, files: { read: wait, write: wait }, terminals };
}
