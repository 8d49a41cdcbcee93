import { covers } from "../../platform/git-checkpoint.ts";
import { differences, type StoredFile } from "../../platform/git-objects.ts";
import { MODES } from "../commit/stored-files.ts";
import { type FileState, mergeStates, sameState } from "../review/file-state.ts";
import { lineEndOf, sharedPart, withLineEnd } from "./arrival.ts";
import { type History, historiesOf, othersSpans, type Span, sharedSpans } from "./authorship.ts";
import { type FileSides, readSides } from "./changes.ts";
import { asCheckedOut } from "./checked-out.ts";
import { historyOf, nameFromTop } from "./parts.ts";
import type { WorktreeRecord } from "./record.ts";
import type { Worktree } from "./worktree.ts";

/** What others' commits did to one file, the earliest first. */
type Steps = { from: FileState; to: FileState; followsWork: boolean }[];

/** By each file's name from the top of the worktree. */
export type UpstreamChanges = Map<string, Steps>;

/** The commits of others that the agent merged, rebased on or checked out. What they changed is no part of the work. */
export class Upstream {
  private constructor(
    private readonly worktree: Worktree,
    private readonly record: WorktreeRecord,
    private readonly histories: readonly History[],
  ) {}

  static async of(worktree: Worktree, record: WorktreeRecord): Promise<Upstream> {
    return new Upstream(worktree, record, await historiesOf(worktree.files, record));
  }

  /** What came from those that the project has checked out too. Both sides go on from there. */
  shared(): Promise<UpstreamChanges> {
    return this.#changes(sharedSpans, (name) => covers(this.record, name));
  }

  /** What these files got from the rest. */
  unshared(names: ReadonlySet<string>): Promise<UpstreamChanges> {
    return this.#changes(
      (history) => othersSpans(history, history.shared),
      (name) => names.has(name),
    );
  }

  all(names: ReadonlySet<string>): Promise<UpstreamChanges> {
    return this.#changes(othersSpans, (name) => names.has(name));
  }

  async #changes(spansOf: (history: History) => Span[], isWanted: (name: string) => boolean): Promise<UpstreamChanges> {
    const { worktree, record } = this;
    const found: UpstreamChanges = new Map();
    for (const history of this.histories) {
      const { part } = history;
      const git = historyOf(worktree.files, part);
      for (const { from, to, followsWork } of spansOf(history)) {
        // It fails where there is no common commit.
        const since = from || (await git.line(["merge-base", part.start, to]).catch(() => to));
        const changes = [...(await differences(git, since, to))].filter(([name]) => isWanted(nameFromTop(part, name)));
        const stored = changes.flatMap(([name, { before, after }]) =>
          [before, after].map((file) => [name, file] as const),
        );
        const states = await asCheckedOut(worktree, record, part, stored);
        for (const [at, [inPart]] of changes.entries()) {
          const name = nameFromTop(part, inPart);
          const [from, to] = states.slice(at * 2, at * 2 + 2) as [FileState, FileState];
          found.set(name, [...(found.get(name) ?? []), { from, to, followsWork }]);
        }
      }
    }
    return found;
  }
}

/** Gives `base` with what came from upstream, wherever it has no other change to those lines. */
export function withUpstream({ base, theirs }: Omit<FileSides, "name">, steps: Steps = []): FileState {
  const end = lineEndOf(base) ?? lineEndOf(theirs);
  let updated = base;
  for (const { from, to } of steps)
    updated = mergeStates(withLineEnd(from, end), updated, withLineEnd(to, end), "ours").state;
  return updated;
}

/** Gives `theirs` without what came from upstream, unless `base` has that already or the work builds on it. */
export function withoutUpstream({ base, theirs }: FileSides, steps: Steps = []): FileState {
  const end = lineEndOf(theirs) ?? lineEndOf(base);
  let own = theirs;
  // These may have changed the work's own lines, which `base` lacks, so they are taken back where they are.
  for (const step of steps.filter(({ followsWork }) => followsWork).toReversed()) {
    const [from, to] = [withLineEnd(step.from, end), withLineEnd(step.to, end)];
    own = mergeStates(to, own, sharedPart(from, to, withLineEnd(base, end)), "ours").state;
  }
  const beneath = steps.filter(({ followsWork }) => !followsWork);
  return mergeStates(withUpstream({ base, theirs }, beneath), own, base, "ours").state;
}

/** The tree of the work without what came from upstream. It stays for as long as the worktree's lock is held. */
export async function ownWork(worktree: Worktree, record: WorktreeRecord): Promise<string> {
  const { store } = worktree;
  const { baseline, work } = record;
  const changes = await differences(store.git, baseline, work);
  const upstream = await (await Upstream.of(worktree, record)).all(new Set(changes.keys()));
  const own = new Map<string, StoredFile | undefined>();
  for (const sides of await readSides(store.git, [...upstream.keys()], baseline, work)) {
    const state = withoutUpstream(sides, upstream.get(sides.name));
    const mode = MODES[state.kind];
    if (sameState(state, sides.base)) own.set(sides.name, changes.get(sides.name)?.before);
    else if (mode && !sameState(state, sides.theirs))
      own.set(sides.name, { mode, object: await store.git.line(["hash-object", "-w", "--stdin"], state.bytes) });
  }
  return store.withFiles(work, own);
}
