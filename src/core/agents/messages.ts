export const agentIntents = [] as const;

export type AgentSlices = object;
