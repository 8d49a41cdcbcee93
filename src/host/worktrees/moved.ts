import { join, posix } from "node:path";
import { Git } from "../../platform/git.ts";
import { filesIn } from "../../platform/git-objects.ts";
import { repositoryAt } from "../../platform/git-repository.ts";
import { ABSENT, type FileState, isRegular, readState } from "../review/file-state.ts";
import { breathe } from "../review/pace.ts";
import type { Applied } from "./applied.ts";
import { statesIn, statesOf } from "./changes.ts";
import { statsOf } from "./folders.ts";
import { nameFromTop } from "./parts.ts";
import type { WorktreeRecord } from "./record.ts";
import { renamesAmong } from "./renamed.ts";

/** How many of the files that are gone from the project are compared with how many of its new ones. */
const MOST_COMPARED = 1000;

/** Where the person has moved those of these files that their project no longer has, as far as that is beyond doubt. */
export async function movedByPerson(
  store: Git,
  record: WorktreeRecord,
  applied: Applied,
  names: readonly string[],
): Promise<Map<string, string>> {
  const isThere = (name: string): boolean => statsOf(join(record.repository, name))?.isDirectory() === false;
  const moved = new Map<string, string>();
  const missing = names.filter((name) => !isThere(name));
  const began = await statesIn(store, record.baseline, missing);
  const lost = missing.flatMap((name, at) => {
    const [known, base] = [applied.movedTo.get(name), applied.lastSeen(name) ?? (began[at] as FileState)];
    if (known !== undefined && isThere(known)) moved.set(name, known);
    // Apply's own file may be gone through an undo, and then a file that is merely like it must not take its place.
    const mustBeSame = known === undefined && began[at]?.kind === "absent";
    return isRegular(base) && !moved.has(name) ? { name, base, theirs: ABSENT, mustBeSame } : [];
  });
  if (lost.length === 0) return moved;

  const [baseline, listed] = await Promise.all([filesIn(store, record.baseline), namesInProject(record)]);
  const lostNames = new Set(lost.map(({ name }) => name));
  const lastParts = new Set(lost.map(({ name }) => posix.basename(name)));
  const likeliest = (all: string[]): string[] => {
    const rank = (name: string): number => Number(lastParts.has(posix.basename(name)));
    return all.sort((a, b) => rank(b) - rank(a)).slice(0, MOST_COMPARED);
  };
  // A new file may have been made from one that the agent did not touch.
  const others = likeliest([...baseline.keys()].filter((name) => !listed.has(name) && !lostNames.has(name)));
  const bases = await statesOf(
    store,
    others.map((name) => baseline.get(name)),
  );
  const rivals = others.map((name, at) => ({ name, base: bases[at] as FileState, theirs: ABSENT }));
  const taken = new Set([...applied.names, ...moved.values()]);
  const largest = lost.reduce((most, { base }) => Math.max(most, base.bytes.length), 0);
  const created: typeof rivals = [];
  for (const name of likeliest([...listed].filter((each) => !baseline.has(each) && !taken.has(each)))) {
    await breathe();
    const path = join(record.repository, name);
    // It cannot share half of its text with a file that is so much smaller.
    const theirs = (statsOf(path)?.size ?? 0) > 3 * largest ? ABSENT : readState(path);
    if (isRegular(theirs)) created.push({ name, base: ABSENT, theirs });
  }

  const renames = renamesAmong([...lost, ...rivals], created);
  for (const old of lost) {
    const file = renames(old);
    if (!file || (old.mustBeSame && !file.theirs.bytes.equals(old.base.bytes))) continue;
    moved.set(old.name, file.name);
    applied.follow(old.name, file.name);
  }
  return moved;
}

/** The files that the project has now, but for those that git ignores. */
async function namesInProject({ repository, parts }: WorktreeRecord): Promise<Set<string>> {
  const names = new Set<string>();
  for (const part of parts) {
    const project = repositoryAt(join(repository, part.path));
    if (!project) continue;
    const list = (...kinds: string[]): Promise<string[]> => Git.users(project).list(["ls-files", "-z", ...kinds]);
    for (const name of await list("--cached", "--others", "--exclude-standard")) names.add(nameFromTop(part, name));
    for (const name of await list("--deleted")) names.delete(nameFromTop(part, name));
  }
  return names;
}
