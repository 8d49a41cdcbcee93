import * as z from "zod/mini";

/** The id of the agent that comes with the extension. */
export const REFERENCE_AGENT = "reference";

export const agentIntents = [z.object({ type: z.literal("addAgent") })] as const;

export type AgentSlices = object;
