import { splitLines } from "../../core/review/hunks.ts";
import { Git } from "../../platform/git.ts";
import { type IndexEntry, indexOf, stagedNames, untrackedNames } from "../../platform/git-index.ts";
import { filesIn } from "../../platform/git-objects.ts";
import { headOf, type Repository } from "../../platform/git-repository.ts";
import { nameIn, withStates } from "../review/checkpoints.ts";
import { type FileState, isText, mergeStates, sameState } from "../review/file-state.ts";
import { isChanged, type WorkFile } from "../review/uncommitted.ts";
import { type Stored, StoredFiles } from "./stored-files.ts";

/** What the index is to have for one file. The states are as they would be on disk. */
export interface Planned {
  name: string;
  /** The name that the last commit has for it, if that is another. */
  from: string | undefined;
  entry: IndexEntry | undefined;
  /** The last commit's version, with what the person has staged of their own. */
  before: FileState;
  /** The same with the work. */
  after: FileState;
  /** `after` has changes that may not be the work's, so the person must see it first. */
  isUnclear: boolean;
  /** The person has staged changes of their own in it. */
  holdsOthers: boolean;
}

export interface LeftOut {
  name: string;
  reason: string;
}

export interface Plan {
  stored: StoredFiles;
  files: Planned[];
  leftOut: LeftOut[];
  /** The files in which something is staged already. */
  staged: string[];
}

/** Works out what to stage for the work's files in one repository. It changes nothing. */
export async function planStaging(repository: Repository, given: readonly WorkFile[]): Promise<Plan> {
  const git = Git.users(repository);
  const [index, untracked, stagedList, commit, stored] = await Promise.all([
    indexOf(git),
    untrackedNames(git),
    stagedNames(git),
    headOf(repository),
    StoredFiles.of(git),
  ]);
  const staged = new Set(stagedList);
  const nameOf = (path: string): string | undefined => nameIn({ folder: repository.top }, path);
  const leftOut: LeftOut[] = [];
  const wanted = given.flatMap((file) => {
    const name = nameOf(file.path) ?? "";
    if (!isChanged(file) && !staged.has(name)) return [];
    if (index.get(name)?.isOverlooked) leftOut.push({ name, reason: "it is marked skip-worktree or assume-unchanged" });
    else if (index.has(name) || untracked.has(name) || staged.has(name))
      return { file, name, oldName: file.renamed && nameOf(file.renamed.from) };
    else if (file.with.kind !== "absent") leftOut.push({ name, reason: "git ignores it" });
    return [];
  });

  const names = wanted.flatMap(({ name, oldName }) => (oldName ? [name, oldName] : name));
  const head = await filesIn(git, commit, commit ? names : []);
  const committedObjects = new Set([...head.values()].map(({ object }) => object));
  const versions = wanted.map(({ file, name, oldName }) => {
    const from = !head.has(name) && oldName && head.has(oldName) && isChanged(file) ? oldName : undefined;
    const entry = index.get(name);
    // `git mv` stages the committed text under the new name, which holds nothing of the person's.
    const isMovedHere = file.without.kind === "absent" && !head.has(name) && committedObjects.has(entry?.object ?? "");
    const hasStaged = staged.has(name) && !from && !entry?.isUnmerged && !isMovedHere;
    return { file, name, from, entry, hasStaged, inHead: head.get(from ?? name) };
  });
  const files: Planned[] = [];
  const movedOut = new Set<string>();
  const toRead = versions.flatMap(({ inHead, hasStaged, entry }) => [inHead, hasStaged ? entry : undefined]);
  await withStates(git, toRead, async (next) => {
    for (const { file, name, from, entry, hasStaged, inHead } of versions) {
      const committed = { name: from ?? name, file: inHead, state: await next() };
      const inIndex = { name, file: entry, state: await next() };
      const planned = await planFile(stored, file, committed, hasStaged ? inIndex : undefined);
      const isMovedByPerson = from !== undefined && file.renamed?.by === "person";
      const isUnclear = planned.isUnclear || isMovedByPerson || Boolean(entry?.isUnmerged);
      files.push({ ...planned, name, from, entry, isUnclear });
      for (const line of linesOnlyIn(file.without, planned.before, file.with)) movedOut.add(line);
    }
  });
  // The work has taken these uncommitted lines of the person's out of one file, and may have put them in another.
  for (const file of movedOut.size > 0 ? files : [])
    file.isUnclear ||= linesOnlyIn(file.after, file.before).some((line) => movedOut.has(line));
  return { stored, files, leftOut, staged: stagedList };
}

/** The lines with words that none of the `others` has, whatever their indentation and their ends. */
function linesOnlyIn(state: FileState, ...others: FileState[]): string[] {
  const linesOf = (each: FileState): string[] =>
    isText(each) ? splitLines(each.bytes.toString()).map((line) => line.trim()) : [];
  if (others.some((other) => sameState(state, other))) return [];
  const known = new Set(others.flatMap(linesOf));
  return linesOf(state).filter((line) => !known.has(line) && /[\p{L}\p{N}]/u.test(line));
}

/** The work is always put on the last commit anew, so nothing stays of what an earlier run staged. */
async function planFile(
  stored: StoredFiles,
  file: WorkFile,
  committed: Stored,
  inIndex: Stored | undefined,
): Promise<Pick<Planned, "before" | "after" | "isUnclear" | "holdsOthers">> {
  const inHead = await stored.onDisk(committed, file.without);
  const alone = { ...withWork(inHead, file), holdsOthers: false };
  if (!inIndex) return alone;
  const staged = await stored.onDisk(inIndex, alone.after);
  if (sameState(staged, alone.after)) return alone;
  const workStaged = await file.asIn(staged);
  // The person's uncommitted lines are in `without`, and taking back a staged deletion must not stage them.
  if (staged.kind === "absent" && workStaged.kind === "absent") return alone;
  const rest = mergeStates(workStaged, await stored.onDisk(inIndex, workStaged), file.without, "ours").state;
  const isAllOurs = sameState(rest, await stored.onDisk(committed, rest));
  return isAllOurs ? alone : { ...withWork(rest, file), holdsOthers: true };
}

function withWork(before: FileState, file: WorkFile): Pick<Planned, "before" | "after" | "isUnclear"> {
  if (!isChanged(file)) return { before, after: before, isUnclear: false };
  // A deletion has nobody's text, and all of a file that git does not know yet was the person's.
  if (file.with.kind === "absent" || (before.kind === "absent" && file.without.kind !== "absent"))
    return { before, after: file.with, isUnclear: file.isUnclear || file.with.kind !== "absent" };
  const { state, conflict } = mergeStates(file.without, before, file.with, "theirs");
  return { before, after: state, isUnclear: file.isUnclear || conflict };
}
