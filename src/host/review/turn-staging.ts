import type { TurnRecord } from "../../core/review/ledger.ts";
import type { Version } from "../../core/review/record.ts";
import { type Repository, repositoryAt, repositoryOf } from "../../platform/git-repository.ts";
import { type Entry, fileOf } from "../../platform/git-staged.ts";
import { isInside } from "../../platform/real-path.ts";
import { realOrGiven } from "../files/paths.ts";
import type { Job } from "./changes.ts";
import { nameIn } from "./checkpoints.ts";
import type { Copies } from "./copies.ts";

/** Counts what has been staged in a work's folders since the last call to `turn`, or else to the person. */
export async function noteStaging(
  job: Job,
  folders: readonly string[],
  turn?: TurnRecord,
  isShared = false,
): Promise<void> {
  const { staging } = job.changes;
  const known = await staging.known();
  const due = (await repositoriesOf(job, folders)).filter(({ top }) => !turn || known.has(top));
  await staging.note(due, turn?.id, isShared);
}

/**
 * A nested repository is found only with its first changed file, so nothing is known of its index before that turn. An entry
 * counts to the turn if it is what the turn made of a file that was as committed.
 */
export async function noteFirstStaging(job: Job, folders: readonly string[], turn: TurnRecord): Promise<void> {
  const { staging, copies } = job.changes;
  const known = await staging.known();
  const found = (await repositoriesOf(job, folders)).filter(({ top }) => !known.has(top));
  await staging.note(found);
  for (const { top } of found) {
    const index = known.get(top);
    if (!index || index.unfinished) continue;
    for (const { path, steps, current } of turn.files) {
      const name = nameIn({ folder: top }, path) ?? "";
      const { committed, entry: left } = index.staged.get(name) ?? {};
      const first = steps.find((step) => step.type === "change" && step.author.turn === turn.id);
      if (committed === undefined || left === undefined || first?.type !== "change") continue;
      if (isEntryOf(copies, first.before, committed) && isEntryOf(copies, current, left))
        index.trails.set(name, { steps: [{ turn: turn.id, before: committed }], left, committed });
    }
    await staging.save();
  }
}

function isEntryOf(copies: Copies, version: Version, entry: Entry): boolean {
  return entry ? copies.isStoredAs(version, fileOf(entry)) : version.kind === "absent";
}

/** The repository that a worktree's changes are applied to is not among them, since no turn works there. */
async function repositoriesOf({ changes }: Job, given: readonly string[]): Promise<Repository[]> {
  const folders = await Promise.all(given.map(realOrGiven));
  const nested = [...changes.ledger.heads.keys()].filter((top) => folders.some((folder) => isInside(top, folder)));
  const all = [...folders.map((folder) => repositoryOf(folder)), ...nested.map(repositoryAt)];
  return [...new Map(all.flatMap((each) => (each ? [[each.top, each] as const] : []))).values()];
}
