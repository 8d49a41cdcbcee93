import type { McpServerStdio, PromptResponse } from "@agentclientprotocol/sdk/unstable";
import { Serial } from "../base/serial.ts";
import type { HistoryEvent, Part } from "./agent.ts";
import { invalidParams, refused, unknownSession } from "./errors.ts";
import { startMcpServers } from "./mcp/servers.ts";
import { closeOpenCalls } from "./recorder.ts";
import { Session, type Shared } from "./session.ts";
import type { SessionRecord } from "./stores/store.ts";
import { runTurn } from "./turn.ts";

const MAX_TITLE = 500;

export interface Opening {
  record: SessionRecord;
  mcpServers: McpServerStdio[];
  /** The history of a session that is not stored yet. */
  initialHistory?: HistoryEvent[];
}

interface Limits {
  maxSessions: number;
  idleTimeoutMs: number;
  mcpTimeoutMs: number;
}

interface Active {
  session: Session;
  opening: Opening;
  /** Also ends those that are still starting. */
  stopMcp(): Promise<void>;
  idle: NodeJS.Timeout;
}

/** Owns the active sessions: their number, their processes, their one turn each, and their idle time. */
export class SessionPool {
  readonly #shared: Shared;
  readonly #limits: Limits;
  /** Sessions that are active, starting or stopping. */
  readonly #places = new Set<string>();
  readonly #active = new Map<string, Active>();
  /** No message tells a client that an idle session was closed, so using one opens it again. */
  readonly #dormant = new Map<string, Opening>();
  readonly #turns = new Map<string, AbortController>();
  readonly #running = new Map<string, Promise<unknown>>();
  readonly #lifecycle = new Serial();
  readonly #closing = new AbortController();

  constructor(shared: Shared, limits: Limits) {
    this.#shared = shared;
    this.#limits = limits;
  }

  /** Makes a session active. One that already is starts again, with the new folders and MCP servers. */
  open(opening: Opening, signal: AbortSignal): Promise<Session> {
    const { id } = opening.record;
    return this.#inOrder(id, async () => {
      if (this.#running.has(id)) throw refused("This session is running a prompt. Cancel it, or wait for its end.");
      await this.#release(id);
      return this.#start(opening, signal);
    });
  }

  /** Runs `job` on the active session, which cannot be closed meanwhile. */
  use<T>(id: string, job: (session: Session) => T | Promise<T>): Promise<T> {
    return this.#inOrder(id, async () => {
      const active = this.#active.get(id);
      active?.idle.refresh();
      if (active) return job(active.session);
      const dormant = this.#dormant.get(id);
      if (dormant) {
        const session = await this.#start(dormant, this.#closing.signal);
        void session.reportMcpFailures();
        return job(session);
      }
      if (!(await this.#shared.store.get(id))) throw unknownSession(id);
      throw refused("This session is closed. Open it with session/resume or session/load.");
    });
  }

  async prompt(id: string, prompt: Part[], signal: AbortSignal): Promise<PromptResponse> {
    if (this.#turns.has(id)) throw refused("This session is already running a prompt. Cancel it, or wait for its end.");
    // Set before the first wait, so that a cancel right behind the prompt finds it.
    const cancel = new AbortController();
    this.#turns.set(id, cancel);
    try {
      const { turn } = await this.use(id, (session) => {
        const turn = runTurn(session, prompt, AbortSignal.any([signal, cancel.signal]));
        this.#running.set(id, Promise.allSettled([turn]));
        return { turn };
      });
      return await turn;
    } finally {
      this.#turns.delete(id);
      this.#running.delete(id);
      this.#active.get(id)?.idle.refresh();
    }
  }

  cancel(id: string): void {
    this.#turns.get(id)?.abort();
  }

  close(id: string): Promise<void> {
    return this.#inOrder(id, async () => {
      if (!(await this.#release(id)) && !(await this.#shared.store.get(id))) throw unknownSession(id);
    });
  }

  delete(id: string): Promise<void> {
    const { store } = this.#shared;
    return this.#inOrder(id, async () => {
      await this.#release(id);
      if (await store.get(id)) await store.delete(id);
    });
  }

  /** Gives any stored session a title, whether it is active or not. Resolves to the title as it was stored. */
  async setTitle(id: string, wanted: string, titleIsChosen: boolean): Promise<string> {
    const title = wanted.replace(/\s+/g, " ").trim();
    if (!title || title.length > MAX_TITLE) throw invalidParams(`A title has 1 to ${MAX_TITLE} characters.`);
    const change = { title, ...(titleIsChosen && { titleIsChosen }) };
    const { store } = this.#shared;
    await this.#inOrder(id, async () => {
      const active = this.#active.get(id);
      if (active) return active.session.retitle(() => change);
      const stored = await store.get(id);
      if (!stored) throw unknownSession(id);
      await store.save({ ...stored, ...change });
    });
    return title;
  }

  async closeAll(): Promise<void> {
    this.#closing.abort(refused("The server is shutting down."));
    await Promise.all([...this.#places].map((id) => this.#inOrder(id, () => this.#release(id))));
  }

  #inOrder<T>(id: string, job: () => Promise<T>): Promise<T> {
    return this.#lifecycle.run(job, id);
  }

  async #start({ initialHistory, ...opening }: Opening, signal: AbortSignal): Promise<Session> {
    const { store } = this.#shared;
    const { maxSessions, idleTimeoutMs, mcpTimeoutMs } = this.#limits;
    const { id, cwd, additionalDirectories } = opening.record;
    AbortSignal.any([signal, this.#closing.signal]).throwIfAborted();
    if (this.#places.size >= maxSessions) {
      throw refused(`The limit of ${maxSessions} active sessions is reached. Close one, or raise the limit.`);
    }
    this.#places.add(id);
    try {
      if (initialHistory) await store.create(opening.record, initialHistory);
      const stored = await store.get(id);
      if (!stored) throw unknownSession(id);
      const record = { ...stored, additionalDirectories };
      if (JSON.stringify(record) !== JSON.stringify(stored)) await store.save(record);
      const history = closeOpenCalls(initialHistory ?? (await store.history(id)));
      const released = new AbortController();
      const mcp = startMcpServers(opening.mcpServers, { cwd, signal: released.signal, timeoutMs: mcpTimeoutMs });
      const stopMcp = async (): Promise<void> => {
        released.abort();
        await (await mcp).stop();
      };
      const session = new Session(this.#shared, record, history, mcp);
      const idle = setTimeout(() => void this.#closeIdle(id), idleTimeoutMs).unref();
      this.#active.set(id, { session, opening, stopMcp, idle });
      this.#dormant.delete(id);
      return session;
    } catch (error) {
      this.#places.delete(id);
      throw error;
    }
  }

  #closeIdle(id: string): Promise<void> {
    return this.#inOrder(id, async () => {
      const active = this.#active.get(id);
      // The end of a turn starts the timer again.
      if (!active || this.#turns.has(id)) return;
      await this.#release(id);
      this.#dormant.set(id, active.opening);
    });
  }

  /** Returns whether the session was active. */
  async #release(id: string): Promise<boolean> {
    this.#dormant.delete(id);
    const active = this.#active.get(id);
    if (!active) return false;
    this.#active.delete(id);
    clearTimeout(active.idle);
    if (this.#running.has(id)) this.cancel(id);
    await Promise.all([this.#running.get(id), active.stopMcp()]);
    this.#places.delete(id);
    return true;
  }
}
