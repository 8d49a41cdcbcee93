import { join } from "node:path";
import { logged } from "../../base/log.ts";
import { messageOf } from "../../core/errors.ts";
import type { EventOf, Write } from "../../core/review/record.ts";
import { isConfined } from "../../platform/confined.ts";
import type { Git } from "../../platform/git.ts";
import { indexOf } from "../../platform/git-index.ts";
import { objectsAmong } from "../../platform/git-objects.ts";
import { type Repository, repositoryAt, repositoryOf } from "../../platform/git-repository.ts";
import { changeIndex, type Entry, fileOf, INTENT } from "../../platform/git-staged.ts";
import type { Changes, Job } from "./changes.ts";
import { isRegular } from "./file-state.ts";
import { entriesIn, type KnownIndex, leadsTo, stateOf, type Trail } from "./staging.ts";
import { namesOf, sayWhatIsStillStaged } from "./still-staged.ts";
import { type Restaged, storeState, withoutUndone } from "./unstage.ts";

/** A name that is to get another entry, if it still has the one that `trail` has left. */
type Due = Pick<Restaged, "name" | "write" | "trail">;

/**
 * Once an undo has written its files, this takes what turns have staged of that change out of the index. After a redo it
 * stages that again. An entry that anyone has changed or committed since stays as it is.
 */
export async function restage({ changes }: Job, event: EventOf<"undo" | "redo">, writes: Write[]): Promise<void> {
  const { staging, ledger } = changes;
  const byFile = new Map(writes.map((write) => [changes.fileAt(write.path), write]));
  byFile.delete(undefined);
  const applied = ledger.broughtTo && repositoryOf(ledger.broughtTo);
  if (applied) await staging.note([applied]);
  for (const [top, known] of await staging.known()) {
    const repository = repositoryAt(top);
    if (!repository) continue;
    const undone = new Map(known.undone.flatMap((each) => (each.undo === event.id ? [[each.name, each]] : [])));
    const trails =
      event.type === "undo"
        ? [...known.trails]
        : [...undone].map(([name, { trail, made }]) => [name, { ...trail, left: made }] as const);
    const due = trails.flatMap(([name, trail]): Due[] => {
      const write = byFile.get(changes.fileAt(join(top, name)));
      return write ? [{ name, write, trail }] : [];
    });
    try {
      if (due.length > 0) {
        const wanted = async (git: Git, untouched: Due[]): Promise<Restaged[]> =>
          event.type === "undo"
            ? withoutUndone(changes, git, event.id, untouched)
            : untouched.map((each) => ({ ...each, next: undone.get(each.name)?.trail as Trail }));
        remember(known, event, await setEntries(changes, repository, event.type, due, wanted));
        await staging.note([repository]);
        await staging.save();
      }
    } catch (error) {
      const state = event.type === "undo" ? "may still be staged" : "was not staged again";
      changes.say(`The change to ${namesOf(changes, due)} ${state}. Check that before you commit. ${messageOf(error)}`);
      continue;
    }
    if (event.type === "undo")
      await sayWhatIsStillStaged(changes, repository, writes).catch(logged(`The index of ${top} was not read`));
  }
}

/** Gives the `wanted` entries to those names that nobody has touched since, and returns the ones that changed. */
async function setEntries(
  changes: Changes,
  repository: Repository,
  type: "undo" | "redo",
  due: readonly Due[],
  wanted: (git: Git, untouched: Due[]) => Promise<Restaged[]>,
): Promise<Restaged[]> {
  let done: Restaged[] = [];
  await changeIndex(repository, async (git) => {
    const state = await stateOf(repository, git);
    const names = due.map(({ name }) => name);
    const at = await entriesIn(git, state, names);
    const untouched = due.filter(({ name, trail }) => leadsTo(trail, state, at(name)));
    done = await harmless(git, await available(changes, git, await wanted(git, untouched), type));
    return new Map(done.map(({ name, next }) => [name, next.left]));
  });
  return done;
}

function remember(known: KnownIndex, { type, id }: EventOf<"undo" | "redo">, done: readonly Restaged[]): void {
  const names = new Set(done.map(({ name }) => name));
  known.undone = known.undone.filter(({ undo, name }) => undo !== id || !names.has(name));
  for (const { name, trail, next } of done) {
    known.trails.set(name, next);
    if (type === "undo") known.undone.push({ undo: id, name, trail, made: next.left });
  }
}

/**
 * `git gc` prunes an object that only an earlier index had. It is stored again if it is the file that was just written.
 * Otherwise an undo goes back to the commit, and a redo does nothing.
 */
async function available(changes: Changes, git: Git, all: Restaged[], type: "undo" | "redo"): Promise<Restaged[]> {
  const objectsOf = ({ left, committed }: Trail): string[] => (left !== committed && left.match(/\w{40,}/g)) || [];
  const present = await objectsAmong(
    git,
    all.flatMap(({ next }) => objectsOf(next)),
  );
  const mayStore = !isConfined(git.workTree);
  async function entryFor({ write: { after }, trail, next }: Restaged): Promise<Entry> {
    const isThere =
      next.left === INTENT ? mayStore && isRegular(after) : objectsOf(next).every((id) => present.has(id));
    if (isThere) return next.left;
    if (mayStore && changes.copies.isStoredAs(after, fileOf(next.left)))
      return storeState(git, changes.copies.load(after));
    return type === "undo" ? trail.committed : trail.left;
  }
  const found: Restaged[] = [];
  for (const each of all) found.push({ ...each, next: { ...each.next, left: await entryFor(each) } });
  return found.filter(({ trail, next }) => next.left !== trail.left);
}

/** Leaves out a name that git is told to overlook, and one that would push out a file or a folder of the same name. */
async function harmless(git: Git, all: Restaged[]): Promise<Restaged[]> {
  if (all.length === 0) return all;
  const index = await indexOf(git);
  const due = all.filter(({ name }) => !index.get(name)?.isOverlooked);
  for (const { name, next } of due) if (!next.left) index.delete(name);
  const foldersOf = (name: string): string[] => [...name.matchAll(/\//g)].map((slash) => name.slice(0, slash.index));
  const added = due.filter(({ name, next }) => next.left && !index.has(name));
  const folders = new Set(added.length > 0 ? [...index.keys()].flatMap(foldersOf) : []);
  const clashing = new Set(
    added.filter(({ name }) => folders.has(name) || foldersOf(name).some((up) => index.has(up))),
  );
  return due.filter((each) => !clashing.has(each));
}
