import { differences } from "../../platform/git-objects.ts";
import { type FileSides, statesIn } from "./changes.ts";
import { ownWork } from "./upstream.ts";
import type { Worktree } from "./worktree.ts";

type Shown = { total: number; sides: FileSides[] };

/** A tree in a worktree's store, and the one that the worktree began with. */
interface Side {
  worktree: Worktree;
  baseline: string;
  tree: string;
}

/** The first files that a worktree's work has changed, or in which it differs from that of `other`. */
export function workToShow(worktree: Worktree, other: Worktree | undefined, most: number): Promise<Shown> {
  if (!other || other.home === worktree.home)
    return withWork(worktree, (right) => between(other ? right : { ...right, tree: right.baseline }, right, most));
  // Locks are taken in one order, so that two comparisons never wait for each other.
  return worktree.home < other.home
    ? withWork(worktree, (right) => withWork(other, (left) => between(left, right, most)))
    : withWork(other, (left) => withWork(worktree, (right) => between(left, right, most)));
}

function withWork(worktree: Worktree, use: (side: Side) => Promise<Shown>): Promise<Shown> {
  return worktree.stored(async (record) =>
    use({ worktree, baseline: record.baseline, tree: await ownWork(worktree, record) }),
  );
}

async function between(from: Side, to: Side, most: number): Promise<Shown> {
  const changesOf = ({ worktree, baseline, tree }: Side) => differences(worktree.store.git, baseline, tree);
  const [left, right] = [await changesOf(from), await changesOf(to)];
  // Each has a store of its own, and the same bytes have the same id in both.
  const differs = (name: string): boolean => JSON.stringify(left.get(name)) !== JSON.stringify(right.get(name));
  const all = [...new Set([...right.keys(), ...left.keys()])].filter(differs).sort();
  const names = all.slice(0, most);
  const read = ({ worktree, tree }: Side) => statesIn(worktree.store.git, tree, names);
  const [bases, others] = [await read(from), await read(to)];
  const sides = names.map((name, at) => ({ name, base: bases[at], theirs: others[at] }) as FileSides);
  return { total: all.length, sides };
}
