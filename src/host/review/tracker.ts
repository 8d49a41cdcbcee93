import { atMost } from "../../base/at-most.ts";
import { logged } from "../../base/log.ts";
import { abortable } from "../../core/abort.ts";
import { firstOf } from "../../core/and-more.ts";
import { typedText } from "../../core/content.ts";
import { Emitter } from "../../core/emitter.ts";
import type { FileHistory, TurnRecord } from "../../core/review/ledger.ts";
import type { ReviewView } from "../../core/review/messages.ts";
import { isRequest } from "../../core/thread/attempts.ts";
import { branchOf } from "../../platform/git-repository.ts";
import { realOrGiven } from "../files/paths.ts";
import type { Session } from "../sessions/session.ts";
import type { Turn } from "../sessions/turn.ts";
import type { Changes, Job } from "./changes.ts";
import type { Checkpoints, Taken } from "./checkpoints.ts";
import { Commits } from "./commits.ts";
import { readStateWhenFree } from "./file-state.ts";
import { startToResume, type TurnStart, turnToGoOn } from "./last-turn.ts";
import { OpenTurn, type TurnServices } from "./open-turn.ts";
import { recordBetween, recordOutside } from "./outside.ts";
import type { Presence } from "./presence.ts";
import { TurnFiles } from "./turn-files.ts";
import { noteStaging } from "./turn-staging.ts";
import { sayWhatWasWiped } from "./wiped.ts";

/** How long anyone waits for a checkpoint before being offered a way on. */
const PATIENCE_MS = 2000;
const TITLE_LENGTH = 60;
const UNREADABLE_NAMED = 3;

/** What a tracker needs to know of its review. */
interface Tracked {
  readonly id: string;
  readonly folders: readonly string[];
  readonly session: Session;
}

/** Keeps a work's record up with the disk: at each turn's start and end, and in between. */
export class Tracker {
  open: OpenTurn | undefined;
  waiting: ReviewView["waiting"];
  /** Why some of the latest turn's changes may be missing. */
  limitation: string | undefined;
  readonly commits: Commits;
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;
  readonly #services: TurnServices;
  #skip = new AbortController();
  #unreadable = "";

  constructor(
    private readonly review: Tracked,
    private readonly changes: Changes,
    private readonly checkpoints: Checkpoints,
    private readonly presence: Presence,
  ) {
    const { folders, id } = review;
    this.commits = new Commits(changes, folders);
    const take: TurnServices["take"] = (which, keep = []) =>
      checkpoints.take(which, { name: id, keep: [...keep, ...changes.ledger.checkpoints].map(({ commit }) => commit) });
    this.#services = { changes, checkpoints, commits: this.commits, presence, folders, take };
  }

  /** Resolves once the turn is on record, so that a crash after the agent's first write finds it. */
  async begin({ id, signal }: Turn): Promise<void> {
    const { session } = this.review;
    const by = { session: session.id, agent: session.agentName };
    // A turn of ours is named after the request that it goes on with.
    const request = session.thread.entries.findLast((entry) => isRequest(entry));
    const [firstLine = ""] = typedText(request?.content ?? [])
      .trim()
      .split("\n", 1);
    const title = firstLine.length > TITLE_LENGTH ? `${firstLine.slice(0, TITLE_LENGTH)}…` : firstLine;
    await this.#waitFor("start", signal, async (job, ready, skipped) => {
      await this.closeForGood(job);
      const without: Taken = { checkpoints: [], problem: "the prompt was sent without it" };
      const take = (): Promise<Taken> => abortable(this.#services.take(session.folders), skipped).catch(() => without);
      await this.#open(job, { id, title, at: Date.now(), by }, take, ready);
    });
  }

  /**
   * An agent has begun to work with no prompt. Its last turn goes on until `end`, from a new checkpoint. The agent does not
   * wait for that, so if it `hasBegun` a command by then, the turn goes on from the checkpoint before.
   */
  resume(session: Session, hasBegun: () => boolean): Promise<void> {
    return this.changes.inBackground(async (job) => {
      // It began before this window, which has taken it up.
      if (this.open && !this.open.hasEnded) return this.announce();
      await this.closeForGood(job);
      const earlier = this.changes.ledger.checkpoints;
      const taken = await this.#services.take(session.folders);
      await noteStaging(job, session.folders);
      if (earlier.length > 0 && hasBegun()) return this.#reopenLast(job, session).then(() => this.announce());
      await this.#open(job, startToResume(job, session), async () => taken);
      if (this.open) this.open.files.earlier = earlier;
    });
  }

  /** Says why some changes of a turn may not be on record, if that is so. */
  missedIn(turn: TurnRecord): string | undefined {
    return turn === this.open?.record ? this.limitation : turn.missed;
  }

  /** Lets a turn go on that waits for its checkpoint. */
  skip(): void {
    this.#skip.abort();
  }

  /** Resolves once later changes can no longer be taken for the turn's. A long listing goes on in the background. */
  async end(): Promise<void> {
    const { closed } = await this.#waitFor("end", undefined, async (job, onTaken) => {
      const { open } = this;
      if (!open || open.hasEnded) return;
      open.hasEnded = true;
      await this.#close(job, { onTaken }).finally(() => this.announce(Date.now()));
      this.#sayWhatIsMissing(open);
    });
    await atMost(PATIENCE_MS, closed);
  }

  /** Ends a turn whose last checkpoint has failed so far, even if it fails again. */
  closeForGood(job: Job): Promise<void> {
    return this.#close(job, { giveUp: true });
  }

  /** Takes the checkpoint from which the last turn goes on, if its agent wakes with no window. */
  async beforeGap(job: Job): Promise<void> {
    const { ledger, startModes } = this.changes;
    const last = ledger.turns.at(-1);
    if (!last || this.open) return;
    await noteStaging(job, this.review.folders);
    await this.commits.around(
      job,
      () => this.#checkpointBetween(job),
      (file) => recordOutside(job, file),
    );
    await startModes.read(last, ledger.checkpoints, this.checkpoints, () => {});
  }

  /** Takes up the turn that was running when the editor went away. If none was, the last goes on for `woken`. */
  async recover(job: Job, woken: Session | undefined): Promise<void> {
    const { open, turns } = this.changes.ledger;
    if (!open && woken && turns.length > 0) return this.#reopenLast(job, woken);
    if (!open || this.open) return;
    if (open.broughtTo) {
      job.record({
        type: "end",
        checkpoints: [],
        cautions: [],
        missed: "the editor closed while it was written",
      });
      const title = "The editor closed during Apply to Workspace, so only a part may have been applied.";
      const detail = "Apply again to finish it. Undo Last Turn takes back all of it.";
      this.review.session.record({ type: "notice", severity: "warning", title, detail });
      return;
    }
    await this.#takeUp("The editor closed during the turn, so changes made until it opened again are included.");
  }

  /** The next look at the disk then closes the turn that was taken up. */
  endUnlessRunning(): void {
    if (this.open && this.open.record.id !== this.review.session.turn?.id) this.open.hasEnded = true;
  }

  /** Brings the record up to the disk, for these files at least. */
  async recordDisk(job: Job, files: readonly FileHistory[] = []): Promise<void> {
    const { changes } = this;
    if (this.open?.hasEnded) await this.#close(job, {});
    else if (this.open) await this.open.scan(job);
    if (this.open) return;
    const update = async (): Promise<void> => {
      const gone: FileHistory[] = [];
      await changes.each("Checking", files, async (file) => {
        const state = await readStateWhenFree(file.path);
        if (state.kind === "absent" && file.current.kind !== "absent") gone.push(file);
        else recordOutside(job, file, state);
      });
      if (gone.length === 0) return;
      await this.#checkpointBetween(job);
      await changes.each("Checking", gone, (file) => recordOutside(job, file));
    };
    await this.commits.around(job, update, (file) => recordOutside(job, file));
  }

  /** Records a file as it is now. */
  async recordFile(job: Job, file: FileHistory): Promise<void> {
    const state = await readStateWhenFree(file.path);
    if (this.open) await this.open.files.recordFile(job, file.path, state);
    else recordOutside(job, file, state);
  }

  /** Gives the running turn's files, or else the late ones. */
  turnFiles(job: Job): TurnFiles {
    return this.open?.files ?? this.lateFiles(job);
  }

  /** What an agent reports with no checkpoint before it counts to the last turn. */
  lateFiles(job: Job): TurnFiles {
    const { open, changes } = this;
    const files = new TurnFiles(open?.record ?? turnToGoOn(job), [], changes, this.checkpoints, true);
    files.earlier = open?.files.earlier ?? changes.ledger.checkpoints;
    return files;
  }

  /** Opens the last turn again, from its latest checkpoint and not from a new one. */
  async #reopenLast(job: Job, session: Session): Promise<void> {
    const { ledger } = this.changes;
    const last = ledger.turns.at(-1);
    const branches = last?.branches.length ? last.branches : this.review.folders.map(branchOf);
    job.record({ type: "turn", ...startToResume(job, session), checkpoints: ledger.checkpoints, branches });
    // Some of what has been staged since that checkpoint may be the person's.
    await noteStaging(job, session.folders, ledger.open, true);
    return this.#takeUp(
      "The agent went on by itself, so other changes since its last checkpoint are included.",
      last?.id,
    );
  }

  /** Goes on with the turn that is open on record. The stored permissions are those of the turn `readFor`. */
  async #takeUp(caution: string, readFor?: string): Promise<void> {
    const { ledger, startModes } = this.changes;
    const open = new OpenTurn(ledger.open as TurnRecord, this.#services);
    this.open = open;
    open.caution = caution;
    if (open.files.latest.length === 0) open.missed = "it has no checkpoint";
    await startModes.recover(open.record, open.files.latest, readFor);
  }

  async #open(job: Job, turn: TurnStart, take: () => Promise<Taken>, ready = (): void => {}): Promise<void> {
    const { changes } = this;
    const { session } = this.review;
    const earlier = changes.ledger.checkpoints;
    const start = async (): Promise<void> => {
      const [{ checkpoints, problem }] = await Promise.all([take(), noteStaging(job, session.folders)]);
      job.record({ type: "turn", ...turn, checkpoints, branches: session.folders.map(branchOf) });
      this.open = new OpenTurn(changes.ledger.open as TurnRecord, this.#services);
      this.open.missed = problem && `it has no checkpoint (${problem})`;
      this.#update({ limitation: this.open.missed });
      await Promise.all([job.save().catch(logged("A turn could not be stored")), this.announce()]);
      const reading = changes.startModes.read(this.open.record, checkpoints, this.checkpoints, ready);
      await reading.catch(logged("The permissions of a turn's files could not be read"));
      ready();
      await recordBetween(job, this.checkpoints, earlier, checkpoints);
    };
    await this.commits.around(job, start, (file) => this.recordFile(job, file));
    if (this.open) this.open.heads = new Map(changes.ledger.heads);
  }

  async #close(job: Job, options: Parameters<OpenTurn["close"]>[1]): Promise<void> {
    const { open, changes } = this;
    if (!open) return;
    const limitation = await open.close(job, options);
    if (!changes.ledger.open) this.open = undefined;
    this.#update({ limitation });
    // This is a job of its own, so that the list does not wait for it.
    if (!this.open) void changes.inBackground((next) => sayWhatWasWiped(next, open, this.review.session));
  }

  async #checkpointBetween(job: Job): Promise<void> {
    const earlier = this.changes.ledger.checkpoints;
    const { checkpoints: taken } = await this.#services.take(earlier.map(({ folder }) => folder));
    await recordBetween(job, this.checkpoints, earlier, taken);
    const checkpoints = earlier.map((old) => taken.find(({ folder }) => folder === old.folder) ?? old);
    job.record({ type: "end", checkpoints, cautions: [] });
  }

  /** Starts a job, and resolves when it says that it is ready, when it ends, or when the person will not wait. */
  async #waitFor(
    waiting: ReviewView["waiting"],
    signal: AbortSignal | undefined,
    work: (job: Job, ready: () => void, skipped: AbortSignal) => Promise<void>,
  ): Promise<{ closed: Promise<void> }> {
    this.#skip = new AbortController();
    const skipped = AbortSignal.any([this.#skip.signal, ...(signal ? [signal] : [])]);
    const timer = setTimeout(() => this.#update({ waiting }), PATIENCE_MS);
    let ready = (): void => {};
    const isReady = new Promise<void>((resolve) => (ready = resolve));
    const closed = this.changes.inBackground((job) => work(job, ready, skipped));
    // It rejects only when the wait is skipped.
    await abortable(Promise.race([isReady, closed]), skipped).catch(() => {});
    clearTimeout(timer);
    this.#update({ waiting: undefined });
    return { closed };
  }

  /** Lets the sessions of other works know that a turn is running here, or when it ended. */
  async announce(endedAt?: number): Promise<void> {
    const { title, agentName, folders } = this.review.session;
    await this.presence.announce({
      name: `"${title}" (${agentName})`,
      folders: await Promise.all(folders.map(realOrGiven)),
      endedAt,
    });
  }

  #sayWhatIsMissing({ files }: OpenTurn): void {
    const say = (title: string): void => this.review.session.record({ type: "notice", severity: "quiet", title });
    if (this.limitation) say(`Some changes of this turn may be missing from review and undo: ${this.limitation}.`);
    const names = files.latest.flatMap(({ unreadable = [] }) => unreadable);
    const unreadable = firstOf(names, UNREADABLE_NAMED).join(", ");
    if (unreadable && unreadable !== this.#unreadable) say(`Review and undo cannot read ${unreadable}.`);
    this.#unreadable = unreadable;
  }

  #update(fields: Partial<Pick<Tracker, "waiting" | "limitation">>): void {
    Object.assign(this, fields);
    this.#changed.emit();
  }
}
