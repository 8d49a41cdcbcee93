import { styledLike } from "../../core/files/text-style.ts";
import { isInside } from "../../platform/real-path.ts";
import type { Documents } from "../files/documents.ts";
import type { Work } from "../work/work.ts";
import type { Job } from "./changes.ts";
import { planWrite, type WritePlan } from "./file-plan.ts";
import { type FileState, isText, mergeStates, readStateWhenFree, sameState } from "./file-state.ts";
import { recordOutside } from "./outside.ts";
import { type PlannedWrite, type Skipped, writeAll } from "./restore.ts";
import type { UndoServices } from "./undo.ts";
import { askAboutOverlaps, questioned } from "./undo-questions.ts";

const GONE = "you deleted or moved it";

/** The change from `base` to `theirs` is merged into a file. */
export interface Change {
  base: FileState;
  theirs: FileState;
  /** For a new file, the one that it was, which another change deletes. What the person has made of that comes along. */
  from?: { path: string; base: FileState } | undefined;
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

interface Plan<File> extends WritePlan {
  file: { path: string };
  given: File;
  conflict: boolean;
  /** The person no longer has the file that is changed. */
  isGone: boolean;
}

/** A file of the person's that gets another name. `yours` has its `unsaved` text, if there is any. */
interface Moving {
  to: string;
  yours: FileState;
  unsaved?: string | undefined;
}

/** What was on the list of the work's own files counts as kept, so that it then has only what was brought in. */
export async function bringIn<File extends Change>(
  work: Work,
  { id, title, folder, files, willWrite }: Brought<File>,
  services: UndoServices,
): Promise<BroughtIn<File> | undefined> {
  const { changes, tracker, questions, documents } = services;
  const moved = await movingAmong(files, documents);
  const plans = await planAll(
    files.filter(({ path }) => moved.get(path)?.unsaved === undefined),
    moved,
    services,
  );
  const asked = [...plans.values()].filter(({ uncopied, overlap }) => overlap && !uncopied);
  const gone = new Set(asked.flatMap(({ isGone, file }) => (isGone ? file.path : [])));
  const labelOf = (path: string): string => path.slice(folder.length + 1) + (gone.has(path) ? ` (${GONE})` : "");
  const sides = await askAboutOverlaps(questions, questioned(asked, labelOf), "apply");
  if (!sides) return undefined;

  // A document cannot be given another name. So it is saved, as in the editor's refactorings, and planned again.
  const saved = new Set<string>();
  for (const [path, { to, unsaved }] of moved) {
    if (unsaved === undefined) continue;
    const document = await documents.unsaved(path);
    // An answer holds only for the text that was asked about.
    if (document?.text !== unsaved) sides.delete(changes.names.of(to));
    await document?.save();
    moved.set(path, { to, yours: await readStateWhenFree(path) });
    saved.add(path).add(to);
  }
  const again = files.filter(({ path }) => saved.has(path));
  for (const given of again) plans.delete(given);
  const all = [...plans.values(), ...(await planAll(again, moved, services)).values()];
  const possible = all.filter(({ uncopied }) => !uncopied);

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
      ...all.flatMap(({ uncopied, file }) =>
        uncopied ? [[file.path, "it is too large or cannot be read"] as const] : [],
      ),
      ...chosen.flatMap(({ isWhole, isGone, file }) =>
        isWhole ? [] : [[file.path, isGone ? GONE : "you kept your own lines"] as const],
      ),
      ...failed.map(({ path, reason }) => [path, reason] as const),
    ]);
    const skipped = all.flatMap(({ file, given }) => {
      const reason = reasons.get(file.path);
      return reason === undefined ? [] : { file: given, reason };
    });
    return { written: planned.length - failed.length, skipped };
  });
}

/** By each file's old path. */
async function movingAmong(
  files: readonly (Change & { path: string })[],
  documents: Documents,
): Promise<Map<string, Moving>> {
  const moved = new Map<string, Moving>();
  for (const { from, path: to } of files) {
    if (!from) continue;
    const [disk, unsaved] = [await readStateWhenFree(from.path), (await documents.unsaved(from.path))?.text];
    const bytes = unsaved === undefined ? disk.bytes : Buffer.from(styledLike(disk.bytes.toString(), unsaved));
    moved.set(from.path, { to, yours: { ...disk, bytes }, unsaved });
  }
  return moved;
}

/** Changes nothing. A file that is already as it should be has no plan. */
async function planAll<File extends Change & { path: string }>(
  files: readonly File[],
  moved: ReadonlyMap<string, Moving>,
  services: UndoServices,
): Promise<Map<File, Plan<File>>> {
  const { changes } = services;
  const plans = new Map<File, Plan<File>>();
  async function planOne(given: File): Promise<void> {
    const { theirs, from } = given;
    const path = changes.names.of(given.path);
    const now = await readStateWhenFree(path);
    const old = from && now.kind === "absent" ? moved.get(from.path) : undefined;
    const [base, yours] = from && old ? [from.base, old.yours] : [moved.get(given.path)?.yours ?? given.base, now];
    const { state, conflict } = mergeStates(base, yours, theirs, "theirs");
    if (sameState(state, now)) return;
    const ours = conflict ? mergeStates(base, yours, theirs, "ours").state : state;
    const plan = await planWrite(services, { path, current: changes.copies.keep(now) }, { now, ours, theirs: state });
    const isGone = conflict && yours.kind === "absent";
    if (old || isGone) plan.texts = () => ({ ...textsOf(yours, state), isGone });
    plans.set(given, { ...plan, file: { path }, given, conflict, isGone, overlap: plan.overlap || conflict });
  }
  if (files.length > 0) await changes.run(() => changes.each("Checking", files, planOne));
  return plans;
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
