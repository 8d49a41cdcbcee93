import * as z from "zod/mini";
import type { AuthMethod } from "../agent.ts";

export const signInIntents = [
  z.object({ type: z.literal("signIn"), methodId: z.string() }),
  /** The person has signed in some other way, or has finished in the terminal. */
  z.object({ type: z.literal("signInDone") }),
  /** Ends the attempt that is running, or else gives up. */
  z.object({ type: z.literal("signInCancel") }),
] as const;

export interface SignInView {
  /** The agent's own words for why it refused. */
  reason: string;
  methods: Pick<AuthMethod, "id" | "name" | "description" | "type">[];
  attempt?: SignInAttempt | undefined;
  /** Why the last attempt failed. */
  problem?: string | undefined;
}

export interface SignInAttempt {
  waitingFor: AuthMethod["type"] | "restart";
  /** The end of what the agent has printed meanwhile, such as a code to type, and the addresses in it. */
  output?: string;
  urls?: string[];
}

export interface SignInSlices {
  signIn: SignInView;
}
