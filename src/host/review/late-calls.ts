import { isUtf8 } from "node:buffer";
import { resolve } from "node:path";
import { applyDiffs, revertDiffs } from "../../core/edits/place.ts";
import { normalized } from "../../core/files/text-style.ts";
import type { ToolDiff } from "../../core/thread/entries.ts";
import { leavesSandbox } from "../../platform/confined.ts";
import { realPathNow } from "../../platform/file-identity.ts";
import type { Job } from "./changes.ts";
import { type FileState, isRegular, isText, readState } from "./file-state.ts";
import type { TurnFiles } from "./turn-files.ts";

/** The diffs, for each file, of a call that was completed while no window saw it. */
export type LateCall = ReadonlyMap<string, readonly ToolDiff[]>;

/** The diffs of each call on one file, the earliest first. */
type Reports = (readonly ToolDiff[])[];

/**
 * Records as the agent's what these calls show of the files as they are now. Unless they account for all of a file, it goes
 * back from the last call as far as their diffs fit. The rest is left to the scan, and so is of unknown author.
 */
export async function recordLateCalls(
  job: Job,
  turn: TurnFiles,
  cwd: string,
  calls: readonly LateCall[],
): Promise<void> {
  await job.changes.each("Listing", byFile(job, cwd, calls), async ([path, reports]) => {
    const now = readState(path);
    const start = await (turn.isOver ? turn.lateStart(path) : turn.cardStart(path, now));
    const before = leadsTo(start, reports, now) ? "any" : stateBefore(now, reports.toReversed());
    if (before) await turn.reported(job, path, before === "any" ? start : before, now, false);
  });
}

/** Records as the agent's each file that several of these calls, one after another, account for in full. */
export async function recordChains(job: Job, turn: TurnFiles, cwd: string, calls: readonly LateCall[]): Promise<void> {
  const chains = byFile(job, cwd, calls).filter(([, reports]) => reports.length > 1);
  await job.changes.each("Listing", chains, async ([path, reports]) => {
    const now = readState(path);
    const start = await turn.cardStart(path, now);
    if (leadsTo(start, reports, now) && (await turn.reported(job, path, start, now, false))) turn.chained.add(path);
  });
}

function byFile({ changes }: Job, cwd: string, calls: readonly LateCall[]): [path: string, Reports][] {
  const found = new Map<string, Reports>();
  for (const [given, diffs] of calls.flatMap((call) => [...call])) {
    if (leavesSandbox(cwd, resolve(cwd, given))) continue;
    const path = changes.names.of(realPathNow(resolve(cwd, given)));
    found.set(path, [...(found.get(path) ?? []), diffs]);
  }
  return [...found];
}

function leadsTo(start: FileState, reports: Reports, now: FileState): boolean {
  let text = textOf(start);
  for (const diffs of reports) {
    const from = diffs[0]?.oldText ? text : "";
    text = from === undefined ? undefined : applyDiffs(from, diffs);
  }
  const found = textOf(now);
  return text !== undefined && found !== undefined && normalized(text) === normalized(found);
}

function textOf(state: FileState): string | undefined {
  return isRegular(state) && isText(state) && isUtf8(state.bytes) ? state.bytes.toString() : undefined;
}

/** `any`: a call has written or deleted the whole file, and does not say what it was. */
function stateBefore(now: FileState, lastFirst: Reports): FileState | "any" | undefined {
  if (now.kind === "absent") return lastFirst[0]?.some(({ deleted }) => deleted) ? "any" : undefined;
  if (textOf(now) === undefined) return undefined;
  let text: string | undefined;
  for (const diffs of lastFirst) {
    const after: string = text ?? now.bytes.toString();
    if (!diffs[0]?.oldText && applyDiffs(after, diffs) === after) return "any";
    const before = revertDiffs(after, diffs);
    if (before === undefined) break;
    text = before;
  }
  return text === undefined ? undefined : { kind: now.kind, bytes: Buffer.from(text) };
}
