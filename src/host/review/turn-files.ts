import { logged } from "../../base/log.ts";
import { normalized } from "../../core/files/text-style.ts";
import type { FileHistory, TurnRecord } from "../../core/review/ledger.ts";
import { type Author, OUTSIDER, sameVersion, type Version } from "../../core/review/record.ts";
import type { Checkpoint } from "../../platform/git-checkpoint.ts";
import type { Changes, Job } from "./changes.ts";
import { type Checkpoints, coveringCheckpoint } from "./checkpoints.ts";
import { type FileState, hasChangedSince, isRegular, readState, sameState, UNKNOWN } from "./file-state.ts";
import { UNCOVERED_PER_TURN } from "./limits.ts";

/**
 * Records the changes to files during one turn. A change that a tool call, a write through us or a save accounts for gets
 * its author. All other changes are of unknown author. Paths are the record's names.
 */
export class TurnFiles {
  /** The author of whatever nothing accounts for. */
  unaccounted: Author;
  /** The files that the agent has surely changed. */
  readonly byAgent = new Set<string>();
  /** The files that the checkpoints leave out, as they were when a call first named them. */
  readonly uncovered = new Map<string, FileState>();
  /** The files that are on record for all their calls of a gap, while the cards of those calls are made. */
  readonly chained = new Set<string>();
  /** Work with no prompt does not wait for its checkpoint. Then these are the ones before that. */
  earlier: readonly Checkpoint[] | undefined;
  #uncoveredBytes = 0;
  #asked: { path: string; latest: Checkpoint[]; state: FileState | undefined } | undefined;
  /** Where the next card on each file starts: at what the previous finished call left, or else at the checkpoint. */
  readonly #cardStarts = new Map<string, Version>();
  /** What the agent has written through us. The call that reports such a write adds nothing. */
  readonly #written = new Set<string>();

  /** With `isOver`, it records what an agent reports after its turn has ended. */
  constructor(
    readonly record: TurnRecord,
    /** The latest checkpoint of each folder. All that has changed up to these is on record. */
    public latest: Checkpoint[],
    private readonly changes: Changes,
    private readonly checkpoints: Checkpoints,
    readonly isOver = false,
  ) {
    this.unaccounted = isOver ? OUTSIDER : { by: "unknown", turn: record.id };
  }

  covers(path: string): boolean {
    return coveringCheckpoint(this.latest, path) !== undefined;
  }

  /**
   * Gives the file's history if it has had a step in this turn. A resumed turn's checkpoint can be older than an undo or a
   * save, so there each file under review counts as having had one.
   */
  recorded(path: string): FileHistory | undefined {
    const file = this.changes.ledger.files.get(path);
    const isAhead = this.record.resumedFrom && file?.state === "open";
    return file && (isAhead || this.changes.ledger.recordedInTurn.has(file)) ? file : undefined;
  }

  /** Copies a file that the checkpoints leave out, since a call has named it and may be about to change it. */
  copyIfUncovered(path: string): void {
    if (this.uncovered.has(path) || this.covers(path)) return;
    if (this.uncovered.size >= UNCOVERED_PER_TURN.files || this.#uncoveredBytes >= UNCOVERED_PER_TURN.bytes) return;
    const state = readState(path);
    this.uncovered.set(path, state);
    this.changes.startModes.addUncovered(path, this.changes.cwd);
    this.#uncoveredBytes += state.bytes.length;
  }

  /** Records that a file is now `state`. `earlier` is what it was at the last checkpoint, if that is at hand. */
  async recordFile(
    job: Job,
    path: string,
    state: FileState,
    earlier?: FileState,
    author = this.unaccounted,
  ): Promise<void> {
    const { changes } = this;
    const recorded = this.recorded(path);
    if (recorded) return void job.change(path, this.#from(path, recorded.current), state, author);
    const known = earlier ?? (await this.#unrecorded(path)) ?? this.#unlessChanged(path, state);
    const file = changes.ledger.files.get(path);
    if (!sameState(known, state)) job.change(path, this.#start(path, known), state, author);
    else if (file) job.change(path, file.current, state, OUTSIDER);
  }

  /** Gives the old side of a call's card. `reported` is what the file was before the call, if the call tells. */
  async cardStart(path: string, now: FileState, reported?: FileState): Promise<FileState> {
    const version = this.#cardStarts.get(path) ?? this.recorded(path)?.current;
    if (version) return this.changes.copies.load(version);
    const known = await this.#unrecorded(path);
    // A call can be announced after its write, and then the copy of the file was made too late.
    const isTooLate = !known || (!this.covers(path) && sameState(known, now));
    return isTooLate ? (reported ?? this.#unlessChanged(path, now)) : known;
  }

  /** Whether a checkpoint that the agent did not wait for has a call's change already. */
  async cameTooLate(path: string, now: FileState): Promise<boolean> {
    return !this.isOver && this.earlier !== undefined && sameState(await this.cardStart(path, now), now);
  }

  /** What a file was before a late call that tells only what it became. All that can be known is that there was none. */
  async lateStart(path: string): Promise<FileState> {
    const state = await this.checkpoints
      .stateIn(this.earlier ?? [], path)
      .catch(logged("An earlier checkpoint is gone"));
    return state?.kind === "absent" && !this.changes.ledger.files.has(path) ? state : UNKNOWN;
  }

  setCardStart(path: string, state: FileState): void {
    this.#cardStarts.set(path, this.changes.copies.keep(state, this.#cardStarts.get(path)));
  }

  /**
   * Records a change that a call's diff shows. With `isWhole` the diff tells only what the file became, so `before` is a
   * guess. Returns what the call changed the file from, unless the change was on record already.
   */
  async reported(
    job: Job,
    path: string,
    before: FileState,
    after: FileState,
    isWhole: boolean,
  ): Promise<FileState | undefined> {
    if (this.chained.has(path)) return undefined;
    const { copies, ledger } = this.changes;
    const recorded = this.recorded(path);
    const version = copies.keep(after, ledger.files.get(path)?.current);
    if (this.#written.delete(`${path} ${version.id}`)) return undefined;
    let from = before;
    if (isWhole && recorded) {
      const [last, earlier] = recorded.steps.filter((step) => step.type === "change").reverse();
      if (!sameVersion(recorded.current, version)) from = copies.load(recorded.current);
      // A scan has come between the write and its report.
      else if (last?.author.by === "unknown") from = copies.load(last.before);
      else return undefined;
      const emptying = sameVersion(recorded.current, version) ? earlier : last;
      if (isEmpty(from) && emptying?.author.by === "unknown" && emptying.author.turn === this.record.id)
        from = copies.load(emptying.before);
    }
    return (await this.#byAgent(job, path, from, after)) ? from : undefined;
  }

  /**
   * The agent has written through us. `carried` is `before` with the unsaved edits that its text brought along. Returns
   * whether the write shows what the agent changed.
   */
  async wrote(job: Job, path: string, before: FileState, after: FileState, carried?: FileState): Promise<boolean> {
    if (!this.covers(path) && !this.uncovered.has(path)) {
      this.uncovered.set(path, before);
      this.changes.startModes.addUncovered(path, this.changes.cwd);
    }
    // OpenCode also writes the file itself. If that was ahead of us, only its call tells what the file was before.
    if (sameState(before, after) || (await this.#wasEmptied(path, before))) {
      await this.recordFile(job, path, readState(path));
      return false;
    }
    if (carried) await this.#account(job, path, before, carried, { by: "person" });
    await this.#byAgent(job, path, carried ?? before, after);
    this.#written.add(`${path} ${this.changes.copies.keep(after).id}`);
    return true;
  }

  /** The person or another session has changed a file. That holds even if a scan has found the change first. */
  async otherWrote(
    job: Job,
    path: string,
    before: FileState | undefined,
    after: FileState,
    author: Author,
  ): Promise<void> {
    if (!this.covers(path) && !this.uncovered.has(path) && !this.changes.ledger.files.has(path)) return;
    await this.#account(job, path, before, after, author);
    if (this.recorded(path)) this.setCardStart(path, after);
    await this.recordFile(job, path, readState(path));
  }

  async #wasEmptied(path: string, now: FileState): Promise<boolean> {
    if (!isEmpty(now)) return false;
    const known = await this.#lastKnown(path);
    return known !== undefined && !sameState(known, now);
  }

  async #byAgent(job: Job, path: string, before: FileState, after: FileState): Promise<boolean> {
    const isNew = await this.#account(job, path, before, after, { by: "agent", turn: this.record.id });
    if (isNew) this.byAgent.add(path);
    await this.recordFile(job, path, readState(path));
    return isNew;
  }

  /** Records whatever led to `before` as unaccounted for, and then the author's own change. */
  async #account(
    job: Job,
    path: string,
    before: FileState | undefined,
    after: FileState,
    author: Author,
  ): Promise<boolean> {
    const recorded = this.recorded(path);
    let known = await this.#lastKnown(path);
    if (!recorded && known && sameState(known, after)) {
      if (this.covers(path)) return false;
      known = undefined;
    }
    known ??= before ?? UNKNOWN;
    // A document has one kind of line end, whatever its file had.
    const isAsKnown = before && author.by === "person" && isSameText(before, known);
    const from = isAsKnown ? { ...known, kind: before.kind } : (before ?? known);
    if (sameState(from, after)) return false;
    const start = recorded ? this.#from(path, recorded.current) : this.#start(path, known);
    job.change(path, job.change(path, start, from, this.unaccounted), after, author);
    return true;
  }

  #start(path: string, state: FileState): Version {
    return this.#from(path, this.changes.copies.keep(state, this.changes.ledger.files.get(path)?.current));
  }

  /** The first card on a file starts where the file's first step in the turn does. */
  #from(path: string, version: Version): Version {
    if (!this.#cardStarts.has(path)) this.#cardStarts.set(path, version);
    return version;
  }

  async #lastKnown(path: string): Promise<FileState | undefined> {
    const recorded = this.recorded(path);
    return recorded ? this.changes.copies.load(recorded.current) : this.#unrecorded(path);
  }

  /** Gives a file that has had no step in this turn as it was, if a checkpoint or a copy has it. */
  async #unrecorded(path: string): Promise<FileState | undefined> {
    const { latest } = this;
    const copy = this.uncovered.get(path);
    if (copy) return copy;
    // One call asks about its file several times, and each answer takes two processes.
    if (this.#asked?.path !== path || this.#asked.latest !== latest)
      this.#asked = { path, latest, state: await this.checkpoints.stateIn(latest, path) };
    return this.#asked.state;
  }

  /** A file of which there is no earlier copy was the same before, unless its own clock says otherwise. */
  #unlessChanged(path: string, now: FileState): FileState {
    return !this.isOver && hasChangedSince(path, this.record.at) ? UNKNOWN : now;
  }
}

/** A plain write empties its file first, and a scan can catch that. */
function isEmpty(state: FileState): boolean {
  return isRegular(state) && state.bytes.length === 0;
}

export function isSameText(a: FileState, b: FileState): boolean {
  return (
    isRegular(a) && isRegular(b) && normalized(a.bytes.toString("latin1")) === normalized(b.bytes.toString("latin1"))
  );
}
