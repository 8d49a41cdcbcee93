import { randomUUID } from "node:crypto";
import type { PermissionOption } from "@agentclientprotocol/sdk/unstable";
import type { HistoryEvent, Tool, ToolContext, ToolPreview, ToolResult } from "./agent.ts";
import { messageOf } from "./errors.ts";
import type { Session } from "./session.ts";
import { type ToolCallEvent, toolContent, toToolCall } from "./updates.ts";
import { untilAborted } from "./waiting.ts";

/** How long a cancelled tool has to clean up before the turn ends without it. */
const GRACE_MS = 3000;

export interface CallScope {
  session: Session;
  signal: AbortSignal;
  /** Stores the event and sends its updates. */
  emit(event: HistoryEvent): Promise<void>;
}

const failure = (text: string): ToolResult => ({ failed: true, parts: [{ type: "text", text }] });

const optionsFor = (name: string): PermissionOption[] => [
  { optionId: "allow_once", kind: "allow_once", name: "Allow" },
  { optionId: "allow_always", kind: "allow_always", name: `Allow every ${name} in this session` },
  { optionId: "reject_once", kind: "reject_once", name: "Reject" },
];

async function approved(call: ToolCallEvent, { session, signal }: CallScope): Promise<boolean> {
  if (session.alwaysAllowed.has(call.name)) return true;
  const { outcome } = await session.shared.client.request(
    "session/request_permission",
    { sessionId: session.id, toolCall: toToolCall(call), options: optionsFor(call.name) },
    { cancellationSignal: signal, stopWaitingOnCancel: true },
  );
  const chosen = outcome?.outcome === "selected" ? outcome.optionId : undefined;
  if (chosen === "allow_always") session.alwaysAllowed.add(call.name);
  return chosen === "allow_once" || chosen === "allow_always";
}

function allowedTool(name: string, session: Session): Tool {
  const tool = session.findTool(name);
  if (!tool) throw new Error(`There is no tool named "${name}".`);
  if (!session.allowedTools.includes(tool)) {
    throw new Error(`Mode "${session.state.mode}" does not allow "${name}". Switch the mode to use it.`);
  }
  return tool;
}

/** The input with which the server's owner lets the call go on. It is what the client is shown, and what runs. */
async function admitted({ name, kind }: Tool, input: unknown, { session, signal }: CallScope): Promise<unknown> {
  const asked = session.shared.beforeToolCall?.({ name, kind, input }, { session: session.state, signal });
  const verdict = await untilAborted(asked, signal);
  if (verdict === undefined) return input;
  // A hook that answers `false` means to refuse.
  if (typeof verdict !== "object" || verdict === null || !("refuse" in verdict || "input" in verdict)) {
    throw new Error("beforeToolCall must return nothing, { input } or { refuse }, so this did not run.");
  }
  if ("refuse" in verdict) throw new Error(`The server refused this call: ${verdict.refuse}`);
  return verdict.input;
}

/** A result that cannot be sent would leave its call open for good. */
function sendable(result: ToolResult): ToolResult {
  try {
    toolContent(result.parts, result.diffs);
    return result;
  } catch (error) {
    throw new Error(`The tool must return { parts: [...] }. ${messageOf(error)}`);
  }
}

/** Takes one call from its announcement to its result. It rejects only if the store fails. */
export async function callTool(name: string, wanted: unknown, scope: CallScope): Promise<ToolResult> {
  const { session, signal, emit } = scope;
  const id = `call_${randomUUID().replaceAll("-", "")}`;
  const update = { sessionUpdate: "tool_call_update", toolCallId: id } as const;
  let running = false;
  const context: ToolContext = {
    session: session.state,
    signal,
    progress(text) {
      if (running) void session.send({ ...update, content: toolContent([{ type: "text", text }]) });
    },
  };
  const failureOf = (error: unknown): ToolResult => failure(signal.aborted ? "Cancelled." : messageOf(error));

  let input = wanted;
  let preview: ToolPreview = { title: name };
  let result: ToolResult | undefined;
  try {
    const tool = allowedTool(name, session);
    input = await admitted(tool, wanted, scope);
    preview = (await untilAborted(tool.preview?.(input, context), signal)) ?? preview;
  } catch (error) {
    result = failureOf(error);
  }
  const kind = session.findTool(name)?.kind ?? "other";
  const call: ToolCallEvent = { ...preview, type: "tool_call", id, name, kind, input };
  await emit(call);

  async function run(): Promise<ToolResult> {
    signal.throwIfAborted();
    if (allowedTool(name, session).needsApproval && !(await approved(call, scope))) {
      throw new Error("Permission was not given, so this did not run.");
    }
    await session.send({ ...update, status: "in_progress" });
    // The turn may have been cancelled, or the mode changed, while the person was deciding.
    signal.throwIfAborted();
    running = true;
    return sendable(await untilAborted(allowedTool(name, session).run(input, context), signal, GRACE_MS));
  }
  result ??= await run().catch(failureOf);
  running = false;
  await emit({ ...result, type: "tool_result", id });
  return result;
}
