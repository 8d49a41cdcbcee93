import * as z from "zod/mini";

/** Without a path, these act on every file that is still to review. */
const target = { path: z.optional(z.string()) };

export const reviewIntents = [
  z.object({ type: z.literal("openChanges"), ...target }),
  z.object({ type: z.literal("keepChanges"), ...target }),
  z.object({ type: z.literal("undoChanges"), ...target }),
  z.object({ type: z.literal("restoreFiles"), turnId: z.string() }),
  z.object({ type: z.literal("redoChanges") }),
  z.object({ type: z.literal("skipCheckpoint") }),
] as const;

/** A file with changes that the person has neither kept nor undone. */
export interface ChangedFile {
  path: string;
  /** The path from the session's folder, with forward slashes. */
  label: string;
  status: "edited" | "created" | "deleted" | "renamed";
  /** Where a renamed file was. */
  from?: { path: string; label: string } | undefined;
  added: number;
  removed: number;
  /** Changed, but there is no copy to restore it from. */
  uncopied?: boolean | undefined;
}

export interface ReviewView {
  /** The first few hundred. The totals count all. */
  files: ChangedFile[];
  total: { files: number; added: number; removed: number };
  /** Names the undo that Redo would take back. */
  redo?: string | undefined;
  /** A prompt has been waiting for its checkpoint for a while. */
  waiting?: boolean | undefined;
  /** Why the latest turn shows only what its tool calls reported. */
  limitation?: string | undefined;
}

export interface ReviewSlices {
  review: ReviewView;
  /** The ids of the prompts from which on a turn changed files that can be restored. */
  restorable: string[];
}
