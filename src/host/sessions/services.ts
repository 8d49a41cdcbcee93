import type {
  AgentAccepts,
  AgentConnection,
  FileService,
  McpServer,
  PermissionRequest,
  TerminalService,
} from "../../core/agent.ts";
import type { Elicitation, ElicitationAnswer } from "../../core/elicitation/elicitation.ts";
import type { Masker } from "../../core/masker.ts";
import type { ControlValue } from "../../core/thread/controls.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import type { Session } from "./session.ts";

/** What a session needs from the features around it. The client advertises an optional one only if it is given. */
export interface SessionServices {
  clientVersion: string;
  masker: Masker;
  startTimeoutMs(): number;
  agentName(agentId: string): string;
  /** Called for each start, so that it sees the current settings. */
  launch(agentId: string, cwd: string): Promise<AgentLaunch>;
  mcpServers(session: Session, accepts: AgentAccepts): Promise<McpServer[]>;
  /** Resolves when the refused request is worth another try, and rejects if the person gives up. */
  signIn(session: Session, request: SignInRequest): Promise<void>;
  requestPermission(session: Session, request: PermissionRequest, signal: AbortSignal): Promise<string | undefined>;
  elicit?: ((session: Session, request: Elicitation, signal: AbortSignal) => Promise<ElicitationAnswer>) | undefined;
  /** These two are called for each process. `withdrawn` gives the signal for a question that is asked now. */
  files?: ((session: Session, withdrawn: () => AbortSignal) => FileService) | undefined;
  terminals?: ((session: Session, withdrawn: () => AbortSignal) => OwnedTerminals) | undefined;
  choices: Choices;
}

export interface OwnedTerminals extends TerminalService {
  /** Ends every command that still runs. */
  dispose(): Promise<void>;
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
