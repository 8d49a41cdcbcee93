import * as z from "zod/mini";

/** The record of a work's changes only grows. All that review shows or does is derived from these events. */
export const RECORD_FORMAT = 4;

export const KINDS = ["absent", "file", "executable", "link", "uncopied"] as const;

/** What is at a path. `id` names a copy of its bytes. For an uncopied file it is a stamp, or empty if nothing is known. */
export const version = z.object({ kind: z.enum(KINDS), id: z.string() });

/**
 * Only evidence names an author: the `agent` by a call's diff or its write through us, the `person` by a document's own
 * edits, an `other` session by the same. A change with a `turn` is this session's to review.
 */
const author = z.object({
  by: z.enum(["agent", "person", "other", "unknown"]),
  turn: z.optional(z.string()),
  /** Another session that was working in the folder at the time. */
  perhaps: z.optional(z.string()),
});

export const checkpoint = z.object({
  folder: z.string(),
  commit: z.string().check(z.regex(/^[0-9a-f]+$/)),
  leftOut: z.array(z.string()),
  /** The id of a copy that has `leftOut`, with NULs between its names. The list here is then empty. */
  leftOutCopy: z.optional(z.string()),
  stamps: z.array(z.tuple([z.string(), z.string()])),
});

/** Lines `start` up to `end`, from 0, of the text whose SHA-256 is `of`, with the lines that were removed among them. */
const lineRange = z.object({ of: z.string(), start: z.number(), end: z.number() });

/** The permission bits of a file, and those of the folders above it, the nearest first. */
const permissions = z.object({ file: z.optional(z.number()), folders: z.optional(z.array(z.number())) });

/**
 * An undo takes back whole `turns`, kept or not, or else what is unreviewed. With `known`, it leaves the changes that
 * have no known author. Only format 2 stored a `hunk`, by its id. A write now names its `lines`.
 */
const scope = z.object({
  turns: z.optional(z.array(z.string())),
  hunk: z.optional(z.string()),
  known: z.optional(z.boolean()),
});

const write = z.object({
  path: z.string(),
  before: version,
  after: version,
  /** The hunk that is undone, in `before`. */
  lines: z.optional(lineRange),
  permissions: z.optional(z.object({ before: permissions, after: permissions })),
  /** The person chose to overwrite later edits. */
  force: z.optional(z.boolean()),
  /** Copies of the unsaved text that this overwrote, as a redo is to put it back, and of what it became. */
  unsaved: z.optional(z.object({ before: z.string(), after: z.string() })),
});

const event = <Type extends string, Shape extends z.core.$ZodLooseShape>(type: Type, shape: Shape) =>
  z.object({ type: z.literal(type), ...shape });

export const recordEvent = z.discriminatedUnion("type", [
  event("turn", {
    id: z.string(),
    title: z.string(),
    at: z.number(),
    checkpoints: z.array(checkpoint),
    branches: z.array(z.string()),
    /** The session whose turn it is, and the name of its agent. */
    by: z.optional(z.object({ session: z.string(), agent: z.string() })),
    /** This is no prompt's turn: the session's work was brought into that folder. */
    broughtTo: z.optional(z.string()),
  }),
  /**
   * `missed` says why some of the turn's changes may not be on record. With no turn open, this says only that the time
   * between turns is on record up to these checkpoints.
   */
  event("end", {
    checkpoints: z.array(checkpoint),
    cautions: z.array(z.string()),
    missed: z.optional(z.string()),
    /** The permission bits that the turn left, where they differ from those that it found. Null means no file. */
    modes: z.optional(z.record(z.string(), z.nullable(z.number()))),
  }),
  /** If the file was last seen as something else than `before`, someone changed it outside any turn. */
  event("change", {
    path: z.string(),
    before: version,
    after: version,
    author,
    /** What the permissions were when the author's turn began. */
    permissions: z.optional(permissions),
  }),
  event("move", { from: z.string(), to: z.string() }),
  /**
   * Keeps whole files, or as much as the version `upTo` holds. The keep of one hunk also names its `lines`. Only format 2
   * stored a `hunk`, by its id, so a change to the diff or the weave must leave those ids as they are.
   */
  event("keep", {
    paths: z.array(z.string()),
    hunk: z.optional(z.string()),
    upTo: z.optional(version),
    lines: z.optional(lineRange),
  }),
  /** The turn put these files back to a commit, over uncommitted work. No paths mean that the person wants none back. */
  event("wiped", { turn: z.string(), paths: z.array(z.string()) }),
  /** A repository has another commit checked out, in which the files on record that it changed are these. */
  event("head", { repository: z.string(), commit: z.string(), files: z.record(z.string(), version) }),
  /** An undo and a redo are stored before they write, and count once `wrote` follows. An id can be used again to go on. */
  event("undo", {
    id: z.number(),
    label: z.string(),
    at: z.number(),
    since: z.number(),
    scope: z.optional(scope),
    turns: z.array(z.string()),
    writes: z.array(write),
  }),
  event("redo", { id: z.number(), writes: z.array(write) }),
  event("wrote", { unwritten: z.array(z.string()) }),
  /** For each file, the undos of which the agent has been told. */
  event("told", { agentSession: z.optional(z.string()), files: z.record(z.string(), z.string()) }),
]);

export type Version = z.infer<typeof version>;
export type Author = z.infer<typeof author>;
export type RecordedCheckpoint = z.infer<typeof checkpoint>;
export type LineRange = z.infer<typeof lineRange>;
export type Permissions = z.infer<typeof permissions>;
export type Scope = z.infer<typeof scope>;
export type Write = z.infer<typeof write>;
export type RecordEvent = z.infer<typeof recordEvent>;
export type EventOf<Type extends RecordEvent["type"]> = Extract<RecordEvent, { type: Type }>;

/** Whoever changed a file while no turn ran, unseen. Their lines are as safe as the person's. */
export const OUTSIDER: Author = { by: "unknown" };

export function sameVersion(a: Version, b: Version): boolean {
  return a.kind === b.kind && a.id === b.id;
}
