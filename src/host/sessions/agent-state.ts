import type { Failure, SessionState } from "../../core/status/messages.ts";
import type { Control } from "../../core/thread/controls.ts";
import type { Relay } from "../relay/relay.ts";
import type { RunningAgent } from "./agent-process.ts";
import type { Opening } from "./opening.ts";
import type { OwnWorkState } from "./own-work.ts";
import type { LiveSession, OwnedTerminals } from "./services.ts";
import type { TurnState } from "./turn.ts";

export type AgentState =
  | { is: "stopped" | "stopping" }
  | { is: "failed"; failure: Failure }
  | { is: "starting"; run: Run }
  | { is: "signingIn"; run: Run; agent: RunningAgent; live: LiveSession | undefined }
  | { is: "opening"; run: Run; agent: RunningAgent; opening: Opening }
  | { is: "ready"; run: Run; agent: RunningAgent; live: LiveSession };

/** What lasts from a start until the next stop or failure. A sign-in can replace the process meanwhile. */
export interface Run {
  lifetime: AbortController;
  opened: Promise<LiveSession>;
  terminals: OwnedTerminals | undefined;
  process?: Promise<RunningAgent>;
  relay?: Relay | undefined;
  /** The request of the prompt that the agent is working on. */
  prompt?: Promise<unknown> | undefined;
  /** The session's controls, until the agent has been given them. */
  controls?: Control[] | undefined;
}

/** The states of the agent and of its turn or its own work, as one word for the person. */
export function stateOf(agent: AgentState, work: TurnState | OwnWorkState | undefined): SessionState {
  if (work?.is === "stopping") return "stopping";
  if (agent.is === "failed") return "failed";
  if ("run" in agent && agent.is !== "ready") return "starting";
  if (work) return "working";
  return agent.is === "ready" ? "idle" : "stopped";
}
