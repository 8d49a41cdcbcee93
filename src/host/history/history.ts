import { Emitter } from "../../core/emitter.ts";
import { endingOf } from "../../core/history/ending.ts";
import { type Conversation, conversationOf } from "../../core/history/hand-over.ts";
import { type Summary, workIdOf } from "../../core/history/summary.ts";
import type { Masker } from "../../core/masker.ts";
import type { Thread } from "../../core/thread/thread.ts";
import { isOpen } from "../../core/until/loop.ts";
import type { OpenSession, OpenSessions } from "../features.ts";
import { endIn } from "../relay/last-words.ts";
import { rejoin } from "../relay/rejoin.ts";
import type { Relays } from "../relay/relays.ts";
import { parseSaved, type Saved } from "../sessions/saved.ts";
import type { Session } from "../sessions/session.ts";
import type { WorkState } from "../work/work.ts";
import { backgroundOf, conversationSoFar } from "./hand-over.ts";
import { migrateSaved, workInFormat1 } from "./migrate.ts";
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
    private readonly relays?: Relays | undefined,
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

  /** Reads the stored sessions again. A turn that ended without a window has had nobody to record its end. */
  async refresh(): Promise<void> {
    const { index } = this.store;
    for (const summary of await index.refresh()) {
      const { id, ending } = summary;
      if (ending !== "running" || !(await this.store.isClosed(id))) continue;
      if ((await this.relays?.waiting())?.some(({ session }) => session === id)) continue;
      const outcome = await this.#outcomeWithoutWindow(id);
      if (!this.sessions.get(id) && (await this.store.isClosed(id))) await index.update(summary, outcome);
    }
  }

  async summaryOf(id: string): Promise<Summary> {
    await this.sessions.closed(id);
    const summary = this.sessions.get(id)?.features.recorder.summary ?? (await this.store.index.read(id));
    if (!summary) throw new Error("That session is no longer stored.");
    return summary;
  }

  /** Opens a stored session at its last screen. Starts no agent, but goes on with one that has outlived its window. */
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

  /** What an open or a stored session has saved, and its work. Another window may have them. */
  async savedOf(id: string): Promise<{ saved: Partial<Saved>; work: Partial<WorkState> }> {
    const session = this.sessions.get(id);
    if (session) return { saved: session.saved.all(), work: session.work.saved.all() };
    const stored = await this.store.readSaved(id);
    const work = await this.store.works.read(workIdOf(await this.summaryOf(id)));
    return { saved: parseSaved(stored), work: { ...workInFormat1(stored), ...work } };
  }

  async conversationOf(id: string): Promise<Conversation> {
    const { entries } = await this.threadOf(id);
    const session = this.sessions.get(id);
    if (session) return conversationSoFar(session, this.masker);
    return conversationOf(entries, this.masker, backgroundOf((await this.savedOf(id)).saved));
  }

  /** Writes out what is waiting, for whoever is about to read the journals. */
  async flush(): Promise<void> {
    await Promise.all(this.sessions.all().map(({ features }) => features.recorder.flush()));
  }

  /** A loop whose agent has finished its turn is still cut short, since its check did not run. */
  async #outcomeWithoutWindow(id: string): Promise<Pick<Summary, "ending" | "unread">> {
    const end = await this.relays?.peekAtLastWords(id, endIn);
    if (!end || isOpen(parseSaved(await this.store.readSaved(id))["until.v1"])) return { ending: "cutShort" };
    return { ending: endingOf([end]), unread: true };
  }

  async #open(id: string, forkOf: string | undefined): Promise<OpenSession | undefined> {
    await this.sessions.closed(id);
    const opened = await this.store.open(id);
    if (!opened) return undefined;
    const { stored, relay } = await rejoin(opened, this.relays, this);
    const { agentId, cwd, additionalDirectories, agentSessionId, name, title } = stored.summary;
    const { thread, whole } = stored.tail;
    if (!whole) thread.title ??= title;
    const saved = parseSaved({ ...stored.saved, name });
    const { work, release } = stored.held;
    const place = { agentId, cwd, additionalDirectories };
    const session = this.sessions.add({ id, ...place, work, agentSessionId, forkOf, thread, saved, stored, relay });
    migrateSaved(session, stored);
    await release();
    await this.#settleMove(session);
    return session;
  }

  /** After a kill in the middle of Continue With, the prompts have moved if their new session had been stored. */
  async #settleMove(session: OpenSession): Promise<void> {
    const handedOn = session.work.saved.get("handedOn");
    if (handedOn && (await this.store.index.read(handedOn.to))) session.features.comments.takeBack(handedOn.requests);
    const to = session.saved.get("movingTo")?.session;
    const target = to && (await this.store.index.read(to));
    if (target) session.features.continuing.finishMove(target.agentName);
    else session.saved.set("movingTo", undefined);
  }
}
