import * as z from "zod/mini";

export const editIntents = [
  /** `entry` is the tool call's index in the transcript, and `edit` an index in its `edits`. */
  z.object({ type: z.literal("openEdit"), entry: z.int(), edit: z.int() }),
] as const;

export type EditSlices = object;
