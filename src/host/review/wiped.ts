import { dirname } from "node:path";
import { logged } from "../../base/log.ts";
import { firstOf } from "../../core/and-more.ts";
import type { FileHistory, TurnRecord } from "../../core/review/ledger.ts";
import type { Version } from "../../core/review/record.ts";
import { Git } from "../../platform/git.ts";
import { filesIn } from "../../platform/git-objects.ts";
import { type Repository, repositoryOf } from "../../platform/git-repository.ts";
import type { Session } from "../sessions/session.ts";
import type { Changes, Job } from "./changes.ts";
import { nameIn, withStates } from "./checkpoints.ts";
import { type FileState, isRegular, mergeStates, sameState, withPlainLineEnds } from "./file-state.ts";
import type { OpenTurn } from "./open-turn.ts";

const FILES_NAMED = 3;

/** A file that something other than a tool call's edit changed during the turn. */
interface Suspect {
  file: FileHistory;
  /** Its path from the top of its repository. */
  name: string;
  /** What it was when the turn began. */
  start: Version;
  /** What each change of unknown author made of it. */
  results: Version[];
}

export function nameWiped(changes: Changes, files: readonly FileHistory[]): string {
  return firstOf(files.map(({ path }) => changes.label(path)).sort(), FILES_NAMED).join(", ");
}

export async function sayWhatWasWiped(job: Job, { record, heads }: OpenTurn, session: Session): Promise<void> {
  const { changes } = job;
  const files = await findWiped(changes, record, heads).catch(logged("A turn could not be compared with git"));
  if (!files?.length) return;
  const paths = [...new Set([...record.wiped, ...files])].map(({ path }) => path);
  job.record({ type: "wiped", turn: record.id, paths });
  session.record({
    type: "notice",
    severity: "warning",
    title: `This turn wiped uncommitted work in ${nameWiped(changes, files)}.`,
    detail: "Bring It Back, above the message box, restores those files as they were before the turn.",
  });
}

/**
 * Finds the files that had uncommitted work when a turn began, that the turn put back to a commit, and that still lack
 * that work. The list cannot tell of those: what is as committed, or as it was before an earlier turn, is not on it.
 */
async function findWiped(
  changes: Changes,
  turn: TurnRecord,
  headsAtStart: ReadonlyMap<string, string>,
): Promise<FileHistory[]> {
  const wiped: FileHistory[] = [];
  for (const [repository, suspects] of suspectsOf(turn)) {
    const head = changes.ledger.heads.get(repository.top);
    const earlier = headsAtStart.get(repository.top) ?? (await headAt(Git.users(repository), turn.at)) ?? head;
    if (head && earlier) wiped.push(...(await wipedAmong(changes, Git.users(repository), suspects, earlier, head)));
  }
  return wiped;
}

/** For a nested repository, which is found only with its first changed file. The reflog counts in whole seconds. */
function headAt(git: Git, time: number): Promise<string | undefined> {
  const date = new Date(time - 1000).toISOString().replace(/\.\d+Z/, "Z");
  return git.line(["rev-parse", "--verify", `HEAD@{${date}}`]).catch(() => undefined);
}

function suspectsOf({ id, files, resumedFrom }: TurnRecord): Map<Repository, Suspect[]> {
  const found = new Map<Repository, Suspect[]>();
  const known = new Map<string, Repository | undefined>();
  for (const file of files) {
    const since = file.steps.slice(resumedFrom?.get(file));
    const steps = since.filter((step) => step.type === "change").filter(({ author }) => author.turn === id);
    const results = steps.flatMap(({ author, after }) => (author.by === "unknown" ? after : []));
    const start = steps[0]?.before;
    const repository = start && isRegular(start) && results.length > 0 && repositoryOf(dirname(file.path), known);
    if (!repository) continue;
    if (!found.has(repository)) found.set(repository, []);
    found.get(repository)?.push({ file, name: nameIn({ folder: repository.top }, file.path) ?? "", start, results });
  }
  return found;
}

async function wipedAmong(
  changes: Changes,
  git: Git,
  all: readonly Suspect[],
  earlier: string,
  head: string,
): Promise<FileHistory[]> {
  const before = await filesIn(
    git,
    earlier,
    all.map(({ name }) => name),
  );
  // Most files had no uncommitted work, and git need not read those.
  const suspects: Suspect[] = [];
  await changes.each("Checking", all, (suspect) => {
    if (!changes.copies.isStoredAs(suspect.start, before.get(suspect.name))) suspects.push(suspect);
  });
  if (suspects.length === 0) return [];
  const names = suspects.map(({ name }) => name);
  // A file that is like a commit made in this turn was committed, and not put back.
  const hasJumped = head !== earlier && (await wasResetOrCheckedOut(git));
  const after = hasJumped ? await filesIn(git, head, names) : before;
  const load = (version: Version): FileState => withPlainLineEnds(changes.copies.load(version));
  const wiped: Suspect[] = [];
  const stored = names.flatMap((name) => (hasJumped ? [before.get(name), after.get(name)] : [before.get(name)]));
  await withStates(git, stored, (next) =>
    changes.each("Checking", suspects, async (suspect) => {
      const committed = withPlainLineEnds(await next());
      const target = hasJumped ? withPlainLineEnds(await next()) : committed;
      const start = load(suspect.start);
      if (sameState(start, committed)) return;
      if (!suspect.results.map(load).some((state) => sameState(state, committed) || sameState(state, target))) return;
      // After a stash and its pop, merging the work in again changes nothing.
      const now = load(suspect.file.current);
      if (!sameState(mergeStates(committed, now, start, "theirs").state, now)) wiped.push(suspect);
    }),
  );
  // Deleting files that git does not track is ordinary work, unless tracked ones were put back as well.
  return hasJumped || wiped.some(({ name }) => before.has(name)) ? wiped.map(({ file }) => file) : [];
}

async function wasResetOrCheckedOut(git: Git): Promise<boolean> {
  const { stdout } = await git.run([
    "log",
    "--walk-reflogs",
    "-1",
    "--no-show-signature",
    "--format=%gs",
    "HEAD",
    "--",
  ]);
  return /^(reset|checkout):/.test(stdout.toString());
}
