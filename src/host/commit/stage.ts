import { dirname, join } from "node:path";
import { Git } from "../../platform/git.ts";
import { addFiles, setFiles } from "../../platform/git-add.ts";
import { stagedNames } from "../../platform/git-index.ts";
import type { StoredFile } from "../../platform/git-objects.ts";
import { type Repository, repositoryOf } from "../../platform/git-repository.ts";
import { isInside } from "../../platform/real-path.ts";
import { realOrGiven } from "../files/paths.ts";
import { nameIn } from "../review/checkpoints.ts";
import { type FileState, readState, sameState } from "../review/file-state.ts";
import { breathe } from "../review/pace.ts";
import type { Review } from "../review/review.ts";
import { isChanged, type WorkFile } from "../review/uncommitted.ts";
import { homeOf, projectOf } from "../worktrees/record.ts";
import { type LeftOut, type Planned, planStaging } from "./plan.ts";
import type { StoredFiles } from "./stored-files.ts";
import { exclusively, filesOfAll, onRecord } from "./together.ts";

/** A file as it is committed, and as it would be staged. */
export interface Unclear {
  name: string;
  path: string;
  /** Its earlier name, if it was renamed. */
  from: string | undefined;
  before: FileState;
  after: FileState;
}

/** An answer of undefined cancels. */
export interface StageQuestions {
  /** For a work with changes in several repositories. */
  repository(tops: string[]): Promise<string | undefined>;
  /** Whether unreviewed changes of unknown author go in. */
  unknown(names: string[]): Promise<"all" | "known" | undefined>;
  /** Which of these files, in which the work cannot be told apart from other changes, go in as they are shown. */
  unclear(files: Unclear[]): Promise<string[] | undefined>;
  /** Whether to go on, though the commit would also hold what is staged in these files. */
  alreadyStaged(names: string[]): Promise<boolean>;
}

export interface Staged {
  repository: Repository;
  /** From the repository's top. Empty if there is nothing to commit. */
  names: string[];
  leftOut: LeftOut[];
}

/**
 * Stages the work's uncommitted changes, kept or not, with the person's corrections and none of their other edits.
 * Those of the works `beside` it go in too. Undefined if cancelled, with nothing staged.
 */
export function stageChanges(
  review: Review,
  questions: StageQuestions,
  beside: readonly Review[] = [],
): Promise<Staged | undefined> {
  const reviews = [...new Set([review, ...beside])];
  return exclusively(reviews, async () => {
    const all = await filesOfAll(reviews, true);
    const repository = await chooseRepository(review, all, questions);
    if (!repository) return undefined;
    const { top } = repository;
    const known = new Map<string, Repository | undefined>();
    const isThere = ({ path }: WorkFile): boolean => repositoryOf(dirname(path), known)?.top === top;

    const doubtful = all.filter((file) => file.isDoubtful && isChanged(file) && isThere(file));
    const names = doubtful.map(({ path }) => nameIn({ folder: top }, path) ?? "").sort();
    const which = names.length > 0 ? await questions.unknown(names) : "all";
    if (!which) return undefined;
    const files = which === "all" ? all : await filesOfAll(reviews, false);
    const plan = await planStaging(repository, files.filter(isThere));

    const unclear = plan.files.filter(({ isUnclear }) => isUnclear);
    const shown = unclear.map(({ name, from, before, after }) => ({
      name,
      path: join(top, name),
      from,
      before,
      after,
    }));
    const agreed = shown.length > 0 ? await questions.unclear(shown) : [];
    if (!agreed) return undefined;
    const refused = unclear.filter(({ name }) => !agreed.includes(name));
    const untouched = new Set(refused.flatMap(({ name, from }) => [name, from]));
    const chosen = plan.files.filter(({ name }) => !untouched.has(name));
    const ours = new Set(chosen.flatMap(({ name, from, holdsOthers }) => (holdsOthers ? [] : [name, from])));
    const others = plan.staged.filter((name) => !ours.has(name));
    if (chosen.some(hasWork) && others.length > 0 && !(await questions.alreadyStaged(others))) return undefined;

    const leftOut = [...plan.leftOut, ...refused.map(({ name }) => ({ name, reason: "you left it out" }))];
    const staged = await onRecord(reviews, repository, () => write(repository, chosen, plan.stored));
    const named = new Set([...staged, ...leftOut.map(({ name }) => name)]);
    for (const name of which === "known" ? names : [])
      if (!named.has(name)) leftOut.push({ name, reason: "its author is unknown" });
    return { repository, names: staged, leftOut };
  });
}

async function chooseRepository(
  { session: { cwd } }: Review,
  files: readonly WorkFile[],
  questions: StageQuestions,
): Promise<Repository | undefined> {
  const known = new Map<string, Repository | undefined>();
  // A worktree's own files reach the person's repository by Apply or by Create Branch.
  const holders = (some: readonly WorkFile[]): Repository[] =>
    [...new Set(some.flatMap(({ path }) => repositoryOf(dirname(path), known) ?? []))].filter(
      ({ top }) => !homeOf(top),
    );
  const changed = holders(files.filter(isChanged));
  if (changed.length > 1) {
    const tops = changed.map(({ top }) => top).sort((a, b) => Number(isInside(cwd, b)) - Number(isInside(cwd, a)));
    const chosen = await questions.repository(tops);
    return changed.find(({ top }) => top === chosen);
  }
  const repository = changed[0] ?? holders(files)[0] ?? repositoryOf(await realOrGiven(projectOf(cwd)));
  if (!repository) throw new Error("This session's folder is not a git repository.");
  return repository;
}

/** Returns the names under which work is now staged. */
async function write(repository: Repository, files: readonly Planned[], stored: StoredFiles): Promise<string[]> {
  const git = Git.users(repository);
  const asOnDisk: string[] = [];
  const made = new Map<string, StoredFile | undefined>();
  const names = new Set<string>();
  const now = (name: string): FileState => readState(join(repository.top, name));
  for (const file of files) {
    const { name, from, entry, after } = file;
    await breathe();
    if (sameState(after, now(name))) asOnDisk.push(name);
    else if (after.kind === "uncopied") throw new Error(`${name} has changed meanwhile. Try again.`);
    else made.set(name, await stored.store(name, after, entry));
    if (hasWork(file)) names.add(name);
    if (!from || now(from).kind !== "absent") continue;
    asOnDisk.push(from);
    names.add(from);
  }
  await setFiles(git, made);
  await addFiles(git, asOnDisk);
  return (await stagedNames(git)).filter((name) => names.has(name));
}

function hasWork({ before, after, from }: Planned): boolean {
  return from !== undefined || !sameState(before, after);
}
