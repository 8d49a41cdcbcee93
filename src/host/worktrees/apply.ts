import { randomUUID } from "node:crypto";
import { join, relative } from "node:path";
import type { Review } from "../review/review.ts";
import { changesBetween, type FileChange, readSides } from "./changes.ts";
import type { Worktree } from "./worktree.ts";

export interface Unapplied {
  changes: FileChange[];
  from: string[];
  to: string[];
  /** Repositories that were made inside the worktree. Their files are not among the changes. */
  nested: string[];
}

/** What the worktree has that the workspace has not been given. An Apply that was undone counts for nothing. */
export async function unapplied(worktree: Worktree, review: Review | undefined): Promise<Unapplied> {
  const { parts, nested } = await worktree.checkpoint();
  await review?.changes.loaded;
  const { applied } = worktree.record;
  const undone = applied.findIndex(({ id }) => review?.wasTakenBack(id));
  const from = applied.slice(0, undone < 0 ? undefined : undone).at(-1)?.trees ?? parts.map(({ baseline }) => baseline);
  const to = parts.map(({ files }) => files);
  return { changes: await changesBetween(worktree, from, to), from, to, nested };
}

export interface Applied {
  files: number;
  skipped: { name: string; reason: string }[];
}

/** Merges what is new into the person's files, as one turn of the session's review. Undefined if they cancel it. */
export async function applyToWorkspace(worktree: Worktree, review: Review): Promise<Applied | undefined> {
  const { changes, from, to, nested } = await unapplied(worktree, review);
  const repositories = nested.map((name) => ({ name, reason: "it is a repository of its own" }));
  if (changes.length === 0) return { files: 0, skipped: repositories };
  const id = randomUUID();
  const files = await readSides(worktree, changes, from, to);
  const folder = join(worktree.record.repository, worktree.record.subfolder);
  const result = await review.bringIn({ id, title: "Apply to Workspace", folder, files });
  if (!result) return undefined;

  // If this is never stored, the next Apply merges the same changes again, and finds them made.
  const { parts, repository } = worktree.record;
  const skippedPaths = new Set(result.skipped.map(({ path }) => path));
  const left = changes.filter((_, at) => skippedPaths.has(files[at]?.path ?? ""));
  const trees: string[] = [];
  for (const [at, part] of parts.entries()) {
    const entries = left.filter((change) => change.part === at).map(({ path, before }) => ({ path, entry: before }));
    trees.push(await worktree.source(part).withEntries(to[at] ?? "", entries));
  }
  await worktree.update(({ applied }) => ({
    applied: [...applied.filter((each) => !review.wasTakenBack(each.id)), { id, trees }],
  }));
  const skipped = result.skipped.map(({ path, reason }) => ({ name: relative(repository, path), reason }));
  return { files: changes.length - left.length, skipped: [...skipped, ...repositories] };
}
