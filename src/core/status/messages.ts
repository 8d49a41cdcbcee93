import * as z from "zod/mini";

export const statusIntents = [
  z.object({ type: z.literal("stop") }),
  z.object({ type: z.literal("forceStop") }),
  z.object({ type: z.literal("restart") }),
  z.object({ type: z.literal("startFresh") }),
  z.object({ type: z.literal("cancelStart") }),
  z.object({ type: z.literal("showLog") }),
  z.object({ type: z.literal("remedy"), index: z.int() }),
] as const;

/** `stopped` has no process, and starts one when it is next needed. */
export type SessionState = "stopped" | "starting" | "idle" | "working" | "stopping" | "failed";

/** What an agent can wait for the person to give. */
export type Need = "permission" | "answer" | "signIn";

export interface Failure {
  /** `cannotContinue`: the agent has forgotten the session, or cannot resume or load any. */
  kind: "start" | "crash" | "cannotContinue";
  message: string;
  /** The end of the agent's stderr. */
  detail?: string | undefined;
  remedies: Remedy[];
}

/** A next step, shown as a button. The page sends back only its index. */
export interface Remedy {
  label: string;
  command: string;
  args?: unknown[] | undefined;
}

/** An error that knows what the person can do about it. */
export class RemediableError extends Error {
  readonly remedies: Remedy[];

  constructor(message: string, remedies: Remedy[]) {
    super(message);
    this.remedies = remedies;
  }
}

export interface StatusSlices {
  /** Changes only so that a patch is sent, and acknowledged. */
  ping: string;
  session: { id: string; agentId: string; agentName: string; cwd: string; title: string };
  status: {
    state: SessionState;
    failure?: Failure | undefined;
    /** A turn is under way, which it can be while the agent starts, or else the agent's own work. */
    busy: boolean;
    canSteer: boolean;
    /** It is busy, or speaks between turns. */
    canStop: boolean;
    /** The agent has ignored Stop for long enough to offer ending its process. */
    canForceStop: boolean;
  };
}
