import type { Thread } from "../../core/thread/thread.ts";
import { counted } from "../../core/transcript/excerpts.ts";
import { describeDuration } from "../../core/transcript/wording.ts";
import { changesBetween } from "./changes.ts";
import type { Worktree } from "./worktree.ts";

/** A session is also at rest before its prompt is sent, as while its model is being chosen. */
export function describeRest({ entries }: Thread): string {
  return entries.some(({ type }) => type === "turnEnd") ? "done" : "not started";
}

/** For a comparison: the check's result, the files changed, the time and the cost, as far as each is known. */
export async function describeOutcome(worktree: Worktree, { entries, usage }: Thread): Promise<string[]> {
  const { parts, check } = worktree.record;
  const trees = parts.map(({ files }) => files);
  const changes = await changesBetween(
    worktree,
    parts.map(({ baseline }) => baseline),
    trees,
  );
  let [ms, since]: [number, number | undefined] = [0, undefined];
  for (const entry of entries) {
    if (entry.type === "message" && entry.turnId) since = entry.at;
    if (entry.type !== "turnEnd" || since === undefined) continue;
    ms += (entry.at ?? since) - since;
    since = undefined;
  }
  const isRunning = since !== undefined;
  const known = [
    !isRunning && check?.trees.join() === trees.join() && (check.passed ? "check passed" : "check failed"),
    !isRunning && counted(changes.length, "file"),
    describeDuration(ms + Date.now() - (since ?? Date.now())),
    usage.cost && `${usage.cost.amount.toFixed(2)} ${usage.cost.currency}`,
  ];
  return known.filter((part) => typeof part === "string");
}
