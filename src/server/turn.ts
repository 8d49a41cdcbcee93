import { setMaxListeners } from "node:events";
import { setImmediate } from "node:timers/promises";
import type { PromptResponse, SessionUpdate, Usage } from "@agentclientprotocol/sdk/unstable";
import type { AgentEvent, HistoryEvent, Part, StopReason, Turn } from "./agent.ts";
import { Recorder, withoutRefusedTurns } from "./recorder.ts";
import type { Session } from "./session.ts";
import { callTool } from "./tool-call.ts";
import { toUpdates } from "./updates.ts";
import { untilAborted } from "./waiting.ts";

/** An agent that never waits would starve stdin, and with it `session/cancel`, so pause this often. */
const EVENTS_BETWEEN_PAUSES = 100;

const STOP_REASONS: readonly StopReason[] = ["max_tokens", "max_turn_requests", "refusal"];

function addTokens(sum: Usage | undefined, tokens: Extract<AgentEvent, { type: "tokens" }>): Usage {
  const { input, output, thought, cached } = tokens;
  const inputTokens = (sum?.inputTokens ?? 0) + input;
  const outputTokens = (sum?.outputTokens ?? 0) + output;
  return {
    ...sum,
    inputTokens,
    outputTokens,
    totalTokens: inputTokens + outputTokens,
    ...(thought !== undefined && { thoughtTokens: (sum?.thoughtTokens ?? 0) + thought }),
    ...(cached !== undefined && { cachedReadTokens: (sum?.cachedReadTokens ?? 0) + cached }),
  };
}

async function sendUsage(session: Session, usage: Extract<AgentEvent, { type: "usage" }>): Promise<void> {
  const { used, size, costUsd: spent } = usage;
  // The protocol's cost is the total for the session.
  const record =
    spent === undefined ? undefined : await session.save(({ costUsd = 0 }) => ({ costUsd: costUsd + spent }));
  const cost = record?.costUsd === undefined ? {} : { cost: { amount: record.costUsd, currency: "USD" } };
  await session.send({ sessionUpdate: "usage_update", used, size, ...cost });
}

/** Stops waiting at an abort, even for an agent that ignores the signal. */
async function* eventsOf(events: AsyncIterable<AgentEvent>, signal: AbortSignal): AsyncIterable<AgentEvent> {
  const iterator = events[Symbol.asyncIterator]();
  try {
    for (let count = 1; !signal.aborted; count++) {
      const next = await untilAborted(iterator.next(), signal);
      if (next.done) return;
      yield next.value;
      if (count % EVENTS_BETWEEN_PAUSES === 0) await setImmediate();
    }
  } finally {
    iterator.return?.().catch((error) => console.error("The agent failed while it was stopping:", error));
  }
}

/** Runs the agent on one prompt. When this settles, the turn is stored and nothing more of it is sent. */
export async function runTurn(session: Session, prompt: Part[], cancelled: AbortSignal): Promise<PromptResponse> {
  const { agent, store, clientCapabilities } = session.shared;
  await session.save(() => ({ updatedAt: new Date().toISOString() }));
  const sender = await session.beginTurn(prompt);
  const recorder = new Recorder(await store.beginTurn(session.id));
  const over = new AbortController();
  const signal = AbortSignal.any([cancelled, over.signal]);
  setMaxListeners(0, signal);
  const calls: Promise<unknown>[] = [];
  let usage: Usage | undefined;
  let stopReason: StopReason | undefined;

  async function emit(event: HistoryEvent): Promise<void> {
    const updates = toUpdates(event);
    await Promise.all([recorder.add(event), sender.send(updates)]);
  }

  async function handle(event: AgentEvent): Promise<void> {
    switch (event.type) {
      case "thought":
      case "plan":
        return emit(structuredClone(event));
      case "title":
        return session.suggestTitle(event.title);
      case "usage":
        return sendUsage(session, event);
      case "tokens":
        usage = addTokens(usage, event);
        return;
      case "stop":
        if (!STOP_REASONS.includes(event.reason))
          throw new Error(`A stop's reason is one of ${STOP_REASONS.join(", ")}.`);
        stopReason = event.reason;
        return stopReason === "refusal" ? emit({ type: "refusal" }) : undefined;
      case "update":
        return sender.send([event.update as SessionUpdate]);
      default:
        return emit({ type: "agent", parts: [event] });
    }
  }

  const turn: Turn = {
    get session() {
      return session.state;
    },
    get tools() {
      return session.allowedTools.map(({ name, description, kind, inputSchema }) => ({
        name,
        description,
        kind,
        inputSchema,
      }));
    },
    prompt,
    history: withoutRefusedTurns(session.history),
    clientCapabilities,
    signal,
    async callTool(name, input) {
      if (signal.aborted) return { failed: true, parts: [{ type: "text", text: "The turn is over." }] };
      const call = callTool(name, input, { session, signal, emit });
      calls.push(call);
      return call;
    },
  };

  try {
    await recorder.add({ type: "user", parts: prompt });
    await untilAborted(session.toolsReady, signal);
    for await (const event of eventsOf(agent.run(turn), signal)) {
      await handle(event);
      if (stopReason) break;
    }
  } catch (error) {
    if (!cancelled.aborted) throw error;
  } finally {
    over.abort();
    await Promise.allSettled(calls);
    await recorder.end();
    for (const event of recorder.events) session.history.push(event);
    await sender.end();
  }
  return { stopReason: cancelled.aborted ? "cancelled" : (stopReason ?? "end_turn"), ...(usage && { usage }) };
}
