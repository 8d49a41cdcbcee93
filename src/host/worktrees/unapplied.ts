import { readdir } from "node:fs/promises";
import { join } from "node:path";
import { covers } from "../../platform/git-checkpoint.ts";
import { type FileState, mergeStates, sameState } from "../review/file-state.ts";
import { breathe } from "../review/pace.ts";
import { Applied } from "./applied.ts";
import { lineEndOf, withLineEnd } from "./arrival.ts";
import { changedNames, type FileSides, readSides, stateOnDisk } from "./changes.ts";
import { isRealFolder } from "./folders.ts";
import { changedLeftOut } from "./left-out.ts";
import { movedByPerson } from "./moved.ts";
import { byCommands, repositoriesAmong } from "./not-work.ts";
import { commitsAside } from "./parts.ts";
import { isProjectThere } from "./project.ts";
import type { WorktreeRecord } from "./record.ts";
import { withoutUpstreamRenames, withPersonsNames } from "./renamed.ts";
import { Upstream, withoutUpstream, withUpstream } from "./upstream.ts";
import type { Worktree } from "./worktree.ts";

export interface LeftOut {
  name: string;
  reason: string;
}

export interface Unapplied {
  /** What an Apply would merge into the person's files. */
  changes: FileSides[];
  /** What somebody made or changed there, and no Apply brings. */
  leftOut: LeftOut[];
  /** The files that the set-up or the check command wrote. They are no work. */
  byCommands: string[];
  /** The files in which others' commits brought changes that the person lacks. Those are no work either. */
  fromUpstream: string[];
  /** The subjects of the commits that were made there and are not checked out. */
  commitsAside: string[];
  /** The branch that has the work as it is now. */
  branch: string | undefined;
}

/** What the worktree has and the person's files do not. It follows from the two folders, so no session is needed. */
export function unapplied(worktree: Worktree): Promise<Unapplied> {
  return worktree.stored(async (record) => {
    const { top, store } = worktree;
    const repositories = repositoriesAmong(top, await changedNames(store.git, record.baseline, record.files), record);
    const isApart = (name: string): boolean => repositories.some((folder) => name.startsWith(`${folder}/`));
    const unstored = (await changedLeftOut(top, record)).filter((name) => !isApart(name));
    const pending = await pendingChanges(worktree, record);
    return {
      ...pending,
      leftOut: [
        ...pending.leftOut,
        ...repositories.map((name) => ({ name, reason: "it is a repository of its own" })),
        ...unstored.map((name) => ({ name, reason: "git ignores it, or it is too large" })),
        ...(await remainsOf(worktree)).map((name) => ({ name, reason: "it is left from an earlier folder" })),
      ],
      byCommands: [...(await byCommands(store.git, record)).keys()].filter((name) => !isApart(name)),
      commitsAside: await commitsAside(worktree.files, record.parts),
      branch: record.branch?.work === record.work ? record.branch.name : undefined,
    };
  });
}

/** Under the worktree's lock. */
export async function pendingChanges(
  worktree: Worktree,
  record: WorktreeRecord,
): Promise<Pick<Unapplied, "changes" | "fromUpstream" | "leftOut">> {
  const { store, files } = worktree;
  const applied = await Applied.open(files.applied);
  const changed = await changedNames(store.git, record.baseline, record.work);
  const upstream = await Upstream.of(worktree, record);
  const shared = await upstream.shared();
  // A file that was applied, or that came from upstream, may since be back as it began. It may also be ignored.
  const earlier = [...applied.names.filter((name) => covers(record, name)), ...shared.keys()];
  const names = [...new Set([...changed, ...earlier])].sort();
  const stored = await readSides(store.git, names, record.baseline, record.work);
  const unshared = await upstream.unshared(new Set(names));
  const { sides, renamed } = withoutUpstreamRenames(record.repository, stored, unshared);
  const isThere = isProjectThere(record);
  // Where the worktree has a commit of the person's that renamed a file, it has their name for it too.
  const followed = names.filter((name) => shared.get(name)?.at(-1)?.to.kind !== "absent");
  const moved = await movedByPerson(store.git, record, applied, isThere ? followed : []);
  const [changes, fromUpstream, leftOut]: [FileSides[], string[], LeftOut[]] = [[], [], []];
  for (const each of withPersonsNames(sides, moved)) {
    await breathe();
    const now = isThere ? await stateOnDisk(store.git, join(record.repository, each.movedTo ?? each.name)) : each.base;
    const all = isThere ? towards(now, each, applied.reached(each.name, now)) : each;
    const whole = { ...all, base: withUpstream(all, shared.get(each.name)) };
    const own = { ...whole, theirs: withoutUpstream(whole, unshared.get(each.name)) };
    const merged = ({ base, theirs }: FileSides): FileState => mergeStates(base, now, theirs, "theirs").state;
    const after = merged(own);
    if (each.movedTo && after.kind === "absent")
      leftOut.push({ name: each.name, reason: `you moved it to ${each.movedTo}, and the agent deleted or renamed it` });
    else if (!sameState(after, now)) changes.push({ ...own, movedTo: each.movedTo });
    if (renamed.has(each.name) || (unshared.has(each.name) && !sameState(after, merged(whole))))
      fromUpstream.push(each.name);
  }
  await applied.save();
  return { changes, fromUpstream, leftOut };
}

/** Notes what has been taken back, before the person can edit those lines and so hide it. */
export function noteTakenBack(worktree: Worktree): Promise<void> {
  return worktree.locked(async (record) => {
    const applied = await Applied.open(worktree.files.applied);
    const [{ git }, names] = [worktree.store, isProjectThere(record) ? applied.names : []];
    const moved = await movedByPerson(git, record, applied, names);
    for (const name of names) {
      await breathe();
      applied.reached(name, await stateOnDisk(git, join(record.repository, moved.get(name) ?? name)));
    }
    await applied.save();
  });
}

/** The change that is still to be made. Git may have written either side's file anew, with other line ends. */
function towards(now: FileState, { name, base: baseline, theirs }: FileSides, reached = baseline): FileSides {
  const end = lineEndOf(now);
  const base = withLineEnd(reached, end);
  const isOwnChange = lineEndOf(baseline) !== lineEndOf(theirs) && !mergeStates(base, now, theirs, "ours").conflict;
  return { name, base, theirs: isOwnChange ? theirs : withLineEnd(theirs, end) };
}

/** Folders that were in the worktree's place, of which we know nothing. */
async function remainsOf({ home, exists, files }: Worktree): Promise<string[]> {
  const paths = (await readdir(home)).map((name) => join(home, name));
  return paths.filter((path) => path.startsWith(files.tree) && !(exists && path === files.tree) && isRealFolder(path));
}
