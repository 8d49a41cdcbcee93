import type { Content } from "./content.ts";
import type { Elicitation, ElicitationAnswer } from "./elicitation/elicitation.ts";
import type { Keeping } from "./permissions/grant.ts";
import type { ControlValue } from "./thread/controls.ts";
import type { ExitStatus, TurnEndEntry } from "./thread/entries.ts";
import type { ThreadEvent } from "./thread/events.ts";

/**
 * An initialized agent, whatever protocol version it speaks. An optional method exists only if the agent advertises it.
 * A request that the agent refuses rejects with an `AgentError`. A session's controls arrive as events, before the
 * request that opened or changed them resolves.
 */
export interface AgentConnection {
  readonly info: AgentInfo;
  /** Settles when the stream ends, with the reason if it was a fault. Pending requests reject. */
  readonly closed: Promise<Error | undefined>;
  /** Resolves to the agent's id for the session. */
  newSession(setup: SessionSetup): Promise<string>;
  /** Replays nothing. */
  resume?: ((sessionId: string, setup: SessionSetup) => Promise<void>) | undefined;
  /** Replays the conversation as events, all of them before it resolves. */
  load?: ((sessionId: string, setup: SessionSetup) => Promise<void>) | undefined;
  /** With `at`, the copy ends there, or the request is refused. */
  fork?: ((sessionId: string, setup: SessionSetup, at?: ForkPoint) => Promise<string>) | undefined;
  /** Reads every page. */
  list?: ((cwd?: string) => Promise<AgentSessionInfo[]>) | undefined;
  close?: ((sessionId: string) => Promise<void>) | undefined;
  delete?: ((sessionId: string) => Promise<void>) | undefined;
  setTitle?: ((sessionId: string, title: string) => Promise<void>) | undefined;
  /** Resolves when the turn has ended. The caller records the prompt and the end; neither comes as an event. */
  prompt(sessionId: string, content: Content[]): Promise<TurnEndEntry>;
  /** Adds to the running turn. Rejects, with nothing sent to the model, if the turn is `over` first. */
  steer?: ((sessionId: string, content: Content[], over: AbortSignal) => Promise<ReachedModel | undefined>) | undefined;
  /** Also withdraws the permission requests and questions of the turn. */
  cancel(sessionId: string): void;
  /** Stops one tool call or subagent that is marked `stoppable`, and lets the turn go on. */
  stopWork(entry: { type: "tool" | "subagent"; id: string }): Promise<void>;
  setControl(sessionId: string, id: string, value: ControlValue): Promise<void>;
  /** Has the agent trust a hook that it was started with, and resolves to whether it will run that as given. */
  trustHook?: ((cwd: string, hook: { command: string; timeout: number }) => Promise<boolean>) | undefined;
  /** Only of an agent that works toward a goal in turns of its own. It takes its controls as a prompt's turn begins. */
  goals?: { whenTurnBegins(): Promise<void> } | undefined;
  authenticate(methodId: string, signal: AbortSignal): Promise<void>;
  logout?: (() => Promise<void>) | undefined;
  dispose(): void;
}

/** Whether the model has a steering prompt by now. Undefined if the agent gives no sign. */
export type ReachedModel = () => boolean | undefined;

/** A cursor that the agent announced, or else the end of one of its messages. */
export type ForkPoint = { cursorId: string } | { messageId: string };

export interface AgentInfo {
  name?: string | undefined;
  version?: string | undefined;
  protocol: ProtocolVersion;
  accepts: AgentAccepts;
  authMethods: AuthMethod[];
}

export type ProtocolVersion = 1 | 2;

export interface AgentAccepts {
  image: boolean;
  audio: boolean;
  embeddedContext: boolean;
  /** The only MIME types of embedded binary resources that it reads. Without the list, it reads any. */
  binaryTypes?: readonly string[] | undefined;
  /** Whether an image, a recording or a PDF reaches the model depends on the model, and the agent does not say. */
  mediaDependsOnModel?: boolean | undefined;
  mcpHttp: boolean;
  mcpSse: boolean;
  additionalDirectories: boolean;
}

export type AuthMethod = { id: string; name: string; description?: string | undefined } & (
  | { type: "agent" }
  /** Without `command`, the arguments are added to the agent's own command line, less those in `omitArgs`. */
  | { type: "terminal"; command?: string | undefined; args: string[]; omitArgs?: string[]; env: Record<string, string> }
  /** The agent is started again with these environment variables. Some then still need `authenticate`. */
  | { type: "key"; variables: string[] }
);

/** The rules of a workspace's settings that hold an agent back, in that agent's own spelling. */
export interface Restrictions {
  deny: string[];
  ask: string[];
}

export interface SessionSetup {
  cwd: string;
  /** Left out of the request where the agent does not accept them. */
  additionalDirectories: string[];
  mcpServers: McpServer[];
  /** The workspace's servers that the person has not allowed. Some agents find those by themselves. */
  refusedMcpServers?: string[];
  /** The person has refused what the workspace's files for this agent would have it run. */
  ignoresWorkspace?: { restrictions: Restrictions | undefined } | undefined;
  /** It is only to read, so not even the person's own settings for it may spare it a question. */
  onlyReads?: boolean | undefined;
  /** It runs in our sandbox. Nothing may spare it a question there either, and a sandbox of its own cannot start. */
  isConfined?: boolean | undefined;
}

export type McpServer =
  | { type: "stdio"; name: string; command: string; args: string[]; env: Record<string, string> }
  | { type: "http" | "sse"; name: string; url: string; headers: Record<string, string> };

export interface AgentSessionInfo {
  sessionId: string;
  cwd: string;
  title?: string | undefined;
  /** In milliseconds since 1970. */
  updatedAt?: number | undefined;
}

/** What an agent may ask of us. Each `signal` aborts when the agent withdraws its request or the connection ends. */
export interface ClientServices {
  /** Called synchronously, in the order of the stream. */
  onEvent(event: ThreadEvent): void;
  /** Resolves to an option's id, or to undefined for `cancelled`. */
  requestPermission(request: PermissionRequest, signal: AbortSignal): Promise<string | undefined>;
  /** Each of these is advertised only if it is given. */
  elicit?: ((request: Elicitation, signal: AbortSignal) => Promise<ElicitationAnswer>) | undefined;
  files?: FileService | undefined;
  terminals?: TerminalService | undefined;
}

/** The details that came with the request have already been delivered as a `tool` event with this id. */
export interface PermissionRequest {
  toolCallId: string;
  options: PermissionOption[];
  /** Why the agent asks, in its own words. */
  reason?: string | undefined;
  /** The title of the subagent that asks. */
  subagent?: string | undefined;
  /** Set where the agent says that this is a call of an MCP tool. `inInput`: the call's input has these two fields. */
  mcpTool?: { server: string; tool: string } | "inInput" | undefined;
}

export interface PermissionOption {
  id: string;
  name: string;
  /** `other` stands for a kind that we do not know, which may approve. */
  kind: "allow_once" | "allow_always" | "reject_once" | "reject_always" | "other";
  /** For the agents that we know: it ends its turn on this answer, and would lose what was added to that turn. */
  endsTurn?: boolean | undefined;
  /** For the "always" options of the agents that we know. */
  keeping?: Keeping | undefined;
}

export interface FileService {
  /** `line` counts from 1. Throws a `NotFoundError` for a missing file. */
  read(path: string, range: { line?: number | undefined; limit?: number | undefined }): Promise<string>;
  write(path: string, content: string): Promise<void>;
}

/** Each method throws a `NotFoundError` for an unknown id. */
export interface TerminalService {
  create(request: TerminalRequest): Promise<string>;
  output(id: string): { output: string; truncated: boolean; exit?: ExitStatus | undefined };
  waitForExit(id: string): Promise<ExitStatus>;
  kill(id: string): Promise<void>;
  release(id: string): Promise<void>;
}

export interface TerminalRequest {
  /** A shell command line when there are no `args`; otherwise a program. */
  command: string;
  args: string[];
  env: Record<string, string>;
  cwd?: string | undefined;
  outputByteLimit?: number | undefined;
}

/** One line to or from an agent. `noise` is what it wrote to stdout that was no message, or our note of a repair. */
export interface TraceLine {
  channel: "sent" | "received" | "stderr" | "noise";
  text: string;
  /** Whether it is a `session/update`, as nearly all traffic is. */
  isUpdate?: boolean;
  /** Set on a remark of ours, which the agent did not write. */
  note?: true | undefined;
}

/** The agent's output, as text, and its input. */
export interface AgentStreams {
  readable: AsyncIterable<string>;
  writable: WritableStream<Uint8Array>;
}
