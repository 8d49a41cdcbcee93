import { logged } from "../../base/log.ts";
import type { Thread } from "../../core/thread/thread.ts";
import { counted } from "../../core/transcript/excerpts.ts";
import { describeDuration } from "../../core/transcript/wording.ts";
import { changedNames } from "./changes.ts";
import { pendingChanges } from "./unapplied.ts";
import { ownWork } from "./upstream.ts";
import type { Worktree } from "./worktree.ts";

/** A session is also at rest before its prompt is sent, as while its model is being chosen. */
export function describeRest({ entries }: Thread): string {
  return entries.some(({ type }) => type === "turnEnd") ? "done" : "not started";
}

/** For a comparison: whether it was applied, the check's result, the files changed, the time and the cost. */
export async function describeOutcome(worktree: Worktree, { entries, usage }: Thread): Promise<string[]> {
  let [ms, since]: [number, number | undefined] = [0, undefined];
  for (const entry of entries) {
    if (entry.type === "message" && entry.turnId) since = entry.at;
    if (entry.type !== "turnEnd" || since === undefined) continue;
    ms += (entry.at ?? since) - since;
    since = undefined;
  }
  const work =
    since === undefined ? await standingOf(worktree).catch(logged("A worktree could not be read")) : undefined;
  const known = [
    work?.fate,
    work?.check,
    work?.files,
    describeDuration(ms + Date.now() - (since ?? Date.now())),
    usage.cost && `${usage.cost.amount.toFixed(2)} ${usage.cost.currency}`,
  ];
  return known.filter((part) => typeof part === "string");
}

function standingOf(worktree: Worktree): Promise<Record<"fate" | "check" | "files", string | false>> {
  return worktree.locked(async (record) => {
    const { baseline, work, check, branch } = record;
    const { length } = await changedNames(worktree.store.git, baseline, await ownWork(worktree, record));
    const isApplied = length > 0 && (await pendingChanges(worktree, record)).changes.length === 0;
    return {
      fate: isApplied ? "applied" : branch?.work === work && "on a branch",
      check: check?.work === work && (check.passed ? "check passed" : "check failed"),
      files: counted(length, "file"),
    };
  });
}
