import { abortable } from "../../core/abort.ts";
import type { AgentConnection, ClientServices, SessionSetup, TraceLine } from "../../core/agent.ts";
import type { Content } from "../../core/content.ts";
import { AgentError, messageOf } from "../../core/errors.ts";
import type { Control } from "../../core/thread/controls.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { type AgentFault, type RunningAgent, startAgent } from "./agent-process.ts";
import type { OwnedTerminals, SessionServices } from "./services.ts";
import type { Session } from "./session.ts";
import { startingValue, valuesOf } from "./starting-controls.ts";

/** The agent has forgotten the session, or cannot go back to any. */
export class CannotContinue extends Error {}

/** A session that is open on a running agent. */
export interface LiveSession {
  connection: AgentConnection;
  sessionId: string;
}

export interface LinkOwner {
  /** The agent's session to copy, in place of opening a new one. */
  forkOf: string | undefined;
  /** Aborts when the running turn is stopped or ends. */
  turnSignal(): AbortSignal | undefined;
  onEvent(event: ThreadEvent): void;
  onTrace(line: TraceLine): void;
  onCrash(fault: AgentFault): void;
}

const DESCRIBES_SESSION = new Set<ThreadEvent["type"]>(["controls", "commands", "suggestions", "title", "usage"]);

/** Ties a session to its agent from one start to the next stop or crash: the process, signing in, and opening. */
export class AgentLink {
  live: LiveSession | undefined;
  readonly #lifetime = new AbortController();
  readonly #terminals: OwnedTerminals | undefined;
  #agent: RunningAgent | undefined;
  #starting: Promise<RunningAgent> | undefined;
  #dropsReplay = false;
  /** The session's controls before it was opened here. */
  #controlsBefore: Control[] | undefined;

  constructor(
    private readonly session: Session,
    private readonly services: SessionServices,
    private readonly owner: LinkOwner,
  ) {
    this.#terminals = services.terminals?.(session, () => this.#withdrawn());
  }

  get connection(): AgentConnection | undefined {
    return this.#agent?.connection;
  }

  open(): Promise<LiveSession> {
    return this.#withSignIn(async (_agent, live) => live, this.#lifetime.signal);
  }

  /** `signal` only ends a wait for the person to sign in. A prompt that is on its way is cancelled by the agent. */
  prompt(content: Content[], signal: AbortSignal): Promise<TurnEndEntry> {
    return this.#withSignIn(
      (agent, { connection, sessionId }) => agent.answer(connection.prompt(sessionId, content)),
      AbortSignal.any([signal, this.#lifetime.signal]),
    );
  }

  async stop(graceMs?: number): Promise<void> {
    this.#lifetime.abort();
    // Or the agent's own first mode, which may not ask, would pass for the session's at the next start.
    if (this.#controlsBefore) this.session.record({ type: "controls", controls: this.#controlsBefore });
    const agent = await this.#starting?.catch(() => undefined);
    await Promise.all([agent?.stop(graceMs), this.#terminals?.dispose()]);
  }

  async #withSignIn<T>(
    action: (agent: RunningAgent, live: LiveSession) => Promise<T>,
    signal: AbortSignal,
  ): Promise<T> {
    for (;;) {
      const agent = this.#agent ?? (await this.#connect());
      try {
        this.live ??= await abortable(this.#openSession(agent), signal);
        signal.throwIfAborted();
        return await abortable(action(agent, this.live), this.#lifetime.signal);
      } catch (error) {
        if (!isSignInRequired(error)) throw error;
        const { connection, launch } = agent;
        const reconnect = async (): Promise<AgentConnection> => (await this.#connect()).connection;
        const request = { reason: messageOf(error), connection, launch, reconnect, signal };
        await abortable(this.services.signIn(this.session, request), signal);
      }
    }
  }

  async #connect(): Promise<RunningAgent> {
    const { session, services, owner } = this;
    const { signal } = this.#lifetime;
    const previous = this.#agent;
    this.#agent = undefined;
    this.live = undefined;
    await previous?.stop();
    this.#starting = startAgent({
      launch: await abortable(services.launch(session.agentId, session.cwd), signal),
      cwd: session.cwd,
      client: this.#client(),
      clientVersion: services.clientVersion,
      timeoutMs: services.startTimeoutMs(),
      trace: owner.onTrace,
      isInView: () => session.visible,
      signal,
    });
    const agent = await this.#starting;
    this.#agent = agent;
    void agent.ended.then((fault) => {
      if (this.#agent === agent && !signal.aborted) owner.onCrash(fault);
    });
    return agent;
  }

  #client(): ClientServices {
    const { session, services, owner } = this;
    const { elicit } = services;
    return {
      onEvent: (event) => {
        if (this.#lifetime.signal.aborted || (this.#dropsReplay && !DESCRIBES_SESSION.has(event.type))) return;
        owner.onEvent(event);
      },
      requestPermission: (request, signal) => services.requestPermission(session, request, this.#withdrawn(signal)),
      elicit: elicit && ((request, signal) => elicit(session, request, this.#withdrawn(signal))),
      files: services.files?.(session, () => this.#withdrawn()),
      terminals: this.#terminals,
    };
  }

  /** A question to the person ends with its turn and with the process. */
  #withdrawn(byAgent?: AbortSignal): AbortSignal {
    const signals = [byAgent, this.#lifetime.signal, this.owner.turnSignal()];
    return AbortSignal.any(signals.filter((signal) => signal !== undefined));
  }

  async #openSession(agent: RunningAgent): Promise<LiveSession> {
    const { session, services } = this;
    const { connection } = agent;
    const { cwd, additionalDirectories, agentSessionId } = session;
    const setup = {
      cwd,
      additionalDirectories,
      mcpServers: await services.mcpServers(session, connection.info.accepts),
    };
    this.#controlsBefore ??= session.thread.controls;
    const wanted = { ...services.choices.get(session.agentId), ...valuesOf(this.#controlsBefore) };
    const earlierId = agentSessionId ?? this.owner.forkOf;
    const sessionId = earlierId
      ? await this.#continue(agent, earlierId, setup)
      : await agent.answer(connection.newSession(setup), services.startTimeoutMs());

    for (const { id } of session.thread.controls) {
      // Looked up anew, since one control can change what the next offers.
      const control = session.thread.controls.find((candidate) => candidate.id === id);
      const value = control && startingValue(control, wanted[id]);
      if (!control || value === undefined) continue;
      await agent.answer(connection.setControl(sessionId, id, value), services.startTimeoutMs()).catch((error) => {
        if (!(error instanceof AgentError)) throw error;
        const title = `${control.name} could not be set to "${value}".`;
        session.record({ type: "notice", severity: "warning", title, detail: error.message });
      });
    }
    this.#controlsBefore = undefined;
    return { connection, sessionId };
  }

  async #continue(agent: RunningAgent, earlierId: string, setup: SessionSetup): Promise<string> {
    const { resume, load, fork } = agent.connection;
    const { agentName, agentSessionId, thread } = this.session;
    // What we showed live is kept, since a replay can leave things out.
    this.#dropsReplay = thread.entries.length > 0;
    const reopen = this.#dropsReplay ? (resume ?? load) : (load ?? resume);
    const request = agentSessionId ? reopen?.(earlierId, setup).then(() => earlierId) : fork?.(earlierId, setup);
    try {
      if (request) return await agent.answer(request);
      throw new CannotContinue(`${agentName} cannot go back to an earlier session.`);
    } catch (error) {
      if (!(error instanceof AgentError) || isSignInRequired(error)) throw error;
      throw new CannotContinue(`${agentName} could not go on with this session: ${error.message}`);
    } finally {
      this.#dropsReplay = false;
    }
  }
}

function isSignInRequired(error: unknown): boolean {
  return error instanceof AgentError && error.kind === "signInRequired";
}
