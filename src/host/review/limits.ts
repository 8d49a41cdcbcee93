import type { TreeLimits } from "../../platform/git-scan.ts";

export const TREE_LIMITS: TreeLimits = { fileBytes: 16 * 2 ** 20, files: 200_000, totalBytes: 2 * 2 ** 30 };

/** Past this many new files in a turn, those in the folders that have most of them are left out. */
export const NEW_FILES_PER_TURN = 10_000;

/** What a turn holds in memory of the files that a call has named and its checkpoint leaves out. */
export const UNCOVERED_PER_TURN = { files: 2000, bytes: 64 * 2 ** 20 };

/** How many lines of its files' histories a session holds in memory. */
export const WOVEN_LINES = 200_000;
/** How much it holds of the rest, as snapshots. What is past that is replayed when it is needed. */
export const SHELVED_CHARACTERS = 20_000_000;

/** A prompt waits until the permissions of this many files are read. The rest are read while the agent starts work. */
export const MODES_BEFORE_PROMPT = 5000;

/** A file's weave is stored after every so many `steps`, once replaying it would pass through so many `lines`. */
export const SNAPSHOT_SPACING = { steps: 8, lines: 10_000 };
export type SnapshotSpacing = typeof SNAPSHOT_SPACING;

/** With more deleted and new files than this, only those with the same bytes are listed as renamed. */
export const RENAMES_COMPARED = { files: 200, lines: 50_000 };
