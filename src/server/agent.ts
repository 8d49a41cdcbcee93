// The interface between the library and an agent. Nothing here names a wire type, so the published
// declarations stand alone.

export interface Annotations {
  audience?: ("user" | "assistant")[];
  priority?: number;
  lastModified?: string;
}

/** One piece of a prompt, an answer or a tool's result. */
export type Part = { annotations?: Annotations } & (
  | { type: "text"; text: string }
  | { type: "link"; uri: string; name: string; title?: string; description?: string; mimeType?: string; size?: number }
  | { type: "document"; uri: string; mimeType?: string; text: string }
  | { type: "blob"; uri: string; mimeType?: string; bytes: Uint8Array }
  | { type: "image"; mimeType: string; bytes: Uint8Array; uri?: string }
  | { type: "audio"; mimeType: string; bytes: Uint8Array }
);

export interface PlanEntry {
  content: string;
  status: "pending" | "in_progress" | "completed";
  priority?: "high" | "medium" | "low";
}

/** The model ran out of tokens, the agent reached its limit of model calls, or either refuses to go on. */
export type StopReason = "max_tokens" | "max_turn_requests" | "refusal";

export type AgentEvent =
  /** A piece of the answer. A text part is Markdown, and joins the text before it. */
  | Part
  | { type: "thought"; text: string }
  /** The whole plan, which replaces the one before. */
  | { type: "plan"; entries: PlanEntry[] }
  /** Ignored once the person has given the session a title. */
  | { type: "title"; title: string }
  /** How full the context is, and what was spent since the last such event. */
  | { type: "usage"; used: number; size: number; costUsd?: number }
  /** The tokens of one model call. Their sum over the turn goes in the prompt's response. */
  | { type: "tokens"; input: number; output: number; thought?: number; cached?: number }
  /** Ends the turn, for a reason other than that the agent is done. A refused turn is left out of `Turn.history`. */
  | { type: "stop"; reason: StopReason }
  /** Any other `session/update`, sent as it is and not stored. Check `Turn.clientCapabilities` first. */
  | { type: "update"; update: { sessionUpdate: string; [field: string]: unknown } };

export type ToolKind = "read" | "edit" | "delete" | "move" | "search" | "execute" | "think" | "fetch" | "other";

export interface Diff {
  path: string;
  /** Null for a new file. */
  oldText: string | null;
  newText: string;
}

export interface Location {
  path: string;
  line?: number;
}

/** What the person sees of a call before it runs. */
export interface ToolPreview {
  title: string;
  diffs?: Diff[];
  locations?: Location[];
}

export interface ToolResult<P = Part> {
  parts: P[];
  failed?: boolean;
  diffs?: Diff[];
  locations?: Location[];
}

export interface SessionState {
  readonly id: string;
  readonly cwd: string;
  readonly additionalDirectories: readonly string[];
  readonly title: string | undefined;
  readonly mode: string | undefined;
  readonly options: Readonly<Record<string, string | boolean>>;
}

export interface ToolContext {
  session: SessionState;
  signal: AbortSignal;
  /** Shows the output so far, in place of what was shown before. It is not stored. */
  progress(text: string): void;
}

export interface ToolDeclaration {
  name: string;
  description: string;
  kind: ToolKind;
  /** A JSON Schema for a model to read. The tool checks its own input. */
  inputSchema: Record<string, unknown>;
}

export interface Tool extends ToolDeclaration {
  needsApproval?: boolean;
  /** Must change nothing. If it throws, the call fails and nobody is asked. */
  preview?(input: unknown, context: ToolContext): ToolPreview | Promise<ToolPreview>;
  run(input: unknown, context: ToolContext): ToolResult | Promise<ToolResult>;
}

/** Nothing lets the call go on. `input` takes the place of the agent's, and `refuse` is the reason that it is told. */
export type ToolVerdict = undefined | { input: unknown } | { refuse: string };

/** Sees each call before the client does, MCP tools included. If it throws, the call is refused. */
export type BeforeToolCall = (
  call: { name: string; kind: ToolKind; input: unknown },
  context: Pick<ToolContext, "session" | "signal">,
) => ToolVerdict | Promise<ToolVerdict>;

/** What a session remembers. `P` is another type only inside a store. */
export type HistoryEvent<P = Part> =
  | { type: "user"; parts: P[] }
  | { type: "agent"; parts: P[] }
  | { type: "thought"; text: string }
  | { type: "plan"; entries: PlanEntry[] }
  | ({ type: "tool_call"; id: string; name: string; kind: ToolKind; input: unknown } & ToolPreview)
  | ({ type: "tool_result"; id: string } & ToolResult<P>)
  /** Ends a turn that was refused. Only a store sees it. */
  | { type: "refusal" };

export interface Turn {
  /** Always current: a mode set during the turn shows here at once. */
  readonly session: SessionState;
  readonly prompt: readonly Part[];
  /** The earlier turns that were not refused, without this prompt. */
  readonly history: readonly HistoryEvent[];
  /** The agent's own tools and the client's MCP tools, as far as the current mode allows them. */
  readonly tools: readonly ToolDeclaration[];
  /** As the client sent them in `initialize`. */
  readonly clientCapabilities: Readonly<Record<string, unknown>>;
  /** Aborted when the turn is cancelled or over. */
  readonly signal: AbortSignal;
  /** Reports the call, asks where the tool needs approval, and runs it. A refusal or a throw is a `failed` result. */
  callTool(name: string, input: unknown): Promise<ToolResult>;
}

export interface Agent {
  /** What a prompt may hold besides text and links. `resources` are documents and blobs. */
  accepts?: { images?: boolean; audio?: boolean; resources?: boolean };
  tools?: readonly Tool[];
  run(turn: Turn): AsyncIterable<AgentEvent>;
}

export interface Choice {
  id: string;
  name: string;
  description?: string;
}

export interface Mode extends Choice {
  /** The kinds of tool that this mode allows; all, if left out. MCP tools are of kind `other`. */
  toolKinds?: readonly ToolKind[];
}

export type Option = Choice & { category?: string } & (
    | { type: "select"; choices: readonly Choice[]; default: string }
    | { type: "toggle"; default: boolean }
  );

export interface Command {
  /** Without the slash. */
  name: string;
  description: string;
  hint?: string;
}

export interface Controls {
  /** The first is the default. */
  modes?: readonly Mode[];
  options?: readonly Option[];
  commands?: readonly Command[];
}
