import { abortable } from "../../core/abort.ts";
import type { AgentConnection } from "../../core/agent.ts";
import { Emitter } from "../../core/emitter.ts";
import { startAgent } from "./agent-process.ts";
import type { SessionServices } from "./services.ts";
import { Session, type SessionInit } from "./session.ts";

/** The sessions that are open in this window. Features attach to each one in `onDidAdd`. */
export class Sessions {
  /** The session whose chat had the focus last. */
  active: Session | undefined;
  readonly #byId = new Map<string, Session>();
  readonly #added = new Emitter<[Session]>();
  readonly #removed = new Emitter<[Session]>();
  readonly #activated = new Emitter();
  /** Fires before the session has started anything. */
  readonly onDidAdd = this.#added.on;
  readonly onDidRemove = this.#removed.on;
  readonly onDidChangeActive = this.#activated.on;

  constructor(private readonly services: SessionServices) {}

  all(): Session[] {
    return [...this.#byId.values()];
  }

  get(id: string): Session | undefined {
    return this.#byId.get(id);
  }

  /** Starts no process. */
  add(init: SessionInit): Session {
    const session = new Session(init, this.services);
    this.#byId.set(session.id, session);
    this.#added.emit(session);
    return session;
  }

  setActive(session: Session | undefined): void {
    if (this.active === session) return;
    this.active = session;
    this.#activated.emit();
  }

  async close(session: Session): Promise<void> {
    if (!this.#byId.delete(session.id)) return;
    if (this.active === session) this.setActive(this.all().findLast(({ visible }) => visible));
    const closed = session.close();
    this.#removed.emit(session);
    await closed;
  }

  /** Ends every process and leaves the sessions on the list, as when the window closes. */
  async releaseAll(): Promise<void> {
    await Promise.all(this.all().map((session) => session.release()));
  }

  /** Starts an agent without a session, for as long as `use` takes: to list or delete its sessions. */
  async withAgent<T>(
    { agentId, cwd }: { agentId: string; cwd: string },
    use: (connection: AgentConnection) => Promise<T>,
    signal: AbortSignal,
  ): Promise<T> {
    const { services } = this;
    const timeoutMs = services.startTimeoutMs();
    const agent = await startAgent({
      launch: await services.launch(agentId, cwd),
      cwd,
      client: { onEvent: () => {}, requestPermission: async () => undefined },
      clientVersion: services.clientVersion,
      timeoutMs,
      trace: () => {},
      signal,
    });
    try {
      return await abortable(agent.answer(use(agent.connection), timeoutMs), signal);
    } finally {
      void agent.stop();
    }
  }
}
