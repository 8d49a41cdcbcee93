import { join, sep } from "node:path";
import type { FileHistory } from "../../core/review/ledger.ts";
import { OUTSIDER } from "../../core/review/record.ts";
import type { Checkpoint } from "../../platform/git-checkpoint.ts";
import { differences, renames } from "../../platform/git-objects.ts";
import type { Changes } from "./changes.ts";
import { type Checkpoints, coveringCheckpoint, withStates } from "./checkpoints.ts";
import { readState } from "./file-state.ts";

/** Records a file as it is now, while no turn runs. */
export function seeOutside(changes: Changes, { path, current }: FileHistory, state = readState(path)): void {
  changes.change(path, current, state, OUTSIDER);
}

/** The changes to a file follow it, unless its new place has changes of its own. `from` may be a folder. */
export function followMove(changes: Changes, from: string, to: string): void {
  const one = changes.fileAt(from);
  const moved = one ? [one] : [...changes.ledger.files.values()].filter(({ path }) => path.startsWith(from + sep));
  for (const file of moved) {
    const path = changes.names.of(one ? to : to + file.path.slice(from.length));
    const isFree = (changes.fileAt(path)?.state ?? "foreign") === "foreign";
    if (file.state !== "foreign" && file.current.kind !== "absent" && isFree)
      changes.record({ type: "move", from: file.path, to: path });
  }
}

/** Records what happened to the session's files between two checkpoints of a folder, with no turn in between. */
export async function followBetween(
  changes: Changes,
  checkpoints: Checkpoints,
  from: Checkpoint,
  to: Checkpoint,
): Promise<void> {
  if (changes.ledger.files.size === 0) return;
  const git = checkpoints.git(to);
  const changed = await differences(git, from.commit, to.commit);
  const fileOf = (name: string): FileHistory | undefined => changes.fileAt(join(to.folder, name));
  if ([...changed].some(([name, { after }]) => !after && fileOf(name)))
    for (const [name, newName] of await renames(git, from.commit, to.commit))
      if (fileOf(name)) followMove(changes, join(to.folder, name), join(to.folder, newName));

  const open = [...changed].flatMap(([name, { after }]) => {
    const file = fileOf(name);
    return file?.state === "open" && coveringCheckpoint([to], file.path) ? { file, after } : [];
  });
  await withStates(
    git,
    open.map(({ after }) => after),
    (next) =>
      changes.each("Listing", open, async ({ file }) =>
        changes.change(file.path, file.current, await next(), OUTSIDER),
      ),
  );
}
