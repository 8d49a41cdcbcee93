import type { TreeLimits } from "../../platform/git-scan.ts";

export const TREE_LIMITS: TreeLimits = { fileBytes: 16 * 2 ** 20, files: 200_000, totalBytes: 2 * 2 ** 30 };

/** Past this many changed files, a turn follows only those that its tool calls name. */
export const CHANGED_FILES_PER_TURN = 10_000;

/** What a turn holds in memory of the files that a call has named and its checkpoint leaves out. */
export const HELD_PER_TURN = { files: 2000, bytes: 64 * 2 ** 20 };

export const TURNS_KEPT = 200;
export const UNDOS_KEPT = 50;
