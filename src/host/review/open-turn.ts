import type { TurnRecord } from "../../core/review/ledger.ts";
import type { Author } from "../../core/review/record.ts";
import type { Checkpoint } from "../../platform/git-checkpoint.ts";
import { haveSwitched } from "../../platform/git-repository.ts";
import type { Changes, Job } from "./changes.ts";
import type { Checkpoints, Taken } from "./checkpoints.ts";
import type { Commits } from "./commits.ts";
import { readState } from "./file-state.ts";
import { modesLeftBy } from "./modes.ts";
import { recordOutside } from "./outside.ts";
import type { Presence } from "./presence.ts";
import { TurnFiles } from "./turn-files.ts";
import { TurnScans } from "./turn-scans.ts";
import { noteFirstStaging, noteStaging } from "./turn-staging.ts";

export interface TurnServices {
  changes: Changes;
  checkpoints: Checkpoints;
  commits: Commits;
  presence: Presence;
  folders: readonly string[];
  /** Takes checkpoints for this work. The ledger's, and those in `keep`, stay readable. */
  take(folders: readonly string[], keep?: readonly Checkpoint[]): Promise<Taken>;
}

/** A turn from its first checkpoint until its end is on record. */
export class OpenTurn {
  readonly files: TurnFiles;
  /** Why the turn could not be recorded from its start, if that is so. */
  missed: string | undefined;
  /** Set once the agent is done. If the last checkpoint fails, the turn stays open for another try. */
  hasEnded = false;
  /** Why changes that are not the turn's may be among its own. */
  caution: string | undefined;
  /** Each pair of another work's turn and a file, once the chat has said that both turns changed that file. */
  readonly shared = new Set<string>();
  /** The commit that each repository had checked out when the turn began. */
  heads: ReadonlyMap<string, string>;
  readonly #scans: TurnScans;
  #scannedAt: number;

  constructor(
    readonly record: TurnRecord,
    private readonly services: TurnServices,
  ) {
    const { changes, checkpoints } = services;
    changes.staging.savedInTurn.clear();
    this.files = new TurnFiles(record, changes.ledger.checkpoints, changes, checkpoints);
    this.#scans = new TurnScans(this.files, changes, checkpoints);
    this.#scannedAt = record.resumedFrom ? Date.now() : record.at;
    this.heads = new Map(changes.ledger.heads);
  }

  /** Takes a checkpoint and records what has changed. Returns why that was not possible, if it was not. */
  async scan(job: Job, authorOf?: (path: string) => Author | undefined): Promise<string | undefined> {
    const { files } = this;
    let problem: string | undefined;
    await this.services.commits.around(
      job,
      async () => {
        problem = await this.#scans.record(job, await this.#take(), authorOf);
      },
      ({ path }) => files.recordFile(job, path, readState(path)),
    );
    return problem;
  }

  /**
   * Records the turn's end. If the last checkpoint fails, the turn stays open unless `giveUp` is set. `onTaken` is called
   * once later changes can no longer be taken for the turn's.
   */
  async close(job: Job, { giveUp = false, onTaken = (): void => {} } = {}): Promise<string | undefined> {
    const { commits, folders } = this.services;
    const [taken] = await Promise.all([this.#take(), noteStaging(job, folders, this.record)]);
    await this.#scans.recordUncovered(job);
    const hasSwitched = haveSwitched(folders, this.record.branches);
    onTaken();
    const problem = await this.#scans.record(job, taken);
    const failure = problem && `its last checkpoint failed (${problem})`;
    if (failure && !giveUp) {
      this.caution = "The turn's end could not be recorded at once, so later changes are included.";
      return failure;
    }
    const cautions = [this.caution ?? [], hasSwitched ? "The branch was switched during the turn." : []].flat();
    const missed = failure ?? this.missed ?? this.#scans.missed;
    job.record({ type: "end", checkpoints: this.files.latest, cautions, missed, modes: modesLeftBy(this.record) });
    await commits.around(
      job,
      () => {},
      (file) => recordOutside(job, file),
    );
    await noteFirstStaging(job, folders, this.record);
    return missed;
  }

  async #take(): Promise<Taken> {
    const { files, services } = this;
    const folders = files.latest.map(({ folder }) => folder);
    const since = this.#scannedAt;
    this.#scannedAt = Date.now();
    const taken = await services.take(folders, files.latest);
    files.unaccounted = {
      by: "unknown",
      turn: this.record.id,
      perhaps: await services.presence.otherSince(since, folders),
    };
    return taken;
  }
}
