import * as z from "zod/mini";

export const historyIntents = [
  z.object({ type: z.literal("showHandOver") }),
  z.object({ type: z.literal("dropHandOver") }),
] as const;

export interface HistorySlices {
  /** The conversation so far will go to the agent with the next prompt. */
  handOver: { characters: number; trimmed: boolean };
  /** Only the end of the transcript is there yet. */
  loadingHistory: boolean;
}
