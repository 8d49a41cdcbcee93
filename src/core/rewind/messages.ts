import * as z from "zod/mini";

const entry = z.int();

export const rewindIntents = [
  z.object({ type: z.literal("rewind"), entry }),
  z.object({ type: z.literal("pickRewind"), entry }),
  /** `entry` is the rewind that left the attempt. */
  z.object({ type: z.literal("returnToAttempt"), entry }),
] as const;
