import { differences } from "../../platform/git-objects.ts";
import { type FileSides, statesIn } from "./changes.ts";
import { ownWork } from "./upstream.ts";
import type { Worktree } from "./worktree.ts";

/** The first files that a worktree's work has changed, or in which it differs from that of `other`. */
export async function workToShow(
  worktree: Worktree,
  other: Worktree | undefined,
  most: number,
): Promise<{ total: number; sides: FileSides[] }> {
  const changesOf = (each: Worktree) =>
    each.stored(async (record) => differences(each.store.git, record.baseline, await ownWork(each, record)));
  const [right, left] = [await changesOf(worktree), other && (await changesOf(other))];
  // Each has a store of its own, and the same bytes have the same id in both.
  const differs = (name: string): boolean => JSON.stringify(left?.get(name)) !== JSON.stringify(right.get(name));
  const all = [...new Set([...right.keys(), ...(left?.keys() ?? [])])].filter(differs).sort();
  const names = all.slice(0, most);
  const read = (each: Worktree, tree: "baseline" | "work") =>
    each.locked(async (record) =>
      statesIn(each.store.git, tree === "work" ? await ownWork(each, record) : record.baseline, names),
    );
  const [bases, others] = [await read(other ?? worktree, other ? "work" : "baseline"), await read(worktree, "work")];
  const sides = names.map((name, at) => ({ name, base: bases[at], theirs: others[at] }) as FileSides);
  return { total: all.length, sides };
}
