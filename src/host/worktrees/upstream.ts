import { join } from "node:path";
import { Git } from "../../platform/git.ts";
import { covers } from "../../platform/git-checkpoint.ts";
import { differences, objectsAmong, type StoredFile } from "../../platform/git-objects.ts";
import { repositoryAt } from "../../platform/git-repository.ts";
import { MODES } from "../commit/stored-files.ts";
import { type FileState, mergeStates, sameState } from "../review/file-state.ts";
import { lineEndOf, withLineEnd } from "./arrival.ts";
import { type FileSides, readSides, statesOf } from "./changes.ts";
import { borrowedBy, historyOf, nameFromTop } from "./parts.ts";
import type { Files, Part, WorktreeRecord } from "./record.ts";
import type { Worktree } from "./worktree.ts";

/** An entry of a reflog that only leads to a commit. After any other, that commit counts as made in the worktree. */
const ONLY_MOVES =
  /^(checkout|reset|branch|fetch)\b|^(pull|merge|rebase)[^:]*(\((start|finish|abort)\):|: fast-forward$)/i;

/** What others' commits did to each file, from the top of the worktree. */
export type Upstream = Map<string, [from: FileState, to: FileState][]>;

/** The id of each commit, and then those of its parents. */
type Commits = string[][];

/** What these files got from the commits that the agent merged, rebased on or checked out. It is no part of the work. */
export function upstreamIn(files: Files, record: WorktreeRecord, names: readonly string[]): Promise<Upstream> {
  const wanted = new Set(names);
  return changesBy(files, record, (name) => wanted.has(name), latestOf);
}

/** What came from those of such commits that the project has checked out too. Both sides go on from there. */
export function sharedUpstream(files: Files, record: WorktreeRecord): Promise<Upstream> {
  const latestShared = async (commits: Commits, part: Part): Promise<string[]> => {
    const ids = new Set(await newInProject(record, part, ["HEAD"]));
    return latestOf(commits.filter(([id = ""]) => ids.has(id)));
  };
  return changesBy(files, record, (name) => covers(record, name), latestShared);
}

async function changesBy(
  files: Files,
  record: WorktreeRecord,
  isWanted: (name: string) => boolean,
  tipsOf: (commits: Commits, part: Part) => string[] | Promise<string[]>,
): Promise<Upstream> {
  const upstream: Upstream = new Map();
  for (const [at, part] of record.parts.entries()) {
    const git = historyOf(files, part);
    const commits = part.start ? await othersCommits(git, record, part, borrowedBy(files, at)) : [];
    for (const tip of commits.length > 0 ? await tipsOf(commits, part) : []) {
      // It fails where there is no common commit.
      const common = await git.line(["merge-base", part.start, tip]).catch(() => tip);
      const changes = [...(await differences(git, common, tip))]
        .map(([name, change]) => ({ name: nameFromTop(part, name), ...change }))
        .filter(({ name }) => isWanted(name));
      const states = await statesOf(
        git,
        changes.flatMap(({ before, after }) => [before, after]),
      );
      for (const [index, { name }] of changes.entries()) {
        const change = states.slice(index * 2, index * 2 + 2) as [FileState, FileState];
        upstream.set(name, [...(upstream.get(name) ?? []), change]);
      }
    }
  }
  return upstream;
}

/** Gives `base` with what came from upstream, wherever it has no other change to those lines. */
export function withUpstream({ name, base, theirs }: FileSides, upstream: Upstream): FileState {
  const end = lineEndOf(base) ?? lineEndOf(theirs);
  let updated = base;
  for (const [from, to] of upstream.get(name) ?? [])
    updated = mergeStates(withLineEnd(from, end), updated, withLineEnd(to, end), "ours").state;
  return updated;
}

/** Gives `theirs` without what came from upstream, unless `start` has that already or the work builds on it. */
export function withoutUpstream(sides: FileSides, upstream: Upstream, start = sides.base): FileState {
  return mergeStates(withUpstream(sides, upstream), sides.theirs, start, "ours").state;
}

/** The tree of the work without what came from upstream. It stays for as long as the worktree's lock is held. */
export async function ownWork({ files, store }: Worktree, record: WorktreeRecord): Promise<string> {
  const { baseline, work } = record;
  const changes = await differences(store.git, baseline, work);
  const upstream = await upstreamIn(files, record, [...changes.keys()]);
  const own = new Map<string, StoredFile | undefined>();
  for (const sides of await readSides(store.git, [...upstream.keys()], baseline, work)) {
    const state = withoutUpstream(sides, upstream);
    const mode = MODES[state.kind];
    if (sameState(state, sides.base)) own.set(sides.name, changes.get(sides.name)?.before);
    else if (mode && !sameState(state, sides.theirs))
      own.set(sides.name, { mode, object: await store.git.line(["hash-object", "-w", "--stdin"], state.bytes) });
  }
  return store.withFiles(work, own);
}

/**
 * The commits since the start that a remote or the person has, and that follow none of the agent's. A remote also
 * has what the agent has pushed, so without a reflog all are taken for the agent's.
 */
async function othersCommits(git: Git, record: WorktreeRecord, part: Part, borrowed: string): Promise<Commits> {
  const since = ["rev-list", "--ignore-missing", "HEAD", `^${part.start}`];
  const listed = await git.line([...since, "--parents", "--topo-order", "--reverse", "--"]);
  if (!listed) return [];
  const reflog = await git.line(["log", "-g", "--no-show-signature", "--format=%H %gs", "HEAD", "--branches", "--"]);
  if (!reflog) return [];
  const entries = [...reflog.matchAll(/^(\w+) (.*)$/gm)];
  const own = new Set(entries.flatMap(([, id = "", what = ""]) => (ONLY_MOVES.test(what) ? [] : id)));
  const unpublished = (await git.line([...since, "--not", "--remotes", "--"])).split("\n");
  const persons = await objectsAmong(git.with({ GIT_OBJECT_DIRECTORY: join(borrowed, "objects") }), unpublished);
  const notOurs = record.branch ? [`--exclude=${record.branch.name}`] : [];
  for (const id of await newInProject(record, part, ["HEAD", ...notOurs, "--branches", "--remotes"])) persons.add(id);
  for (const id of unpublished) if (!persons.has(id)) own.add(id);
  const commits = listed.split("\n").map((line) => line.split(" "));
  for (const [id = "", ...parents] of commits) if (parents.some((parent) => own.has(parent))) own.add(id);
  return commits.filter(([id = ""]) => !own.has(id));
}

/** The commits since the start that these refs lead to in the person's repository, as it is now. */
async function newInProject({ repository }: WorktreeRecord, { path, start }: Part, refs: string[]): Promise<string[]> {
  const project = repositoryAt(join(repository, path));
  if (!project) return [];
  return (await Git.users(project).line(["rev-list", "--ignore-missing", ...refs, `^${start}`, "--"])).split("\n");
}

function latestOf(commits: Commits): string[] {
  const parents = new Set(commits.flatMap((ids) => ids.slice(1)));
  return commits.flatMap(([id = ""]) => (parents.has(id) ? [] : id));
}
