import { readFile, rename } from "node:fs/promises";
import * as z from "zod/mini";
import { isMissing } from "../../platform/real-path.ts";
import { KINDS } from "./file-state.ts";

const FORMAT = 1;

const byPath = <T extends z.ZodMiniType>(value: T) => z.record(z.string(), value);
const version = z.object({ kind: z.enum(KINDS), id: z.string() });
const step = z.object({ before: version, after: version });
/** `named`: a tool call named the file, so the change is surely the agent's. */
const change = z.object({ steps: z.array(step), named: z.boolean() });

const turn = z.object({
  id: z.string(),
  title: z.string(),
  startedAt: z.number(),
  endedAt: z.optional(z.number()),
  /** A file has several steps if the person saved it between the agent's changes. */
  files: byPath(change),
  /** What each folder had checked out when the turn began. */
  branches: z.array(z.string()),
  /** What else may have changed files during the turn, as sentences. */
  cautions: z.array(z.string()),
  undone: z.boolean(),
});

/** A file without the changes that are still to review, and with them. `since` is when their first turn began. */
const pendingFile = z.extend(step, {
  added: z.number(),
  removed: z.number(),
  since: z.number(),
  partlyKept: z.boolean(),
});

const checkpoint = z.object({
  folder: z.string(),
  commit: z.string().check(z.regex(/^[0-9a-f]+$/)),
  leftOut: z.array(z.string()),
  stamps: z.array(z.tuple([z.string(), z.string()])),
});

const ledger = z.object({
  format: z.literal(FORMAT),
  turns: z.array(turn),
  /** Set while the last turn runs. `known` is each file as it was last accounted for. */
  open: z.optional(z.object({ checkpoints: z.array(checkpoint), known: byPath(version) })),
  pending: byPath(pendingFile),
  /** Files whose unreviewed changes a later turn took back. Undoing that turn brings them up for review again. */
  cancelledOut: byPath(pendingFile),
  /** What each undo wrote, recorded before it began. */
  undos: z.array(
    z.object({ label: z.string(), turns: z.array(z.string()), files: byPath(step), since: z.number(), at: z.number() }),
  ),
  /** The undone edits that the agent has not been told of. */
  untold: byPath(z.enum(["all", "part", "redone"])),
});

/** A `FileState` with the id of a copy in place of its bytes. */
export type Version = z.infer<typeof version>;
export type Step = z.infer<typeof step>;
export type Change = z.infer<typeof change>;
export type TurnRecord = z.infer<typeof turn>;
export type Ledger = z.infer<typeof ledger>;
export type OpenTurn = NonNullable<Ledger["open"]>;
export type PendingFile = z.infer<typeof pendingFile>;

export function sameVersion(a: Version, b: Version): boolean {
  return a.kind === b.kind && a.id === b.id;
}

export function canRestore({ before, after }: Step): boolean {
  return before.kind !== "uncopied" && after.kind !== "uncopied";
}

export function emptyLedger(): Ledger {
  return { format: FORMAT, turns: [], pending: {}, cancelledOut: {}, undos: [], untold: {} };
}

export class NewerLedgerError extends Error {}

/** A damaged ledger is set aside, and the error says where. */
export async function readLedger(file: string): Promise<Ledger> {
  try {
    const json = JSON.parse(await readFile(file, "utf8"));
    if (json?.format > FORMAT)
      throw new NewerLedgerError("This session's checkpoints come from a newer ACP Host. Update it to use them.");
    return ledger.parse(json);
  } catch (error) {
    if (isMissing(error)) return emptyLedger();
    if (!(error instanceof SyntaxError || error instanceof z.core.$ZodError)) throw error;
    await rename(file, `${file}.damaged`);
    throw new Error(`The record of this session's earlier changes is damaged. It is kept as ${file}.damaged.`);
  }
}
