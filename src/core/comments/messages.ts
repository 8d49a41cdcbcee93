import * as z from "zod/mini";

export const commentIntents = [
  z.object({ type: z.literal("pickComments") }),
  /** Leaves the pending comments out of the next prompt. */
  z.object({ type: z.literal("holdComments") }),
  /** The editor's selection goes with the prompt that is about to be sent, or is left out. */
  z.object({ type: z.literal("useSelection"), attach: z.boolean() }),
] as const;

export interface CommentSlices {
  comments: { pending: number; held: number };
  /** The lines that are selected in the editor, while they would go with a prompt. */
  selection: { label: string; detail: string };
}
