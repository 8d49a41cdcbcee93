import { join, sep } from "node:path";
import { logged } from "../../base/log.ts";
import type { FileHistory } from "../../core/review/ledger.ts";
import { OUTSIDER } from "../../core/review/record.ts";
import type { Checkpoint } from "../../platform/git-checkpoint.ts";
import { differences, renames, type StoredFile } from "../../platform/git-objects.ts";
import type { Job } from "./changes.ts";
import { type Checkpoints, coveringCheckpoint, withStates } from "./checkpoints.ts";
import { readState } from "./file-state.ts";

/** Records a file as it is now, while no turn runs. */
export function recordOutside(job: Job, { path, current }: FileHistory, state = readState(path)): void {
  job.change(path, current, state, OUTSIDER);
}

/** Moves a file's history along with it, unless its new place has one of its own. `from` may be a folder. */
export function recordMove(job: Job, from: string, to: string): void {
  const { changes } = job;
  const one = changes.fileAt(from);
  const moved = one ? [one] : [...changes.ledger.files.values()].filter(({ path }) => path.startsWith(from + sep));
  for (const file of moved) {
    const path = changes.names.of(one ? to : to + file.path.slice(from.length));
    const isFree = (changes.fileAt(path)?.state ?? "foreign") === "foreign";
    if (file.state !== "foreign" && file.current.kind !== "absent" && isFree)
      job.record({ type: "move", from: file.path, to: path });
  }
}

/** Records what happened to the work's files between two checkpoints of each folder, with no turn in between. */
export async function recordBetween(
  job: Job,
  checkpoints: Checkpoints,
  earlier: readonly Checkpoint[],
  now: readonly Checkpoint[],
): Promise<void> {
  for (const to of now) {
    const from = earlier.find(({ folder }) => folder === to.folder);
    if (from) await recordFolder(job, checkpoints, from, to).catch(logged("An earlier checkpoint is gone"));
  }
}

async function recordFolder(job: Job, checkpoints: Checkpoints, from: Checkpoint, to: Checkpoint): Promise<void> {
  const { changes } = job;
  if (changes.ledger.files.size === 0) return;
  const git = checkpoints.git(to);
  const changed = await differences(git, from.commit, to.commit);
  const fileOf = (name: string): FileHistory | undefined => changes.fileAt(join(to.folder, name));
  if ([...changed].some(([name, { after }]) => !after && fileOf(name)))
    for (const [name, newName] of await renames(git, from.commit, to.commit))
      if (fileOf(name)) recordMove(job, join(to.folder, name), join(to.folder, newName));

  const open: { file: FileHistory; after: StoredFile | undefined }[] = [];
  await changes.each("Checking", [...changed], ([name, { after }]) => {
    const file = fileOf(name);
    // An undo or a save is on record already, and git need not read its file.
    if (
      file?.state === "open" &&
      !changes.copies.isStoredAs(file.current, after) &&
      coveringCheckpoint([to], file.path)
    )
      open.push({ file, after });
  });
  await withStates(
    git,
    open.map(({ after }) => after),
    (next) =>
      changes.each("Listing", open, async ({ file }) => job.change(file.path, file.current, await next(), OUTSIDER)),
  );
}
