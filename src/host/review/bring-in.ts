import { isInside } from "../../platform/real-path.ts";
import type { Work } from "../work/work.ts";
import type { Job } from "./changes.ts";
import { planWrite, type WritePlan } from "./file-plan.ts";
import { type FileState, isText, mergeStates, readStateWhenFree, sameState } from "./file-state.ts";
import { recordOutside } from "./outside.ts";
import { type PlannedWrite, type Skipped, writeAll } from "./restore.ts";
import type { UndoServices } from "./undo.ts";
import { askAboutOverlaps, questioned } from "./undo-questions.ts";

/** The change from `base` to `theirs` is merged into a file. */
export interface Change {
  base: FileState;
  theirs: FileState;
  /** For a new file, the one that it was, which another change deletes. What the person has made of that comes along. */
  from?: { path: string; base: FileState; yours: FileState } | undefined;
}

/** A file that is about to go from `before` to `after`. Unless `isWhole`, the person has kept some lines of their own. */
export interface Arrival<File> {
  file: File;
  before: FileState;
  after: FileState;
  isWhole: boolean;
}

export interface Brought<File extends Change> {
  id: string;
  title: string;
  /** The real path of the folder that the files are in. */
  folder: string;
  files: readonly (File & { path: string })[];
  /** Called once the person has answered. If it rejects, nothing is written. */
  willWrite?(arrivals: Iterable<Arrival<File>>): Promise<void>;
}

export interface BroughtIn<File> {
  written: number;
  /** The files that did not get all of their change. */
  skipped: { file: File; reason: string }[];
}

/** What was on the list of the work's own files counts as kept, so that it then has only what was brought in. */
export async function bringIn<File extends Change>(
  work: Work,
  { id, title, folder, files, willWrite }: Brought<File>,
  services: UndoServices,
): Promise<BroughtIn<File> | undefined> {
  const { changes, tracker, questions } = services;
  const plans: (WritePlan & { file: { path: string }; given: File & { path: string }; conflict: boolean })[] = [];
  const moved = new Map(files.flatMap(({ from, path }) => (from ? [[from.path, { ...from, to: path }]] : [])));
  await changes.run(() =>
    changes.each("Checking", files, async (given) => {
      const { theirs, from } = given;
      const path = changes.names.of(given.path);
      const now = await readStateWhenFree(path);
      const isMoving = from && now.kind === "absent";
      const [base, yours] = isMoving ? [from.base, from.yours] : [moved.get(given.path)?.yours ?? given.base, now];
      const { state, conflict } = mergeStates(base, yours, theirs, "theirs");
      if (sameState(state, now)) return;
      const ours = conflict ? mergeStates(base, yours, theirs, "ours").state : state;
      const plan = await planWrite(services, { path, current: changes.copies.keep(now) }, { now, ours, theirs: state });
      if (isMoving) plan.texts = () => textsOf(yours, state);
      plans.push({ ...plan, file: { path }, given, conflict, overlap: plan.overlap || conflict });
    }),
  );
  const possible = plans.filter(({ uncopied }) => !uncopied);
  const overlapping = questioned(
    possible.filter(({ overlap }) => overlap),
    (path) => path.slice(folder.length + 1),
  );
  const sides = await askAboutOverlaps(questions, overlapping, "apply");
  if (!sides) return undefined;

  return changes.run(async (job) => {
    work.check("apply");
    await tracker.closeForGood(job);
    const chosen = possible.map((plan) => {
      const side = sides.get(plan.file.path) ?? "ours";
      return { ...plan, planned: plan.write(side), isWhole: !plan.overlap || side === "theirs" };
    });
    function* arrivals(): Generator<Arrival<File>> {
      for (const { given, planned, isWhole, conflict } of chosen) {
        // Where their unsaved lines win, the next save takes the change off the disk again.
        if (!planned || (!isWhole && !conflict)) continue;
        const { before, after } = planned.write;
        yield { file: given, before: changes.copies.load(before), after: changes.copies.load(after), isWhole };
      }
    }
    await willWrite?.(arrivals());
    const planned = chosen.flatMap(({ planned, given }) => {
      const to = moved.get(given.path)?.to;
      return planned ? { ...planned, movesTo: to && changes.names.of(to) } : [];
    });
    const failed = planned.length > 0 ? await writeAsTurn(job, { id, title, folder }, planned, services) : [];
    const reasons = new Map([
      ...plans.flatMap(({ uncopied, file }) =>
        uncopied ? [[file.path, "it is too large or cannot be read"] as const] : [],
      ),
      ...chosen.flatMap(({ isWhole, file }) => (isWhole ? [] : [[file.path, "you kept your own lines"] as const])),
      ...failed.map(({ path, reason }) => [path, reason] as const),
    ]);
    const skipped = plans.flatMap(({ file, given }) => {
      const reason = reasons.get(file.path);
      return reason === undefined ? [] : { file: given, reason };
    });
    return { written: planned.length - failed.length, skipped };
  });
}

function textsOf(yours: FileState, changed: FileState): ReturnType<WritePlan["texts"]> {
  return isText(yours) && isText(changed) ? { yours: yours.bytes.toString(), changed: changed.bytes.toString() } : {};
}

/** An Apply that was cut short goes on as the same turn, so that one undo takes back both parts. */
async function writeAsTurn(
  job: Job,
  { title, folder, ...fresh }: Pick<Brought<Change>, "id" | "title" | "folder">,
  planned: (PlannedWrite & { movesTo: string | undefined })[],
  services: UndoServices,
): Promise<Skipped[]> {
  const { changes } = services;
  const { ledger } = changes;
  const { checkpoints } = ledger;
  const last = ledger.turns.at(-1);
  const { id, at } = last?.broughtTo && last.missed && !ledger.isUndone(last) ? last : { ...fresh, at: Date.now() };
  const own = [...ledger.files.values()].filter((file) => changes.isListed(file) && isInside(file.path, changes.cwd));
  job.record({ type: "keep", paths: own.map(({ path }) => path) });
  job.record({ type: "turn", id, title, at, checkpoints: [], branches: [], broughtTo: folder });
  for (const { path, before, after } of planned.map(({ write }) => write))
    job.record({ type: "change", path, before, after, author: { by: "agent", turn: id } });
  const unwritten = new Set(planned.map(({ write }) => write.path));
  try {
    const write = (some: PlannedWrite[]) => writeAll(job, some, at, services, (path) => unwritten.delete(path));
    const moving = planned.filter(({ movesTo }) => movesTo);
    const failed = await write(planned.filter(({ movesTo }) => !movesTo));
    if (moving.length === 0) return failed;
    // The person's edits stay under the old name until they are on disk under the new one.
    const written = new Set(planned.flatMap(({ write: { path } }) => (unwritten.has(path) ? [] : path)));
    const hasMoved = ({ movesTo = "" }: (typeof planned)[number]): boolean => written.has(movesTo);
    for (const each of moving)
      if (!hasMoved(each)) failed.push({ path: each.write.path, reason: "it could not be renamed" });
    return [...failed, ...(await write(moving.filter(hasMoved)))];
  } finally {
    const missed = unwritten.size > 0 ? "some of its files could not be written" : undefined;
    job.record({ type: "end", checkpoints, cautions: [], missed });
    for (const file of [...unwritten].flatMap((path) => ledger.files.get(path) ?? [])) recordOutside(job, file);
  }
}
