import type {
  AgentAccepts,
  AgentConnection,
  FileService,
  PermissionRequest,
  SessionSetup,
  TerminalService,
} from "../../core/agent.ts";
import type { Elicitation, ElicitationAnswer } from "../../core/elicitation/elicitation.ts";
import type { Masker } from "../../core/masker.ts";
import type { Control, ControlValue } from "../../core/thread/controls.ts";
import type { ProcessOptions, startProcess } from "../../platform/process.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import type { Relays } from "../relay/relays.ts";

/** How this window starts agents. */
export interface Launcher {
  clientVersion: string;
  masker: Masker;
  startTimeoutMs(): number;
  agentName(agentId: string): string;
  familyOf(agentId: string): string;
  /** Called for each start, so that it sees the current settings. */
  launch(agentId: string, cwd: string): Promise<AgentLaunch>;
  /** Tests give their own, to run an agent in memory. */
  startProcess?: typeof startProcess | undefined;
  /** Without them, every agent ends with its window. */
  relays?: Relays | undefined;
  choices: Choices;
}

/** Turns the start of a process into its start inside the sandbox. `launch` is given for the agent's own. */
export type Confine = (options: ProcessOptions, launch?: AgentLaunch) => Promise<ProcessOptions>;

/** What one session's agent needs from the features. The client advertises an optional one only if it is given. */
export interface SessionServices {
  /** No agent starts and no prompt is recorded until this has resolved. */
  loaded(): Promise<unknown>;
  /** Rejects, with the reason, if no agent may start now. */
  checkStart?: (() => Promise<void>) | undefined;
  /** Every process of the session passes through this. Only a confined session has it. */
  confine?: Confine | undefined;
  mcpServers(accepts: AgentAccepts): Promise<Pick<SessionSetup, "mcpServers" | "refusedMcpServers">>;
  /** Gives the agent's controls the names and descriptions that are true of this session. */
  worded?: ((controls: Control[]) => Control[]) | undefined;
  /** The values with which controls must begin, by their ids, whatever the person last chose. */
  neededValues?: ((connection: AgentConnection) => Promise<Record<string, string>>) | undefined;
  /** Resolves when the refused request is worth another try, and rejects if the person gives up. */
  signIn(request: SignInRequest): Promise<void>;
  requestPermission(request: PermissionRequest, signal: AbortSignal): Promise<string | undefined>;
  elicit?: ((request: Elicitation, signal: AbortSignal) => Promise<ElicitationAnswer>) | undefined;
  /** These two are called for each start. `withdrawn` gives the signal for a question that is asked now. */
  files?: ((withdrawn: () => AbortSignal) => FileService) | undefined;
  terminals?: ((withdrawn: () => AbortSignal) => OwnedTerminals) | undefined;
}

export interface OwnedTerminals extends TerminalService {
  /** Takes over the commands that an earlier window has started. */
  adopt(): void;
  /** Ends every command that still runs. */
  dispose(): Promise<void>;
}

/** A session that is open on a running agent. */
export interface LiveSession {
  connection: AgentConnection;
  sessionId: string;
}

export interface SignInRequest {
  reason: string;
  connection: AgentConnection;
  launch: AgentLaunch;
  /** Replaces the process with a new one that is initialized and has no session yet. */
  reconnect(): Promise<AgentConnection>;
  signal: AbortSignal;
}

/** The person's last choice for each control of an agent. */
export interface Choices {
  get(agentId: string): Record<string, ControlValue>;
  set(agentId: string, controlId: string, value: ControlValue): void;
}
