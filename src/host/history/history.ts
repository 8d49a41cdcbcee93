import { Emitter } from "../../core/emitter.ts";
import { type Conversation, conversationOf } from "../../core/history/hand-over.ts";
import type { Summary } from "../../core/history/summary.ts";
import type { Masker } from "../../core/masker.ts";
import type { Thread } from "../../core/thread/thread.ts";
import type { OpenSession, OpenSessions } from "../features.ts";
import { parseSaved } from "../sessions/saved.ts";
import type { Session } from "../sessions/session.ts";
import { backgroundOf, conversationSoFar } from "./hand-over.ts";
import type { SessionStore } from "./store.ts";

/** The open sessions and the stored ones as one list, from which any can be opened. */
export class History {
  readonly #changed = new Emitter();
  readonly #problem = new Emitter<[session: Session, problem: string | undefined]>();
  /** A summary has changed, come or gone. */
  readonly onDidChange = this.#changed.on;
  /** Says why a session is not being stored, and undefined once it is again. */
  readonly onProblem = this.#problem.on;
  readonly #opening = new Map<string, Promise<OpenSession | undefined>>();

  constructor(
    readonly sessions: OpenSessions,
    readonly store: SessionStore,
    readonly masker: Masker,
  ) {
    const changed = (): void => this.#changed.emit();
    sessions.onDidAdd((session) => {
      session.features.recorder.onDidChange(changed);
      session.features.recorder.onProblem((problem) => this.#problem.emit(session, problem));
      changed();
    });
    sessions.onDidRemove(changed);
    store.index.onDidChange(changed);
  }

  /** The open sessions, and the stored ones as of the index's last refresh. */
  get summaries(): Summary[] {
    const stored = this.store.index.all.filter(({ id }) => !this.sessions.get(id));
    return [...this.sessions.all().map(({ features }) => features.recorder.summary), ...stored];
  }

  async summaryOf(id: string): Promise<Summary> {
    await this.sessions.closed(id);
    const summary = this.sessions.get(id)?.features.recorder.summary ?? (await this.store.index.read(id));
    if (!summary) throw new Error("That session is no longer stored.");
    return summary;
  }

  /** Opens a stored session at its last screen. Starts no agent. */
  restore(id: string, { forkOf }: { forkOf?: string | undefined } = {}): Promise<OpenSession | undefined> {
    const session = this.sessions.get(id);
    if (session) return Promise.resolve(session);
    const opening = this.#opening.get(id) ?? this.#open(id, forkOf).finally(() => this.#opening.delete(id));
    this.#opening.set(id, opening);
    return opening;
  }

  async describe(id: string, changes: Pick<Summary, "name" | "pinned">): Promise<void> {
    const session = this.sessions.get(id);
    if ("name" in changes) session?.saved.set("name", changes.name);
    if (session) session.features.recorder.describe(this.masker.json(changes));
    else await this.store.index.update(await this.summaryOf(id), this.masker.json(changes));
  }

  /** The whole thread of an open or a stored session. */
  async threadOf(id: string): Promise<Thread> {
    const session = this.sessions.get(id);
    if (!session) return (await this.store.read(id)).thread;
    await session.features.loaded();
    return session.thread;
  }

  async conversationOf(id: string): Promise<Conversation> {
    const { entries } = await this.threadOf(id);
    const session = this.sessions.get(id);
    if (session) return conversationSoFar(session, this.masker);
    return conversationOf(entries, this.masker, backgroundOf(parseSaved(await this.store.readSaved(id))));
  }

  /** Writes out what is waiting, for whoever is about to read the journals. */
  async flush(): Promise<void> {
    await Promise.all(this.sessions.all().map(({ features }) => features.recorder.flush()));
  }

  async #open(id: string, forkOf: string | undefined): Promise<OpenSession | undefined> {
    await this.sessions.closed(id);
    const stored = await this.store.open(id);
    if (!stored) return undefined;
    const { agentId, cwd, additionalDirectories, agentSessionId, name, title } = stored.summary;
    const { thread, whole } = stored.tail;
    if (!whole) thread.title ??= title;
    const saved = parseSaved({ ...stored.saved, name });
    return this.sessions.add({
      id,
      agentId,
      cwd,
      additionalDirectories,
      agentSessionId,
      forkOf,
      thread,
      saved,
      stored,
    });
  }
}
