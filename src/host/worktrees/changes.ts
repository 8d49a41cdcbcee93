import { mkdtemp } from "node:fs/promises";
import { join } from "node:path";
import type { TreeChange } from "../../platform/git-worktree.ts";
import { ABSENT, type FileState, readState } from "../review/file-state.ts";
import { removeFolder } from "./folders.ts";
import type { Worktree } from "./worktree.ts";

export interface FileChange extends TreeChange {
  part: number;
  /** From the top of the repository. */
  name: string;
}

export interface FileSides {
  /** In the person's repository. */
  path: string;
  base: FileState;
  theirs: FileState;
}

/** What differs between two states, each a tree for every part. */
export async function changesBetween(worktree: Worktree, from: string[], to: string[]): Promise<FileChange[]> {
  const changes: FileChange[] = [];
  for (const [at, part] of worktree.record.parts.entries()) {
    const [before, after] = [from[at], to[at]];
    if (!before || !after || before === after) continue;
    for (const change of await worktree.source(part).changes(before, after))
      changes.push({ ...change, part: at, name: part.path ? `${part.path}/${change.path}` : change.path });
  }
  return changes;
}

/** Both sides of each change, with the line ends and filters that the person's own checkout has. */
export async function readSides(
  worktree: Worktree,
  changes: FileChange[],
  from: string[],
  to: string[],
): Promise<FileSides[]> {
  const { repository, parts } = worktree.record;
  const folder = await mkdtemp(join(worktree.files.scratch, "sides-"));
  try {
    for (const [at, part] of parts.entries()) {
      for (const [side, trees] of [
        ["before", from],
        ["after", to],
      ] as const) {
        const paths = changes.filter((change) => change.part === at && change[side]).map(({ path }) => path);
        await worktree.source(part).extract(trees[at] ?? "", paths, join(folder, side, part.path));
      }
    }
    return changes.map(({ name, before, after }) => ({
      path: join(repository, name),
      base: before ? readState(join(folder, "before", name)) : ABSENT,
      theirs: after ? readState(join(folder, "after", name)) : ABSENT,
    }));
  } finally {
    await removeFolder(folder);
  }
}
