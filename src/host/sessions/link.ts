import { atMost } from "../../base/at-most.ts";
import { log, logged } from "../../base/log.ts";
import { abortable } from "../../core/abort.ts";
import type { AgentConnection, ClientServices, TraceLine } from "../../core/agent.ts";
import { typedText } from "../../core/content.ts";
import { messageOf } from "../../core/errors.ts";
import type { Need } from "../../core/status/messages.ts";
import type { Control } from "../../core/thread/controls.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { isUnsettled } from "../../core/thread/thread.ts";
import type { Earlier, Relay } from "../relay/relay.ts";
import { type RunningAgent, rejoinAgent, type StartOptions, startAgent } from "./agent-process.ts";
import type { AgentState, Run } from "./agent-state.ts";
import { CannotContinue, describeFailure } from "./failure.ts";
import { type Followed, holdGoal } from "./goal.ts";
import type { KeyedState } from "./keyed-state.ts";
import { isSignInRequired, type Opener, Opening, type Origin } from "./opening.ts";
import type { Saved } from "./saved.ts";
import type { Launcher, LiveSession, SessionServices } from "./services.ts";
import { chosenValues, markDisplaced } from "./starting-controls.ts";
import type { Turn } from "./turn.ts";

/** How long an agent that is being ended may take to answer the cancel of its turn. */
const FAREWELL_MS = 1000;

export interface LinkedSession extends Opener, Pick<Followed, "onEvent"> {
  readonly agentId: string;
  readonly cwd: string;
  readonly additionalDirectories: string[];
  readonly visible: boolean;
  readonly turn: Turn | undefined;
  readonly origin: Origin;
  readonly saved: KeyedState<Saved>;
  readonly features: SessionServices;
  askPerson<T>(need: Need, answer: Promise<T>): Promise<T>;
}

export interface LinkOwner {
  /** The agent cannot make the copy, or can go back to no session at all, so a new session takes its place. */
  onCannotGoBack(): void;
  startRelay(): Promise<Relay | undefined>;
  onEvent(event: ThreadEvent): void;
  onTrace(line: TraceLine): void;
  onChange(): void;
}

/** Ties a session to its agent: at most one process, signing in, and opening. */
export class AgentLink {
  #state: AgentState = { is: "stopped" };
  /** The end of the processes before, which may hold the agent's session until then. */
  #gone: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly session: LinkedSession,
    private readonly launcher: Launcher,
    private readonly owner: LinkOwner,
  ) {}

  get state(): AgentState {
    return this.#state;
  }

  get #onlyReads(): boolean {
    return this.session.saved.get("startingMode")?.toDo === "read";
  }

  start(): Promise<LiveSession> {
    if ("run" in this.#state) return this.#state.run.opened;
    return this.#begin((run) => this.#withSignIn(run, async ({ live }) => live)).opened;
  }

  /** Goes on with the agent that an earlier window has left. Nothing is heard of it until `prepare` has resolved. */
  rejoin(relay: Relay, prepare: () => Promise<void>): Promise<LiveSession> {
    const open = async (run: Run): Promise<LiveSession> => {
      run.process = rejoinAgent(relay, this.#startOptions(run));
      const agent = await this.#watch(run, run.process);
      const live = { connection: agent.connection, sessionId: (relay.earlier as Earlier).carried.agent.sessionId };
      run.terminals?.adopt();
      await prepare();
      if (this.session.turn?.isWithAgent) return this.#enter({ is: "ready", run, agent, live }).live;
      // The journal has the end of that turn, and the adapter has yet to get there.
      if (relay.tape.awaitsPrompt) await Promise.allSettled([live.connection.prompt(live.sessionId, [])]);
      relay.tape.play();
      return this.#enter({ is: "ready", run, agent, live }).live;
    };
    return this.#begin(open, relay).opened;
  }

  async prompt(turn: Turn): Promise<TurnEndEntry> {
    const state = this.#state;
    if (!("run" in state)) throw new Error(state.is === "failed" ? state.failure.message : "The agent has stopped.");
    const { run } = state;
    const send = async ({ agent, live }: { agent: RunningAgent; live: LiveSession }): Promise<TurnEndEntry> => {
      const answer = turn.send(live);
      run.prompt = answer;
      return agent.answer(answer).finally(() => {
        run.prompt = undefined;
      });
    };
    return this.#withSignIn(run, send, turn);
  }

  /** Ends the process tree, and forgets a failure. */
  async stop(graceMs?: number): Promise<void> {
    const state = this.#state;
    if ("run" in state) this.#end(state.run, graceMs);
    const stopping = { is: "stopping" } as const;
    this.#enter(stopping);
    await this.#gone;
    if (this.#state === stopping) this.#enter({ is: "stopped" });
  }

  #begin(open: (run: Run) => Promise<LiveSession>, relay?: Relay): Run {
    const { features } = this.session;
    const lifetime = new AbortController();
    const run: Run = {
      lifetime,
      relay,
      terminals: features.terminals?.(() => this.#withdrawn(lifetime)),
      opened: Promise.all([features.loaded(), features.checkStart?.(), this.#gone]).then(() => open(run)),
    };
    run.opened.catch((error) => this.#fail(run, error));
    return this.#enter({ is: "starting", run }).run;
  }

  /** Takes the agent from whichever state it is in to `ready`, and acts. Either can be refused until the person signs in. */
  async #withSignIn<T>(run: Run, act: (ready: AgentState & { is: "ready" }) => Promise<T>, turn?: Turn): Promise<T> {
    const { session } = this;
    const signal = AbortSignal.any([run.lifetime.signal, ...(turn ? [turn.signal] : [])]);
    for (;;) {
      run.lifetime.signal.throwIfAborted();
      const state = this.#state;
      const agent = "agent" in state ? state.agent : await this.#connect(run);
      let live = "live" in state ? state.live : undefined;
      try {
        live ??= await abortable(this.#open(run, agent), run.lifetime.signal);
        return await act(this.#enter({ is: "ready", run, agent, live }));
      } catch (error) {
        if (!isSignInRequired(error)) throw error;
        turn?.refused();
        this.#enter({ is: "signingIn", run, agent, live });
        const { connection, launch } = agent;
        const reconnect = async (): Promise<AgentConnection> =>
          this.#enter({ is: "signingIn", run, agent: await this.#connect(run), live: undefined }).agent.connection;
        const request = { reason: messageOf(error), connection, launch, reconnect, signal };
        await session.askPerson("signIn", abortable(session.features.signIn(request), signal)).catch((reason) => {
          this.#giveUpSignIn(run, reason, turn);
          throw reason;
        });
      }
    }
  }

  /** A session that is still open stays so. Without one, there is nothing to keep the process for. */
  #giveUpSignIn(run: Run, reason: unknown, turn: Turn | undefined): void {
    const state = this.#state;
    if (run.lifetime.signal.aborted) return;
    if (state.is === "signingIn" && state.live) this.#enter({ ...state, is: "ready", live: state.live });
    else if (turn?.signal.aborted) void this.stop(0);
    else this.#fail(run, reason);
  }

  async #connect(run: Run): Promise<RunningAgent> {
    const { session, launcher, owner } = this;
    const { signal } = run.lifetime;
    run.relay = undefined;
    this.#enter({ is: "starting", run });
    await (await run.process)?.stop();
    const launch = await abortable(launcher.launch(session.agentId, session.cwd), signal);
    run.process = startAgent({ ...this.#startOptions(run), launch, startRelay: owner.startRelay });
    return this.#watch(run, run.process);
  }

  #startOptions(run: Run): Omit<StartOptions, "launch"> {
    const { session, launcher, owner } = this;
    return {
      onlyReads: this.#onlyReads,
      cwd: session.cwd,
      confine: session.features.confine,
      client: this.#client(run),
      clientVersion: launcher.clientVersion,
      startProcess: launcher.startProcess,
      timeoutMs: launcher.startTimeoutMs(),
      trace: owner.onTrace,
      isInView: () => session.visible,
      signal: run.lifetime.signal,
    };
  }

  async #watch(run: Run, started: Promise<RunningAgent>): Promise<RunningAgent> {
    const agent = await started;
    run.relay = agent.relay;
    void agent.ended.then((fault) => "agent" in this.#state && this.#state.agent === agent && this.#fail(run, fault));
    return agent;
  }

  async #open(run: Run, agent: RunningAgent): Promise<LiveSession> {
    const { session, launcher, owner } = this;
    const { connection } = agent;
    const { agentId, cwd, additionalDirectories } = session;
    const opening = new Opening(session, agent, launcher.startTimeoutMs());
    this.#enter({ is: "opening", run, agent, opening });
    const servers = await session.features.mcpServers(connection.info.accepts);
    run.lifetime.signal.throwIfAborted();
    run.controls ??= session.thread.controls;
    const isConfined = session.features.confine !== undefined;
    const restraint = { onlyReads: this.#onlyReads, isConfined, ignoresWorkspace: agent.launch.ignoresWorkspace };
    const setup = { cwd, additionalDirectories, ...servers, ...restraint };
    const sessionId = await opening.open(session.origin, setup).catch((error) => {
      run.lifetime.signal.throwIfAborted();
      // An agent that refuses to go back may still have the session, so the person decides whether to give that up.
      const isHopeless = session.origin.is === "fork" || !(connection.resume ?? connection.load);
      if (!(error instanceof CannotContinue) || !isHopeless) throw error;
      log.warn(error.message);
      owner.onCannotGoBack();
      return opening.open(session.origin, setup);
    });
    const live = { connection, sessionId };
    if (session.origin.is === "kept") await holdGoal(session, live);
    const chosen = chosenValues(session.thread.controls, launcher.choices.get(agentId), session.saved.all());
    const needing = session.features.neededValues?.(connection);
    const needed = needing && (await agent.answer(needing, launcher.startTimeoutMs()));
    await opening.setControls(sessionId, run.controls, { ...chosen, ...needed });
    opening.tellRestraint();
    session.saved.set("startingValues", undefined);
    run.controls = undefined;
    return live;
  }

  #client(run: Run): ClientServices {
    const { requestPermission, elicit, files } = this.session.features;
    const answered = (): unknown => this.#state.is === "opening" && this.#state.opening.resume();
    return {
      onEvent: (event) => {
        const state = this.#state;
        // An agent that is being ended is heard until it has answered its prompt.
        const isHeard = run.lifetime.signal.aborted
          ? run.prompt
          : state.is !== "opening" || state.opening.admits(event);
        if (isHeard) this.owner.onEvent(event.type === "controls" ? this.#marked(event.controls) : event);
      },
      requestPermission: (request, signal) =>
        requestPermission(request, this.#withdrawn(run.lifetime, signal)).finally(answered),
      elicit: elicit && ((request, signal) => elicit(request, this.#withdrawn(run.lifetime, signal)).finally(answered)),
      files: files?.(() => this.#withdrawn(run.lifetime)),
      terminals: run.terminals,
    };
  }

  #marked(controls: Control[]): ThreadEvent {
    const { thread, turn, features } = this.session;
    const unasked = this.#state.is === "ready" && !typedText(turn?.prompt.content ?? []).startsWith("/");
    return {
      type: "controls",
      controls: markDisplaced(thread.controls, features.worded?.(controls) ?? controls, unasked),
    };
  }

  /** A question to the person ends with its turn and with the process. */
  #withdrawn(lifetime: AbortController, byAgent?: AbortSignal): AbortSignal {
    const { turn } = this.session;
    const signals = [byAgent, lifetime.signal, turn?.state.is === "closing" ? undefined : turn?.signal];
    return AbortSignal.any(signals.filter((signal) => signal !== undefined));
  }

  #fail(run: Run, error: unknown): void {
    if (run.lifetime.signal.aborted) return;
    const { session, launcher } = this;
    const kind = this.#state.is === "ready" ? "crash" : "start";
    const failure = describeFailure(kind, error, session.agentId, launcher.masker);
    log.error(`${session.agentName} failed while ${this.#state.is}: ${failure.message}`);
    this.#end(run, 0);
    this.#enter({ is: "failed", failure });
  }

  #end(run: Run, graceMs: number | undefined): void {
    const { session } = this;
    run.lifetime.abort();
    // Or the agent's own first mode, which may not ask, would pass for the session's at the next start.
    if (run.controls) session.record({ type: "controls", controls: run.controls });
    const end = async (): Promise<void> => {
      if (run.prompt && graceMs !== 0) await atMost(FAREWELL_MS, Promise.allSettled([run.prompt]));
      // What ran in the background goes with the process.
      if (isUnsettled(session.thread)) session.record({ type: "settled" });
      // A start that failed has left nothing running, and has said why.
      const agent = await run.process?.catch(() => undefined);
      await Promise.all([agent?.stop(graceMs), run.terminals?.dispose()]);
      await run.relay?.end();
    };
    const ended = end().catch(logged(`${session.agentName} could not be ended`));
    this.#gone = Promise.all([this.#gone, ended]).then(() => {});
  }

  /** Throws for a run that is over, which ends the work that was left of it. */
  #enter<State extends AgentState>(state: State): State {
    if ("run" in state) state.run.lifetime.signal.throwIfAborted();
    this.#state = state;
    this.owner.onChange();
    return state;
  }
}
