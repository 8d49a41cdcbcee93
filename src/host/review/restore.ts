import { firstOf } from "../../core/and-more.ts";
import { messageOf } from "../../core/errors.ts";
import { normalized } from "../../core/files/text-style.ts";
import { countLines, findHunks, splitLines } from "../../core/review/hunks.ts";
import type { EventOf, Write } from "../../core/review/record.ts";
import { type Documents, followDisk, replaceUnsaved } from "../files/documents.ts";
import type { Written } from "../files/file-events.ts";
import type { Changes, Job } from "./changes.ts";
import {
  type FileState,
  isRegular,
  isTorn,
  readState,
  readStateWhenFree,
  removeEmptyFolders,
  sameState,
  writeState,
} from "./file-state.ts";
import { restage } from "./restage.ts";

export const CHANGED = "it changed a moment ago";
const SKIPPED_NAMED = 5;

export interface Skipped {
  path: string;
  reason: string;
}

export function describeSkipped(skipped: readonly Skipped[], labelOf: (path: string) => string): string {
  const reasons = skipped.map(({ path, reason }) => `${labelOf(path)} (${reason})`);
  return `Left unchanged: ${firstOf(reasons, SKIPPED_NAMED).join(", ")}.`;
}

/** A write, with what the person was shown of its document. */
export interface PlannedWrite {
  write: Write;
  /** The unsaved text that may be overwritten. Any other is left alone. */
  agreed?: string | undefined;
  /** For a redo that brings unsaved text back: the document's text now, and what it is to be. */
  text?: { from: string; to: string } | undefined;
}

export interface RestoreServices {
  changes: Changes;
  documents: Documents;
  onWritten(written: Omit<Written, "by">): void;
}

/**
 * Stores what is to be written, and only then writes it. Goes on past a file that cannot be written, and
 * returns those. Folders made after `since` go with their last file. The plans for `outdated` no longer hold.
 */
export async function carryOut(
  job: Job,
  event: EventOf<"undo" | "redo">,
  planned: readonly PlannedWrite[],
  { since, outdated }: { since: number; outdated: ReadonlySet<string> },
  services: RestoreServices,
): Promise<Skipped[]> {
  const unwritten = new Set(planned.map(({ write }) => write.path));
  const stale = [...unwritten].flatMap((path) => (outdated.has(path) ? { path, reason: CHANGED } : []));
  job.record(event);
  try {
    const due = planned.filter(({ write }) => !outdated.has(write.path));
    return [...stale, ...(await writeAll(job, due, since, services, (path) => unwritten.delete(path)))];
  } finally {
    await finish(job, event, unwritten);
  }
}

function finish(job: Job, event: EventOf<"undo" | "redo">, unwritten: ReadonlySet<string>): Promise<void> {
  job.record({ type: "wrote", unwritten: [...unwritten] });
  const written = event.writes.filter(({ path }) => !unwritten.has(path));
  return restage(job, event, written);
}

/** Makes writes that are on record. If the record cannot be stored first, no file is touched. */
export async function writeAll(
  job: Job,
  planned: readonly PlannedWrite[],
  since: number,
  services: RestoreServices,
  onDisk: (path: string) => void = () => {},
): Promise<Skipped[]> {
  const { changes, documents } = services;
  const failed: Skipped[] = [];
  await job.save(true);
  // Removals come first, since a file may have to take the place of a folder, or a folder that of a link.
  const isRemoval = ({ write }: PlannedWrite): number => Number(write.after.kind === "absent");
  await changes.each(
    "Restoring",
    planned.toSorted((a, b) => isRemoval(b) - isRemoval(a)),
    (each) => {
      const { path } = each.write;
      return writeOne(each, since, services, () => onDisk(path)).catch((error) =>
        failed.push({ path, reason: messageOf(error) }),
      );
    },
  );
  await Promise.all(planned.map(({ write }) => documents.reloaded(write.path)));
  return failed;
}

async function writeOne(
  { write, agreed, text }: PlannedWrite,
  since: number,
  { changes: { copies }, documents, onWritten }: RestoreServices,
  onDisk: () => void,
): Promise<void> {
  const { path, force } = write;
  const [before, after] = [copies.load(write.before), copies.load(write.after)];
  const unsaved = (await documents.unsaved(path))?.text;
  const mayLoseTyping = force || !isRegular(after);
  const hasTyped = mayLoseTyping && unsaved !== undefined && normalized(unsaved) !== agreed;
  if (hasTyped || !sameState(await readStateWhenFree(path), before)) throw new Error(CHANGED);
  await writeState(path, after, write.permissions?.after);
  onDisk();
  onWritten({ path, before, after });
  if (after.kind === "absent") removeEmptyFolders(path, since);
  if (!isRegular(after)) return;
  const change = { before: before.bytes, after: after.bytes, alone: true };
  if (text) await replaceUnsaved(documents, path, text, change);
  else await followDisk(documents, path, change, "ours", force ? agreed : undefined);
}

/** Finds out how far an undo, a redo or an Apply got that the editor did not live to finish. */
export async function recoverWrites(job: Job): Promise<void> {
  const { changes } = job;
  const { open, writing } = changes.ledger;
  const brought = open?.broughtTo ? [...open.files] : [];
  await changes.each("Checking", brought, async ({ path, steps }) => {
    const step = steps.findLast((each) => each.type === "change");
    if (step) await wasWritten(changes, { ...step, path });
  });
  if (!writing) return;
  const unwritten = new Set<string>();
  await changes
    .each("Checking", writing.writes, async (write) => {
      if (!(await wasWritten(changes, write))) unwritten.add(write.path);
    })
    .finally(() => finish(job, writing, unwritten));
}

/** Finishes a file that is half written. One that has been edited since counts as the version that it is nearer to. */
async function wasWritten({ copies }: Changes, { path, permissions, ...versions }: Write): Promise<boolean> {
  const [before, after, now] = [copies.load(versions.before), copies.load(versions.after), readState(path)];
  if (sameState(now, after)) return true;
  if (sameState(now, before)) return false;
  if (!isTorn(now, before, after)) return distance(now, before) >= distance(now, after);
  await writeState(path, after, permissions?.after);
  return true;
}

function distance(a: FileState, b: FileState): number {
  const linesOf = ({ bytes }: FileState): string[] => splitLines(bytes.toString("latin1"));
  const { added, removed } = countLines(findHunks(linesOf(a), linesOf(b)));
  return added + removed;
}
