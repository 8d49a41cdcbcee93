import { join } from "node:path";
import { Git } from "../../platform/git.ts";
import { objectsAmong } from "../../platform/git-objects.ts";
import { repositoryAt } from "../../platform/git-repository.ts";
import { borrowedBy, historyOf } from "./parts.ts";
import type { Files, Part, WorktreeRecord } from "./record.ts";

/** An entry of a reflog that only leads to a commit. After any other, that commit counts as made in the worktree. */
const ONLY_MOVES =
  /^(checkout|reset|branch|fetch)\b|^(pull|merge|rebase)((?!: ).)*(\((start|finish|abort)\):|: fast-forward$)/i;

/** What a part of the worktree has checked out since it began. */
export interface History {
  part: Part;
  /** The id of each commit, and then those of its parents, which come earlier in the list. */
  commits: string[][];
  /** The commits that are not the agent's, and those of them that the project has checked out too. */
  others: Set<string>;
  shared: Set<string>;
}

/** All that differs between two commits is others' doing. An empty `from` stands for where `to` leaves the start. */
export interface Span {
  from: string;
  to: string;
  /** `from` has work of the agent's, as after a push. */
  followsWork: boolean;
}

/**
 * The parts that have others' commits. A commit is theirs if a remote or the person has it, and it was not made here.
 * The agent may have pushed its own, so without a reflog all are taken for the agent's.
 */
export async function historiesOf(files: Files, record: WorktreeRecord): Promise<History[]> {
  const histories: History[] = [];
  for (const [at, part] of record.parts.entries()) {
    const git = historyOf(files, part);
    const since = ["rev-list", "--ignore-missing", "HEAD", `^${part.start}`];
    const listed = part.start && (await git.line([...since, "--parents", "--topo-order", "--reverse", "--"]));
    const reflog =
      listed && (await git.line(["log", "-g", "--no-show-signature", "--format=%H %gs", "HEAD", "--branches", "--"]));
    if (!reflog) continue;
    const commits = listed.split("\n").map((line) => line.split(" "));
    const others = new Set(commits.map(([id = ""]) => id));
    for (const [, id = "", what = ""] of reflog.matchAll(/^(\w+) (.*)$/gm))
      if (!ONLY_MOVES.test(what)) others.delete(id);
    for (const id of record.branch?.commits ?? []) others.delete(id);
    if (others.size === 0) continue;

    const unpublished = (await git.line([...since, "--not", "--remotes", "--"])).split("\n");
    const borrowed = git.with({ GIT_OBJECT_DIRECTORY: join(borrowedBy(files, at), "objects") });
    const persons = await objectsAmong(borrowed, unpublished);
    const notOurs = record.branch ? [`--exclude=${record.branch.name}`] : [];
    for (const id of await newInProject(record, part, ["HEAD", ...notOurs, "--branches", "--remotes"])) persons.add(id);
    for (const id of unpublished) if (!persons.has(id)) others.delete(id);
    const shared = new Set((await newInProject(record, part, ["HEAD"])).filter((id) => others.has(id)));
    histories.push({ part, commits, others, shared });
  }
  return histories;
}

/** From the start to the latest of others' commits that the project has too. It has all that those follow. */
export function sharedSpans({ commits, shared }: History): Span[] {
  const followed = new Set<string>();
  for (const [id = "", ...parents] of commits.toReversed())
    if (shared.has(id) || followed.has(id)) for (const parent of parents) followed.add(parent);
  return [...shared].flatMap((to) => (followed.has(to) ? [] : { from: "", to, followsWork: false }));
}

/** What others' commits have changed, but for those that are `known`. The earliest come first. */
export function othersSpans({ commits, others }: History, known: ReadonlySet<string> = new Set()): Span[] {
  // A span begins at a commit that it must not hold, or at a merge of several such. Each of those has a bit.
  const start = { id: "", follows: 0n, followsWork: false };
  const beginnings = new Map<string, typeof start>();
  const beginningOf = (id: string): typeof start => beginnings.get(id) ?? start;
  for (const [at, [id = "", ...parents]] of commits.entries()) {
    const earlier = [start, ...parents.map(beginningOf)];
    const follows = earlier.reduce((all, each) => all | each.follows, 0n);
    const followsWork = !others.has(id) || earlier.some((each) => each.followsWork);
    const same = others.has(id) && !known.has(id) && earlier.find((each) => each.follows === follows);
    beginnings.set(id, same || { id, follows: follows | (1n << BigInt(at)), followsWork });
  }

  const spans: Span[] = [];
  const [ends, spanned] = [new Set(commits.at(-1)?.slice(0, 1)), new Set<string>()];
  for (const [id = "", ...parents] of commits.toReversed()) {
    const { id: from, followsWork } = beginningOf(id);
    if (from === id) for (const parent of parents) ends.add(parent);
    else if (ends.has(id) || spanned.has(id)) {
      if (!spanned.has(id)) spans.unshift({ from, to: id, followsWork });
      for (const parent of parents) if (beginningOf(parent).id === from) spanned.add(parent);
    }
  }
  return spans;
}

/** The commits since the start that these refs lead to in the person's repository, as it is now. */
async function newInProject({ repository }: WorktreeRecord, { path, start }: Part, refs: string[]): Promise<string[]> {
  const project = repositoryAt(join(repository, path));
  if (!project) return [];
  return (await Git.users(project).line(["rev-list", "--ignore-missing", ...refs, `^${start}`, "--"])).split("\n");
}
