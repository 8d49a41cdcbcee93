import { OwnWorkSteps } from "../sessions/own-work-steps.ts";
import type { Session } from "../sessions/session.ts";
import type { Turn } from "../sessions/turn.ts";
import type { Changes, Job } from "./changes.ts";
import { type Gap, hasBegunCommand } from "./gap.ts";
import { recordLateCalls } from "./late-calls.ts";
import { recoverWrites } from "./restore.ts";
import type { Tracker } from "./tracker.ts";
import type { Watch } from "./watch.ts";

/** Decides when a turn is open on record: for a prompt, for work with no prompt, and across the time with no window. */
export class Bounds {
  /** Undefined until a session has joined. */
  #gaps: Gap[] | undefined;
  /** Set until all of the gap is heard. Its calls have changed their files already, so no checkpoint may come before them. */
  #hearing: Promise<void> | undefined;
  readonly #ownWork = new OwnWorkSteps({ begin: (worker) => this.#resume(worker), end: () => void this.end() });
  /** How many entries each session had when it was last seen at rest, or at the end of its gap. */
  readonly #restedAt = new WeakMap<Session, number>();

  constructor(
    private readonly changes: Changes,
    private readonly tracker: Tracker,
    private readonly watch: Watch,
  ) {}

  /** Call it for each session that joins. With the first, the record takes up what an earlier window has left. */
  join(gap: Gap | undefined): void {
    if (this.#gaps) return void (gap && this.#gaps.push(gap));
    const gaps = gap ? [gap] : [];
    this.#gaps = gaps;
    const takeUp = async (job: Job): Promise<void> => {
      await gap?.othersOpened;
      // A turn that goes on is heard only after this job.
      await Promise.all(gaps.map(({ hasTurn, heard }) => !hasTurn && heard));
      await this.tracker.recover(job, gaps.find((each) => each.mayHaveWritten())?.session);
    };
    // This job is apart, so that the list does not wait for a store that a killed editor left locked.
    void this.changes.inBackground((job) => recoverWrites(job).finally(() => takeUp(job)));
    const hear = async (): Promise<void> => {
      await gap?.othersOpened;
      await Promise.all(gaps.map(({ heard }) => heard));
      for (const { session } of gaps) this.#restedAt.set(session, session.thread.entries.length);
      this.#hearing = undefined;
      void this.#catchUp(gaps);
    };
    if (gap) this.#hearing = hear();
    else void this.#catchUp([]);
  }

  begin(turn: Turn): Promise<void> {
    this.watch.turnBegan();
    return this.#afterGap(() => this.tracker.begin(turn));
  }

  async rejoin(): Promise<void> {
    this.watch.turnBegan();
    await this.changes.inBackground(() => this.tracker.announce());
  }

  end(): Promise<void> {
    this.watch.turnEnded();
    return this.#afterGap(() => this.tracker.end());
  }

  /** What an agent does with no prompt is recorded as more of its last turn. Call this when a session has changed. */
  followOwnWork(sessions: readonly Session[]): void {
    for (const session of sessions)
      if (!session.turn && !session.ownWork) this.#restedAt.set(session, session.thread.entries.length);
    this.#ownWork.follow(sessions);
  }

  settled(): Promise<void> {
    return this.#afterGap(() => this.changes.idle());
  }

  #resume(worker: Session): void {
    this.watch.turnBegan();
    void this.#afterGap(() => {
      const from = this.#restedAt.get(worker);
      return this.tracker.resume(worker, () => hasBegunCommand(worker.thread.entries.slice(from)));
    });
  }

  /** Ends the turn that was taken up, unless its agent is still at it, and brings the record up to the disk. */
  #catchUp(gaps: readonly Gap[]): Promise<void> {
    const { changes, tracker } = this;
    const goesOn = this.#ownWork.isUnderWay;
    return changes.inBackground(async (job) => {
      for (const { session, calls } of gaps)
        if (calls.some(({ size }) => size > 0)) await recordLateCalls(job, tracker.turnFiles(job), session.cwd, calls);
      if (!goesOn) tracker.endUnlessRunning();
      const open = [...changes.ledger.files.values()].filter(({ state }) => state === "open");
      if (changes.ledger.turns.length > 0) await tracker.recordDisk(job, open);
    });
  }

  #afterGap(step: () => Promise<void>): Promise<void> {
    return this.#hearing ? this.#hearing.then(step) : step();
  }
}
