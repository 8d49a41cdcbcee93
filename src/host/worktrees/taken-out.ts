import { type FileState, mergeStates, sameState } from "../review/file-state.ts";
import { lineEndOf, withLineEnd } from "./arrival.ts";
import { type FileSides, readSides, statesIn } from "./changes.ts";
import { historyOf, holderOf, nameInPart } from "./parts.ts";
import type { WorktreeRecord } from "./record.ts";
import { Upstream, withUpstream } from "./upstream.ts";
import type { Worktree } from "./worktree.ts";

/**
 * The changes that would take away what the person had when the worktree began: their uncommitted work after the agent's
 * `git stash`, or their commits after its checkout of another branch. So would its undoing of their later commits. Each
 * is given with that work of theirs left in.
 */
export async function withTheirWorkLeftIn(
  worktree: Worktree,
  record: WorktreeRecord,
  changes: readonly FileSides[],
): Promise<FileSides[]> {
  const { store, files } = worktree;
  const found: FileSides[] = [];
  const shared = await (await Upstream.of(worktree, record)).shared();
  for (const part of record.parts) {
    const own = changes.filter(({ name }) => holderOf(record.parts, name) === part);
    if (own.length === 0 || !part.start) continue;
    const names = own.map(({ name }) => name);
    const began = await readSides(store.git, names, record.baseline, record.work);
    const history = historyOf(files, part);
    // It fails where there is no common commit.
    const common = await history.line(["merge-base", part.start, "HEAD"]).catch(() => part.start);
    const committed = await statesIn(
      history,
      common,
      names.map((name) => nameInPart(part, name)),
    );
    for (const [at, change] of own.entries()) {
      const end = lineEndOf(change.theirs) ?? lineEndOf(change.base);
      const [start, baseline] = [committed[at], began[at]?.base].map((state) => withLineEnd(state as FileState, end));
      const { state, conflict } = mergeStates(start as FileState, change.theirs, baseline as FileState, "ours");
      const theirs = withUpstream({ ...change, base: conflict ? change.theirs : state }, shared.get(change.name));
      if (!sameState(theirs, change.theirs)) found.push({ ...change, theirs });
    }
  }
  return found;
}
