import { abortable } from "../../core/abort.ts";
import type { ForkPoint, SessionSetup } from "../../core/agent.ts";
import { AgentError } from "../../core/errors.ts";
import type { Control, ControlValue } from "../../core/thread/controls.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import type { Thread } from "../../core/thread/thread.ts";
import type { RunningAgent } from "./agent-process.ts";
import { CannotContinue } from "./failure.ts";
import { describeDifferences, startingValue, valuesOf } from "./starting-controls.ts";

/** Which of the agent's sessions to open: a new one, a copy that may end early, or one that holds this conversation. */
export type Origin = { is: "new" } | { is: "fork" | "kept"; id: string; at?: ForkPoint | undefined };

export interface Opener {
  readonly agentName: string;
  readonly thread: Thread;
  readonly need: unknown;
  record(event: ThreadEvent): void;
}

const DESCRIBES_SESSION = new Set<ThreadEvent["type"]>([
  "controls",
  "commands",
  "suggestions",
  "title",
  "usage",
  "ownGoal",
  "ownWork",
]);

/** Our own notices do not count. */
export function hasConversation({ entries }: Thread): boolean {
  return entries.some(({ type }) => type !== "notice");
}

export function isSignInRequired(error: unknown): boolean {
  return error instanceof AgentError && error.kind === "signInRequired";
}

/** Opens a session on a process that is initialized, and gives it the mode and model that the person chose. */
export class Opening {
  #dropsReplay = false;
  #silence: NodeJS.Timeout | undefined;

  constructor(
    private readonly session: Opener,
    private readonly agent: RunningAgent,
    private readonly timeoutMs: number,
  ) {}

  /** Whether an event that the agent sends meanwhile is to be shown. */
  admits({ type }: ThreadEvent): boolean {
    if (DESCRIBES_SESSION.has(type)) return true;
    this.#silence?.refresh();
    return !this.#dropsReplay;
  }

  /** Resolves to the agent's id for the session. */
  async open(origin: Origin, setup: SessionSetup): Promise<string> {
    const { newSession, resume, load, fork } = this.agent.connection;
    if (origin.is === "new") return this.#answer(newSession(setup));
    const { agentName, thread } = this.session;
    // What we showed live is kept, since a replay can leave things out.
    this.#dropsReplay = hasConversation(thread);
    const reopen = this.#dropsReplay ? (resume ?? load) : (load ?? resume);
    const request =
      origin.is === "kept" ? reopen?.(origin.id, setup).then(() => origin.id) : fork?.(origin.id, setup, origin.at);
    try {
      if (request) return await this.#answer(request);
      throw new CannotContinue(`${agentName} cannot go back to an earlier session.`);
    } catch (error) {
      if (!(error instanceof AgentError) || isSignInRequired(error)) throw error;
      throw new CannotContinue(`${agentName} could not go on with this session: ${error.message}`);
    } finally {
      this.#dropsReplay = false;
    }
  }

  /** `before` is what the session had, and `chosen` what the person last chose for this agent. */
  async setControls(
    sessionId: string,
    before: Control[],
    chosen: Record<string, ControlValue | undefined>,
  ): Promise<void> {
    const { session, agent } = this;
    const wanted = { ...chosen, ...valuesOf(before) };
    const refused = new Set<string>();
    const ids = session.thread.controls.map(({ id }) => id);
    // One control can change another, or what it offers, so each is looked up anew and gets a second look.
    for (const id of [...ids, ...ids]) {
      const control = session.thread.controls.find((candidate) => candidate.id === id);
      const value = control && startingValue(control, wanted[id]);
      if (!control || value === undefined || refused.has(id)) continue;
      await this.#answer(agent.connection.setControl(sessionId, id, value)).catch((error) => {
        if (!(error instanceof AgentError)) throw error;
        refused.add(id);
        const title = `${control.name} could not be set to "${value}".`;
        session.record({ type: "notice", severity: "warning", title, detail: error.message });
      });
    }
    const others = session.thread.controls.filter(({ id }) => !refused.has(id));
    for (const title of describeDifferences(before, others))
      session.record({ type: "notice", severity: "warning", title });
  }

  /** Says once in the transcript that the agent goes without the workspace's settings for it. */
  tellRestraint(): void {
    const { session, agent } = this;
    if (!agent.launch.ignoresWorkspace) return;
    const { title, detail } = agent.launch.ignoresWorkspace;
    if (!session.thread.entries.some((entry) => entry.type === "notice" && entry.title === title))
      session.record({ type: "notice", severity: "info", title, detail });
  }

  /** The time-out is for silence: a replay that is still arriving, or a question to the person, starts it again. */
  async #answer<T>(request: Promise<T>): Promise<T> {
    const { session, agent, timeoutMs } = this;
    const expired = new AbortController();
    const silence = setTimeout(() => {
      if (session.need) silence.refresh();
      else expired.abort(agent.fault(`did not answer within ${timeoutMs / 1000} s.`));
    }, timeoutMs).unref();
    this.#silence = silence;
    return abortable(agent.answer(request), expired.signal).finally(() => {
      clearTimeout(silence);
      this.#silence = undefined;
    });
  }

  /** The person has answered, and the agent has its whole time again. */
  resume(): void {
    this.#silence?.refresh();
  }
}
