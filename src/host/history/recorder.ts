import { isDeepStrictEqual } from "node:util";
import { logged } from "../../base/log.ts";
import { personsWords } from "../../core/composer/paste.ts";
import { Emitter, type Subscription } from "../../core/emitter.ts";
import { endingOf } from "../../core/history/ending.ts";
import { type Summary, toTitle } from "../../core/history/summary.ts";
import type { Masker } from "../../core/masker.ts";
import { isPersonsPrompt, rewindOf } from "../../core/thread/attempts.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { hasOwnWork } from "../../core/thread/thread.ts";
import { OWN_WORK_EVENTS } from "../sessions/own-work.ts";
import type { Saved } from "../sessions/saved.ts";
import type { Session } from "../sessions/session.ts";
import { projectOf } from "../worktrees/record.ts";
import type { SessionWriter } from "./session-writer.ts";
import type { OpenedSession, SessionStore } from "./store.ts";
import type { HeldWork } from "./stored-works.ts";

/** Stores an open session as it happens. A new one is not stored until it has a prompt, a draft, a name or a pin. */
export class Recorder {
  summary: Summary;
  readonly #changed = new Emitter();
  readonly #problem = new Emitter<[string | undefined]>();
  readonly onDidChange = this.#changed.on;
  readonly onProblem = this.#problem.on;
  #writer: SessionWriter | undefined;
  /** What happened before the session was worth storing. */
  #early: ThreadEvent[] = [];
  #entryCount: number;
  readonly #held: HeldWork;
  readonly #followingWork: Subscription;

  constructor(
    private readonly session: Session,
    private readonly store: SessionStore,
    private readonly masker: Masker,
    private readonly opened?: OpenedSession,
  ) {
    const { id, agentId, agentName, cwd, additionalDirectories, saved, work } = session;
    this.summary = opened?.summary ?? {
      ...{ id, agentId, agentName, cwd, additionalDirectories, updatedAt: Date.now() },
      ...(projectOf(cwd) !== cwd && { project: projectOf(cwd) }),
      ...(work.id !== id && { workId: work.id }),
    };
    this.#held = store.works.hold(work);
    this.#followingWork = work.saved.onDidChange(() => this.#keep().saveWork(this.#held.write));
    this.#entryCount = session.thread.entries.length;
    if (opened) this.#use(opened.writer);
    session.onEvent((event, changed) => this.#record(event, changed));
    session.onDidChange(() => this.#followSession());
    session.onDidReplaceThread(() => {
      this.#entryCount = session.thread.entries.length;
    });
    saved.onDidChange((key) => this.#save(key));
  }

  /** Nothing in the session would be missed. */
  get isEmpty(): boolean {
    const { thread, saved, work, agentSessionId } = this.session;
    const wasPrompted = thread.entries.some((entry) => entry.type === "message" && entry.role === "user");
    const hasMore = this.opened?.tail.whole === false || agentSessionId || this.summary.pinned;
    return !wasPrompted && !hasMore && !this.summary.title && saved.isEmpty && work.saved.isEmpty;
  }

  describe(wanted: Partial<Summary>): void {
    const changes = Object.entries(wanted).filter(
      ([key, value]) => !isDeepStrictEqual(this.summary[key as keyof Summary], value),
    );
    if (changes.length === 0) return;
    this.summary = { ...this.summary, ...wanted };
    if (wanted.pinned || wanted.name) this.#keep();
    this.#writer?.describe(Object.fromEntries(changes));
    this.#changed.emit();
  }

  async flush({ durable = true } = {}): Promise<void> {
    await this.#writer?.flush({ durable });
  }

  async written(): Promise<void> {
    await this.#writer?.written();
  }

  /** Stores the session now, even if it is new. Throws if the disk refuses. */
  async commit(): Promise<void> {
    const writer = this.#keep();
    await writer.flush({ durable: true });
    if (!writer.isWorking)
      throw new Error("The session could not be stored. Free some space on the disk, and try again.");
  }

  async close(): Promise<void> {
    this.#followingWork.dispose();
    const final = !this.session.relay?.tape.isLeft;
    await this.#writer?.close({ final }).catch(logged("A session's journal could not be closed"));
    await this.#held.release();
    if (this.#writer && this.isEmpty)
      await this.store.delete(this.summary).catch(logged("An empty session could not be deleted"));
  }

  #record(event: ThreadEvent, changed: readonly number[]): void {
    const { thread, agentSessionId } = this.session;
    // A new entry comes last. The thread itself can be ahead, by events that wait to be heard.
    const index = changed.at(-1) ?? -1;
    const beganEntry = index >= this.#entryCount;
    if (beganEntry) this.#entryCount = index + 1;
    if (event.type === "prompt" || (beganEntry && agentSessionId)) this.#keep();
    if (this.#writer) this.#writer.record(event, beganEntry, this.session.relay?.mark);
    else this.#early.push(event);

    const last = thread.entries[index];
    if (event.type === "title") this.#entitle(event.title);
    if (event.type === "prompt" || event.type === "turnEnd")
      this.describe({ updatedAt: Date.now(), failed: undefined });
    const isOutcome = event.type === "notice" && event.until && !this.session.turn;
    const isBetweenTurns = !this.session.turn || "end" in this.session.turn.state;
    const isOfOwnWork = OWN_WORK_EVENTS.has(event.type) && isBetweenTurns;
    if (event.type === "turnEnd" || event.type === "cutOff" || rewindOf(last) || isOutcome || isOfOwnWork)
      this.describe({ ending: hasOwnWork(thread) ? "running" : endingOf(thread.entries) });
    if (event.type === "prompt" && event.steering) void this.flush();
    else if (event.type === "prompt") this.describe({ ending: "running" });
    if (!this.summary.title && beganEntry && isPersonsPrompt(last)) this.#entitle(personsWords(last.content));
  }

  /** Masks first, since cutting could leave part of a secret. */
  #entitle(text: string): void {
    const title = toTitle(this.masker.text(text));
    if (title) this.describe({ title });
  }

  #followSession(): void {
    const { agentSessionId, agentName, connection } = this.session;
    this.describe({ agentSessionId });
    if (connection) this.describe({ agentName, agentDeletes: connection.delete ? true : undefined });
  }

  #save(key: keyof Saved): void {
    const value = this.session.saved.get(key);
    if (key === "name") this.describe({ name: typeof value === "string" ? this.masker.text(value) : undefined });
    else if (this.#writer) this.#writer.save(key, value);
    else if (value !== undefined) this.#keep();
  }

  /** Begins to store the session, unless that has begun. */
  #keep(): SessionWriter {
    if (this.#writer) return this.#writer;
    const writer = this.#use(this.store.create(this.summary));
    for (const event of this.#early.splice(0)) writer.record(event, false);
    for (const [key, value] of Object.entries(this.session.saved.all())) if (key !== "name") writer.save(key, value);
    return writer;
  }

  #use(writer: SessionWriter): SessionWriter {
    this.#writer = writer;
    writer.saveWork(this.#held.write);
    writer.onProblem((problem) => this.#problem.emit(problem));
    return writer;
  }
}
