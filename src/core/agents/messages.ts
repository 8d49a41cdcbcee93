import * as z from "zod/mini";

/** The id of the agent that comes with the extension. */
export const REFERENCE_AGENT = "reference";

export const agentIntents = [
  z.object({ type: z.literal("addAgent") }),
  z.object({ type: z.literal("askAboutMcpServers") }),
  z.object({ type: z.literal("dismissMcpServers") }),
] as const;

export interface AgentSlices {
  /** The names of the workspace's MCP servers that the agent was not given, for want of the person's consent. */
  mcpNotAllowed: string[];
}
