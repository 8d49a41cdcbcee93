import { isUtf8 } from "node:buffer";
import { resolve } from "node:path";
import { applyDiffs, revertDiffs } from "../../core/edits/place.ts";
import type { ToolDiff } from "../../core/thread/entries.ts";
import { leavesSandbox } from "../../platform/confined.ts";
import { realPathNow } from "../../platform/file-identity.ts";
import type { Job } from "./changes.ts";
import { type FileState, isRegular, isText, readState } from "./file-state.ts";
import type { TurnFiles } from "./turn-files.ts";

/** The diffs, for each file, of a call that was completed while no window saw it. */
export type LateCall = ReadonlyMap<string, readonly ToolDiff[]>;

/**
 * Records as the agent's what these calls show of the files as they are now. It goes back from each file's last call, as
 * far as their diffs fit. The rest is left to the scan, and so is of unknown author.
 */
export async function recordLateCalls(
  job: Job,
  turn: TurnFiles,
  cwd: string,
  calls: readonly LateCall[],
): Promise<void> {
  const lastFirst = new Map<string, (readonly ToolDiff[])[]>();
  for (const [given, diffs] of calls.flatMap((call) => [...call])) {
    if (leavesSandbox(cwd, resolve(cwd, given))) continue;
    const path = job.changes.names.of(realPathNow(resolve(cwd, given)));
    lastFirst.set(path, [diffs, ...(lastFirst.get(path) ?? [])]);
  }
  await job.changes.each("Listing", [...lastFirst], async ([path, reports]) => {
    const now = readState(path);
    const before = stateBefore(now, reports);
    if (!before) return;
    const start = before !== "any" ? before : await (turn.isOver ? turn.lateStart(path) : turn.cardStart(path, now));
    await turn.reported(job, path, start, now, false);
  });
}

/** `any`: a call has written or deleted the whole file, and does not say what it was. */
function stateBefore(now: FileState, reports: (readonly ToolDiff[])[]): FileState | "any" | undefined {
  if (now.kind === "absent") return reports[0]?.some(({ deleted }) => deleted) ? "any" : undefined;
  if (!isRegular(now) || !isText(now) || !isUtf8(now.bytes)) return undefined;
  let text: string | undefined;
  for (const diffs of reports) {
    const after: string = text ?? now.bytes.toString();
    if (!diffs[0]?.oldText && applyDiffs(after, diffs) === after) return "any";
    const before = revertDiffs(after, diffs);
    if (before === undefined) break;
    text = before;
  }
  return text === undefined ? undefined : { kind: now.kind, bytes: Buffer.from(text) };
}
