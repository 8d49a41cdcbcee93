import * as z from "zod/mini";

export const worktreeIntents = [
  z.object({
    type: z.literal("worktree"),
    action: z.enum(["apply", "branch", "terminal", "window", "remove", "restore"]),
  }),
] as const;

export interface WorktreeSlices {
  /** Only for a session in a worktree. It does not exist once it has been deleted, here or by hand. */
  worktree: { exists: boolean };
}
