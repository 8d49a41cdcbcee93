import { Emitter } from "../../core/emitter.ts";
import { type Conversation, conversationOf } from "../../core/history/hand-over.ts";
import type { Summary } from "../../core/history/summary.ts";
import type { Masker } from "../../core/masker.ts";
import type { Thread } from "../../core/thread/thread.ts";
import type { Session } from "../sessions/session.ts";
import type { Sessions } from "../sessions/sessions.ts";
import { finishLoading, type Loading } from "./finish-loading.ts";
import { attachHandOver, backgroundOf, conversationSoFar } from "./hand-over.ts";
import { Recorder } from "./recorder.ts";
import type { OpenedSession, SessionStore } from "./store.ts";

/** Joins this window's open sessions to the store: each is recorded, and any stored one can be opened. */
export class History {
  readonly #changed = new Emitter();
  readonly #deleted = new Emitter<[id: string]>();
  readonly #problem = new Emitter<[session: Session, problem: string | undefined]>();
  /** A summary has changed, come or gone. */
  readonly onDidChange = this.#changed.on;
  readonly onDidDelete = this.#deleted.on;
  /** Says why a session is not being stored, and undefined once it is again. */
  readonly onProblem = this.#problem.on;
  readonly #recorders = new Map<string, Recorder>();
  readonly #loadings = new WeakMap<Session, Loading>();
  readonly #opening = new Map<string, Promise<Session | undefined>>();
  readonly #closing = new Map<string, Promise<void>>();
  /** The stored session that `sessions.add` is adding right now. */
  #adding: OpenedSession | undefined;

  constructor(
    readonly sessions: Sessions,
    readonly store: SessionStore,
    readonly masker: Masker,
  ) {
    sessions.onDidAdd((session) => this.#attach(session));
    store.index.onDidChange(() => this.#changed.emit());
  }

  /** The open sessions, and the stored ones as of the index's last refresh. */
  get summaries(): Summary[] {
    const stored = this.store.index.all.filter(({ id }) => !this.#recorders.has(id));
    return [...[...this.#recorders.values()].map(({ summary }) => summary), ...stored];
  }

  async summaryOf(id: string): Promise<Summary> {
    const summary = this.#recorders.get(id)?.summary ?? (await this.store.index.read(id));
    if (!summary) throw new Error("That session is no longer stored.");
    return summary;
  }

  /** Opens a stored session at its last screen. Starts no agent. */
  restore(id: string, { forkOf }: { forkOf?: string | undefined } = {}): Promise<Session | undefined> {
    const session = this.sessions.get(id);
    if (session) return Promise.resolve(session);
    const opening = this.#opening.get(id) ?? this.#open(id, forkOf).finally(() => this.#opening.delete(id));
    this.#opening.set(id, opening);
    return opening;
  }

  async describe(id: string, changes: Pick<Summary, "name" | "pinned">): Promise<void> {
    const recorder = this.#recorders.get(id);
    if ("name" in changes) this.sessions.get(id)?.saved.set("name", changes.name);
    if (recorder) recorder.describe(this.masker.json(changes));
    else await this.store.index.update(await this.summaryOf(id), this.masker.json(changes));
  }

  /** False, and no mark, for a session that has closed or whose window has shut down. */
  markUnread(id: string, unread: true | undefined): boolean {
    const recorder = this.sessions.get(id) && this.#recorders.get(id);
    recorder?.describe({ unread });
    return recorder !== undefined;
  }

  /** The whole thread of an open or a stored session. */
  async threadOf(id: string): Promise<Thread> {
    const session = this.sessions.get(id);
    if (!session) return (await this.store.read(id)).thread;
    await this.#loadings.get(session)?.whole();
    return session.thread;
  }

  async conversationOf(id: string): Promise<Conversation> {
    const { entries } = await this.threadOf(id);
    const session = this.sessions.get(id);
    if (session) return conversationSoFar(session, this.masker);
    return conversationOf(entries, this.masker, backgroundOf(await this.store.readSaved(id)));
  }

  /** Writes out what is waiting, for whoever is about to read the journals. */
  async flush(): Promise<void> {
    await Promise.all([
      ...[...this.#recorders.values()].map((recorder) => recorder.flush()),
      ...this.#closing.values(),
    ]);
  }

  /** Deletes our copy of a session that is not open. */
  async remove(summary: Summary): Promise<void> {
    await this.#closing.get(summary.id);
    await this.#delete(summary);
  }

  /** As the window closes: writes at once, since time is short, and again when the turns have ended. */
  async shutDown(): Promise<void> {
    await this.flush();
    await Promise.all(
      this.sessions.all().map(async (session) => {
        await session.stop();
        await this.#detach(session.id);
      }),
    );
  }

  async #open(id: string, forkOf: string | undefined): Promise<Session | undefined> {
    await this.#closing.get(id);
    const opened = await this.store.open(id);
    if (!opened) return undefined;
    const { agentId, cwd, additionalDirectories, agentSessionId, name, title } = opened.summary;
    const { thread, whole } = opened.tail;
    if (!whole) thread.title ??= title;
    const saved = { ...opened.saved, ...(name !== undefined && { name }) };
    this.#adding = opened;
    const session = this.sessions.add({
      id,
      agentId,
      cwd,
      additionalDirectories,
      agentSessionId,
      forkOf,
      thread,
      saved,
    });
    this.#loadings.set(session, finishLoading(session, opened));
    return session;
  }

  #attach(session: Session): void {
    const recorder = new Recorder(session, this.store, this.masker, this.#adding);
    this.#adding = undefined;
    this.#recorders.set(session.id, recorder);
    recorder.onDidChange(() => this.#changed.emit());
    recorder.onProblem((problem) => this.#problem.emit(session, problem));
    attachHandOver(session, this.masker);
    session.onDidClose(() => void this.#detach(session.id));
    this.#changed.emit();
  }

  async #detach(id: string): Promise<void> {
    const recorder = this.#recorders.get(id);
    if (!recorder || this.#closing.has(id)) return this.#closing.get(id);
    const close = async (): Promise<void> => {
      await recorder.close();
      if (recorder.isStored && recorder.isEmpty) await this.#delete(recorder.summary);
    };
    // At worst an empty session stays on the list.
    const closing = close()
      .catch(() => {})
      .then(() => {
        this.#closing.delete(id);
        this.#recorders.delete(id);
        this.#changed.emit();
      });
    this.#closing.set(id, closing);
    await closing;
  }

  async #delete(summary: Summary): Promise<void> {
    await this.store.delete(summary);
    this.#deleted.emit(summary.id);
  }
}
