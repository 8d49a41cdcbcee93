// The scripted agent of Run Self-Test. It answers any prompt with each kind of update that the client can take.
import type { ClientCapabilities, SessionUpdate } from "@agentclientprotocol/sdk/unstable";
import { type Agent, type Controls, serve, type Tool, type Turn } from "./index.ts";

const text = (text: string) => ({ type: "text" as const, text });
const choice = (id: string) => ({ id, name: id });

const controls: Controls = {
  modes: [choice("first"), choice("second")],
  options: [
    { ...choice("size"), type: "select", choices: [choice("small"), choice("large")], default: "small" },
    { ...choice("loud"), type: "toggle", default: false },
  ],
  commands: [{ name: "script", description: "Plays the script", hint: "ANYTHING" }],
};

const inspect: Tool = {
  name: "inspect",
  description: "Reports a result, a diff and a location, and changes nothing",
  kind: "fetch",
  inputSchema: { type: "object" },
  preview: () => ({ title: "Inspect" }),
  run: (_input, { session }) => ({
    parts: [text("A result")],
    diffs: [{ path: session.cwd, oldText: "before", newText: "after" }],
    locations: [{ path: session.cwd, line: 7 }],
  }),
};

/** The kinds that an agent may send only to a client that advertises them. */
function* optionalUpdates(turn: Turn): Iterable<SessionUpdate> {
  const { plan, session, subagents }: ClientCapabilities = turn.clientCapabilities;
  if (plan) {
    yield { sessionUpdate: "plan_update", plan: { type: "markdown", planId: "kept", content: "# A plan" } };
    yield { sessionUpdate: "plan_update", plan: { type: "markdown", planId: "dropped", content: "# Another" } };
    yield { sessionUpdate: "plan_removed", planId: "dropped" };
  }
  if (session?.notices) yield { sessionUpdate: "notice", severity: "warning", title: "A notice" };
  if (session?.promptSuggestions) {
    yield { sessionUpdate: "prompt_suggestions_update", suggestions: [{ prompt: [text("A suggestion")] }] };
  }
  if (session?.compaction) {
    yield { sessionUpdate: "compaction_update", compactionId: "c", status: "in_progress" };
    yield { sessionUpdate: "compaction_summary_chunk", compactionId: "c", content: text("A summary") };
    yield { sessionUpdate: "compaction_update", compactionId: "c", status: "completed" };
  }
  if (subagents) {
    const between = { senderSessionId: turn.session.id, recipientSessionId: "child" };
    yield { sessionUpdate: "subagent_update", sessionId: "child", title: "A subagent", state: { state: "running" } };
    yield { sessionUpdate: "session_message", messageId: "m", ...between, content: [text("A task")] };
    yield { sessionUpdate: "session_message_chunk", messageId: "m", content: text(", continued") };
    yield { sessionUpdate: "subagent_update", sessionId: "child", state: { state: "idle", stopReason: "end_turn" } };
  }
}

const agent: Agent = {
  accepts: { images: true, audio: true, resources: true },
  tools: [inspect],
  async *run(turn) {
    yield { type: "title", title: "A title" };
    for (const piece of ["A ", "thought"]) yield { type: "thought", text: piece };
    yield { type: "plan", entries: [{ content: "A step", status: "in_progress" }] };
    await turn.callTool("inspect", { depth: 1 });
    for (const piece of ["An ", "answer: é 😀"]) yield text(piece);
    yield* turn.prompt.filter((part) => part.type !== "text");
    for (const update of optionalUpdates(turn)) yield { type: "update", update };
    yield { type: "usage", used: 12, size: 100, costUsd: 0.5 };
    yield { type: "tokens", input: 8, output: 4 };
  },
};

await serve({ name: "acp-host-self-test", description: "Scripted agent", agent, controls }).closed;
