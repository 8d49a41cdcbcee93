import type { AgentConnection, TraceLine } from "../../core/agent.ts";
import type { Content } from "../../core/content.ts";
import { Emitter, type Subscription, until } from "../../core/emitter.ts";
import type { Failure, SessionState } from "../../core/status/messages.ts";
import { type ControlValue, modeOf } from "../../core/thread/controls.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { isConfined } from "../../platform/confined.ts";
import type { Tree } from "../../platform/process-tree.ts";
import type { Relay } from "../relay/relay.ts";
import { stateOf } from "./agent-state.ts";
import { AgentLink } from "./link.ts";
import { AgentMemory } from "./memory.ts";
import { hasConversation, type Origin } from "./opening.ts";
import { OWN_WORK_EVENTS, OwnWork, type OwnWorkState } from "./own-work.ts";
import type { Launcher, LiveSession, SessionServices } from "./services.ts";
import { type ContentInit, SessionContent } from "./session-content.ts";
import { unmarked } from "./starting-controls.ts";
import type { StopReason, Turn, TurnSteps } from "./turn.ts";
import { type PromptOptions, TurnRunner } from "./turn-runner.ts";
import { UnannouncedWork } from "./unannounced-work.ts";

export interface SessionInit extends ContentInit {
  /** Goes on with this session of the agent. With an empty thread, the agent's replay is shown. */
  agentSessionId?: string | undefined;
  /** Begins as the agent's copy of this session. */
  forkOf?: string | undefined;
}

/** All that a session knows of its features. */
export interface SessionFeatures extends SessionServices {
  steps: TurnSteps;
  /** As the window ends: whether the agent goes on without it. */
  outlivesWindow?(): Promise<boolean>;
  dispose(): Promise<unknown>;
}

/** One conversation, and the process that serves it. The process starts when it is first needed. */
export class Session<Features extends SessionFeatures = SessionFeatures> extends SessionContent {
  readonly features: Features;
  isClosed = false;

  readonly #traces = new Emitter<[TraceLine]>();
  readonly #stops = new Emitter<[StopReason]>();
  readonly onTrace = this.#traces.on;
  /** Fires whatever state the turn is in, and also without one. */
  readonly onStop = this.#stops.on;

  readonly #launcher: Launcher;
  readonly #link: AgentLink;
  readonly #memory: AgentMemory;
  readonly #turns: TurnRunner;
  readonly #ownWork = new OwnWork(this, () => this.changed());
  readonly #unannounced = new UnannouncedWork(this, () => this.changed());
  readonly #inWork: Subscription;
  /** Stands in for the link's until the features are built. */
  #earlierRelay: Relay | undefined;

  constructor(init: SessionInit, launcher: Launcher, build: (session: Session) => Features) {
    super(init, launcher);
    this.#launcher = launcher;
    this.onDidChange(() => this.#ownWork.follow());
    this.onDidChange(() => this.#unannounced.follow());
    this.onEvent(({ type }) => OWN_WORK_EVENTS.has(type) && this.#ownWork.follow());
    this.#inWork = this.work.join(this);
    const [kept, copied] = [init.agentSessionId, init.forkOf];
    const origin: Origin = kept ? { is: "kept", id: kept } : copied ? { is: "fork", id: copied } : { is: "new" };
    this.#memory = new AgentMemory(origin, this, () => this.changed());
    this.#link = new AgentLink(this, launcher, {
      onCannotGoBack: () => this.#memory.forget(),
      startRelay: async () => launcher.relays?.start({ session: this.id, work: this.work.id, cwd: this.cwd }),
      onEvent: (event) => this.#receive(event),
      onTrace: (line) => this.#traces.emit(line),
      onChange: () => {
        const { state } = this.#link;
        if (state.is === "ready") {
          const { launch, connection } = state.agent;
          this.carried.set("agent", { launch, protocol: connection.info.protocol, sessionId: state.live.sessionId });
          this.#memory.opened(state.live);
        }
        this.changed();
      },
    });
    const { relay } = init;
    this.#earlierRelay = relay;
    const parts = { link: this.#link, memory: this.#memory, masker: launcher.masker };
    this.#turns = new TurnRunner(this, { ...parts, onChange: () => this.changed() }, relay);
    this.features = build(this);
    this.#earlierRelay = undefined;
    if (relay) this.#turns.rejoin(relay);
  }

  get turn(): Turn | undefined {
    return this.#turns.current;
  }

  /** Set while the agent works with no prompt. */
  get ownWork(): OwnWorkState | undefined {
    return this.#ownWork.state;
  }

  /** Set while the agent speaks between turns with no other sign of work. */
  get unannouncedWork(): UnannouncedWork["state"] {
    return this.#unannounced.state;
  }

  get state(): SessionState {
    return stateOf(this.#link.state, this.turn?.state ?? this.ownWork);
  }

  get failure(): Failure | undefined {
    return this.#link.state.is === "failed" ? this.#link.state.failure : undefined;
  }

  /** There from `initialize` on, so also while the person signs in. */
  get connection(): AgentConnection | undefined {
    return "agent" in this.#link.state ? this.#link.state.agent.connection : undefined;
  }

  /** From the start of the agent's process until all of its tree has ended, or it has failed. */
  get hasProcess(): boolean {
    return this.#link.state.is !== "stopped" && this.#link.state.is !== "failed";
  }

  get tree(): Tree | undefined {
    return "agent" in this.#link.state ? this.#link.state.agent.tree : undefined;
  }

  get relay(): Relay | undefined {
    return "run" in this.#link.state ? this.#link.state.run.relay : this.#earlierRelay;
  }

  get live(): LiveSession | undefined {
    return this.#link.state.is === "ready" ? this.#link.state.live : undefined;
  }

  /** The agent runs, and is not opening its session, which is when it replays earlier work. */
  get hearsNewWork(): boolean {
    return "run" in this.#link.state && this.#link.state.is !== "opening";
  }

  get origin(): Origin {
    return this.#memory.origin;
  }

  /** Set once the agent holds context that is worth going back to. */
  get agentSessionId(): string | undefined {
    return this.origin.is === "kept" ? this.origin.id : undefined;
  }

  get isUnused(): boolean {
    return !this.turn && !this.agentSessionId && !hasConversation(this.thread);
  }

  /** Starts the agent and opens the session, unless that is done or under way. A failure also shows in the chat. */
  async start(): Promise<LiveSession> {
    if (this.isClosed) throw new Error("This session is closed.");
    return this.#link.start();
  }

  /** Like `start`, for a caller that leaves a failure to the chat. */
  async tryStart(): Promise<void> {
    await Promise.allSettled([this.start()]);
  }

  /** Starts the agent. If that fails, goes on waiting for a later start to succeed. */
  whenReady(signal: AbortSignal): Promise<LiveSession> {
    void this.tryStart();
    return until(this.onDidChange, () => this.live, signal);
  }

  /**
   * Runs a turn, and resolves with its end, an error included. Rejects only if no turn can begin now. A prompt that no
   * feature awaits outlasts a failed start. Features do not call this: they send through the queue.
   */
  async prompt(content: Content[], options: PromptOptions = {}): Promise<TurnEndEntry> {
    if (this.isClosed) throw new Error("This session is closed.");
    return this.#turns.run(content, options);
  }

  /** Asks the agent to end the turn or its own work, and resolves when it has. `release(0)` forces it. */
  async stop(reason: StopReason = "byPerson"): Promise<void> {
    this.turn?.stop();
    const ownWorkEnded = this.#ownWork.stop();
    this.#unannounced.stop();
    this.#stops.emit(reason);
    await Promise.all([this.#turns.ended, ownWorkEnded]);
  }

  async setControl(id: string, value: ControlValue): Promise<void> {
    const { connection, sessionId } = await this.start();
    await connection.setControl(sessionId, id, value);
    this.record({ type: "controls", controls: unmarked(this.thread.controls, id) });
    const isMode = id === modeOf(this.thread.controls)?.id;
    if (isMode) this.saved.set("startingMode", undefined);
    // A mode that was chosen in the sandbox must not become the start of a session outside it.
    if (!isMode || !isConfined(this.cwd)) this.#launcher.choices.set(this.agentId, id, value);
  }

  /** Ends the turn and the process tree. The next prompt starts the agent again and goes on with the session. */
  async release(graceMs?: number): Promise<void> {
    await Promise.all([this.stop("released"), this.#link.stop(graceMs)]);
  }

  /** With `afresh`, goes on in a new session of the agent. A prompt that waits for a failed agent goes on waiting. */
  async restart({ afresh = false } = {}): Promise<void> {
    if (!this.failure) await this.release();
    if (afresh) this.#memory.forget();
    await this.tryStart();
  }

  /** Before a turn's prompt is sent, replaces the process. The turn goes on with the new one. */
  async relaunch(): Promise<void> {
    await this.#link.stop();
    if (!this.turn?.signal.aborted) await this.tryStart();
  }

  /** Between turns, ends the process, so that the next start opens another session of the agent. */
  switchTo(origin: Origin): void {
    void this.#link.stop();
    this.#memory.switchTo(origin);
  }

  /** Use `Sessions.close`, which also takes it off the list. */
  async close(): Promise<void> {
    this.isClosed = true;
    const released = this.release();
    await this.#turns.ended;
    this.#inWork.dispose();
    await Promise.all([this.features.dispose(), released]);
  }

  /** As the window ends. Like `close`, but an agent that has something to go on with is left to the next window. */
  async leave(): Promise<void> {
    this.isClosed = true;
    if (!this.relay || !(await this.features.outlivesWindow?.())) return this.close();
    this.relay?.leave();
    this.#inWork.dispose();
    await this.features.dispose();
  }

  #receive(event: ThreadEvent): void {
    if (event.type === "title" && this.saved.get("keepsTitle")) return;
    const isReading = event.type === "usage" && event.usage.limits;
    this.apply(isReading ? { ...event, usage: { ...event.usage, limitsAt: Date.now() } } : event);
    this.#unannounced.hear(event);
    if (!this.turn || (event.type !== "chunk" && event.type !== "message" && event.type !== "tool")) return;
    this.turn.heard();
    if (this.turn.state.is === "sent") this.#memory.keep(this.live);
  }
}
