import type { Repository } from "../../platform/git-repository.ts";
import { type FileState, mergeStates, readState } from "../review/file-state.ts";
import type { Review } from "../review/review.ts";
import { isChanged, type WorkFile } from "../review/uncommitted.ts";

/** Runs a commit's step while no turn can begin in any of these works. */
export function exclusively<T>(reviews: readonly Review[], run: () => Promise<T>): Promise<T> {
  // Two commits take them in the same order, so neither waits for the other for ever.
  const [first, ...rest] = reviews.toSorted((a, b) => a.id.localeCompare(b.id));
  return first ? first.work.exclusive("commit", () => exclusively(rest, run)) : run();
}

/** Lets each of these works know what `stage` has staged. */
export function onRecord<T>(
  [first, ...rest]: readonly Review[],
  repository: Repository,
  stage: () => Promise<T>,
): Promise<T> {
  return first ? first.uncommitted.staging(repository, () => onRecord(rest, repository, stage)) : stage();
}

/** The files of several works, as if one work had changed them. */
export async function filesOfAll(reviews: readonly Review[], withDoubtful: boolean): Promise<WorkFile[]> {
  const files = new Map<string, WorkFile>();
  for (const { uncommitted } of reviews)
    for (const file of await uncommitted.files({ withDoubtful })) {
      const other = files.get(file.path);
      files.set(file.path, other ? joined(other, file) : file);
    }
  return [...files.values()];
}

function joined(a: WorkFile, b: WorkFile): WorkFile {
  if (!isChanged(a) || !isChanged(b)) return isChanged(b) ? b : a;
  const now = readState(a.path);
  const both = (one: FileState, other: FileState) => mergeStates(now, one, other, "ours");
  const [without, withWork] = [both(a.without, b.without), both(a.with, b.with)];
  return {
    path: a.path,
    renamed: a.renamed ?? b.renamed,
    without: without.state,
    with: withWork.state,
    isDoubtful: a.isDoubtful || b.isDoubtful,
    isUnclear: a.isUnclear || b.isUnclear || without.conflict || withWork.conflict,
    asIn: async (other) => both(await a.asIn(other), await b.asIn(other)).state,
  };
}
