import { join } from "node:path";
import type { Git } from "../../platform/git.ts";
import { differences, objectsAmong, type StoredFile } from "../../platform/git-objects.ts";
import { MODES } from "../commit/stored-files.ts";
import { type FileState, mergeStates, sameState } from "../review/file-state.ts";
import { lineEndOf, withLineEnd } from "./arrival.ts";
import { type FileSides, readSides, statesOf } from "./changes.ts";
import { borrowedBy, historyOf, nameFromTop } from "./parts.ts";
import type { Files, WorktreeRecord } from "./record.ts";
import type { Worktree } from "./worktree.ts";

/** An entry of a reflog that only leads to a commit. After any other, that commit counts as made in the worktree. */
const ONLY_MOVES =
  /^(checkout|reset|branch|fetch)\b|^(pull|merge|rebase)[^:]*(\((start|finish|abort)\):|: fast-forward$)/i;

/** What others' commits did to each file, from the top of the worktree. */
export type Upstream = Map<string, [from: FileState, to: FileState][]>;

/** What these files got from the commits that the agent merged, rebased on or checked out. It is no part of the work. */
export async function upstreamIn(files: Files, { parts }: WorktreeRecord, names: readonly string[]): Promise<Upstream> {
  const wanted = new Set(names);
  const upstream: Upstream = new Map();
  for (const [at, part] of parts.entries()) {
    const git = historyOf(files, part);
    for (const tip of part.start ? await othersCommits(git, part.start, borrowedBy(files, at)) : []) {
      // It fails where there is no common commit.
      const common = await git.line(["merge-base", part.start, tip]).catch(() => tip);
      const changes = [...(await differences(git, common, tip))]
        .map(([name, change]) => ({ name: nameFromTop(part, name), ...change }))
        .filter(({ name }) => wanted.has(name));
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

/** Gives `theirs` without what came from upstream, unless `base` has that already or the work builds on it. */
export function withoutUpstream({ name, base, theirs }: FileSides, upstream: Upstream): FileState {
  const end = lineEndOf(base) ?? lineEndOf(theirs);
  let updated = base;
  for (const [from, to] of upstream.get(name) ?? [])
    updated = mergeStates(withLineEnd(from, end), updated, withLineEnd(to, end), "ours").state;
  return mergeStates(updated, theirs, base, "ours").state;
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
 * The latest commits since `start` that a remote or the person had, and that follow none of the agent's. A remote also
 * has what the agent has pushed, so without a reflog all are taken for the agent's.
 */
async function othersCommits(git: Git, start: string, borrowed: string): Promise<string[]> {
  const since = ["rev-list", "--ignore-missing", "HEAD", `^${start}`];
  const listed = await git.line([...since, "--parents", "--topo-order", "--reverse", "--"]);
  if (!listed) return [];
  const reflog = await git.line(["log", "-g", "--no-show-signature", "--format=%H %gs", "HEAD", "--branches", "--"]);
  if (!reflog) return [];
  const entries = [...reflog.matchAll(/^(\w+) (.*)$/gm)];
  const own = new Set(entries.flatMap(([, id = "", what = ""]) => (ONLY_MOVES.test(what) ? [] : id)));
  const unpublished = (await git.line([...since, "--not", "--remotes", "--"])).split("\n");
  const persons = await objectsAmong(git.with({ GIT_OBJECT_DIRECTORY: join(borrowed, "objects") }), unpublished);
  for (const id of unpublished) if (!persons.has(id)) own.add(id);
  const tips = new Set<string>();
  for (const [id = "", ...parents] of listed.split("\n").map((line) => line.split(" "))) {
    if (parents.some((parent) => own.has(parent))) own.add(id);
    if (own.has(id)) continue;
    for (const parent of parents) tips.delete(parent);
    tips.add(id);
  }
  return [...tips];
}
