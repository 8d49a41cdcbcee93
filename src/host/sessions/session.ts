import { randomUUID } from "node:crypto";
import type { AgentConnection, TraceLine } from "../../core/agent.ts";
import type { Content } from "../../core/content.ts";
import { Emitter } from "../../core/emitter.ts";
import { messageOf } from "../../core/errors.ts";
import type { Slices } from "../../core/messages.ts";
import type { Failure, SessionState } from "../../core/status/messages.ts";
import type { ControlValue } from "../../core/thread/controls.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { applyEvent } from "../../core/thread/reducer.ts";
import { createThread, type Thread } from "../../core/thread/thread.ts";
import { describeFailure } from "./failure.ts";
import { KeyedState } from "./keyed-state.ts";
import { AgentLink, type LiveSession } from "./link.ts";
import type { SessionServices } from "./services.ts";
import { publishSlices, titleOf } from "./slices.ts";
import type { Turn } from "./turn.ts";
import { Turns } from "./turns.ts";

export interface SessionInit {
  id?: string | undefined;
  agentId: string;
  cwd: string;
  additionalDirectories?: string[] | undefined;
  /** Goes on with this session of the agent. With an empty thread, the agent's replay is shown. */
  agentSessionId?: string | undefined;
  /** Begins as the agent's copy of this session. */
  forkOf?: string | undefined;
  thread?: Thread | undefined;
  saved?: Record<string, unknown> | undefined;
}

interface Running {
  link: AgentLink;
  opened: Promise<LiveSession>;
  ready: boolean;
}

/** One conversation, and the process that serves it. The process starts when it is first needed. */
export class Session {
  readonly id: string;
  readonly agentId: string;
  readonly agentName: string;
  readonly cwd: string;
  readonly additionalDirectories: string[];
  readonly folders: string[];
  /** What the page shows beside the transcript. */
  readonly view = new KeyedState<Slices>();
  /** What is stored beside the transcript. `name` is the person's own title; see also `startFresh`. */
  readonly saved: KeyedState<Record<string, unknown>>;
  thread: Thread;
  /** Set once the agent holds context that is worth going back to. */
  agentSessionId: string | undefined;
  failure: Failure | undefined;
  visible = false;

  readonly #events = new Emitter<[event: ThreadEvent, changed: number[]]>();
  readonly #traces = new Emitter<[TraceLine]>();
  readonly #changes = new Emitter();
  readonly #replacements = new Emitter();
  readonly #closing = new Emitter();
  readonly #turns: Turns = new Turns(this, {
    onChange: () => this.#changes.emit(),
    mask: (text) => this.#services.masker.text(text),
  });
  readonly onEvent = this.#events.on;
  readonly onTrace = this.#traces.on;
  /** The state, failure, title, visibility or `agentSessionId` may have changed. */
  readonly onDidChange = this.#changes.on;
  readonly onDidReplaceThread = this.#replacements.on;
  readonly onDidClose = this.#closing.on;
  /** Runs after the prompt is recorded and before it is sent. */
  readonly beforePrompt = this.#turns.beforePrompt.add;
  /** Runs after the turn's end is recorded and before the next turn can begin. */
  readonly afterTurn = this.#turns.afterTurn.add;

  readonly #services: SessionServices;
  #forkOf: string | undefined;
  #running: Running | undefined;
  #held: Promise<unknown> = Promise.resolve();
  /** The end of the process before, which may hold the agent's session until then. */
  #unlinked: Promise<unknown> = Promise.resolve();
  #canGoBack = true;
  #closed = false;

  constructor(init: SessionInit, services: SessionServices) {
    this.#services = services;
    this.#forkOf = init.forkOf;
    this.id = init.id ?? randomUUID();
    this.agentId = init.agentId;
    this.agentName = services.agentName(init.agentId);
    this.cwd = init.cwd;
    this.additionalDirectories = init.additionalDirectories ?? [];
    this.folders = [this.cwd, ...this.additionalDirectories];
    this.agentSessionId = init.agentSessionId;
    this.thread = init.thread ?? createThread();
    this.saved = new KeyedState(init.saved);
    this.saved.onDidChange((key) => key === "name" && this.#changes.emit());
    publishSlices(this);
  }

  get title(): string {
    return titleOf(this);
  }

  get turn(): Turn | undefined {
    return this.#turns.current;
  }

  get state(): SessionState {
    if (this.turn?.phase === "stopping" || this.turn?.phase === "ignoringStop") return "stopping";
    if (this.failure) return "failed";
    if (this.#running && !this.#running.ready) return "starting";
    if (this.turn) return "working";
    return this.#running ? "idle" : "stopped";
  }

  /** There from `initialize` on, so also while the person signs in. */
  get connection(): AgentConnection | undefined {
    return this.#running?.link.connection;
  }

  get live(): LiveSession | undefined {
    return this.#running?.link.live;
  }

  record(event: ThreadEvent): void {
    this.#events.emit(event, applyEvent(this.thread, event));
    if (event.type === "title") this.#changes.emit();
  }

  warn(error: unknown): void {
    this.record({ type: "notice", severity: "warning", title: messageOf(error) });
  }

  replaceThread(thread: Thread): void {
    this.thread = thread;
    this.#replacements.emit();
    this.#changes.emit();
  }

  /** Nothing starts and no prompt is recorded until `work` has settled. */
  holdUntil(work: Promise<unknown>): void {
    this.#held = Promise.allSettled([this.#held, work]);
  }

  setVisible(visible: boolean): void {
    this.visible = visible;
    this.#changes.emit();
  }

  /** Starts the agent and opens the session, unless that is done or under way. A failure also shows in the chat. */
  start(): Promise<LiveSession> {
    return this.#run().opened;
  }

  /** Runs a turn, and resolves with its end, an error included. Rejects only if no turn can begin now. */
  async prompt(content: Content[]): Promise<TurnEndEntry> {
    if (this.turn) throw new Error(`${this.agentName} is still working on the last prompt.`);
    const { link, opened } = this.#run();
    const send = async (turn: Turn): Promise<TurnEndEntry> => {
      const end = await link.prompt(turn.outgoing, turn.signal);
      this.#keepAgentSession();
      return end;
    };
    return this.#turns.run(content, { held: this.#held, opened, send });
  }

  get canSteer(): boolean {
    return this.#turns.canSteer;
  }

  steer(content: Content[]): Promise<void> {
    return this.#turns.steer(content);
  }

  /** Asks the agent to end the turn, and resolves when it has. `release(0)` forces it. */
  stop(): Promise<void> {
    return this.#turns.stop();
  }

  async setControl(id: string, value: ControlValue): Promise<void> {
    const { connection, sessionId } = await this.start();
    await connection.setControl(sessionId, id, value);
    this.#services.choices.set(this.agentId, id, value);
  }

  /** Ends the turn and the process tree. The next prompt starts the agent again and goes on with the session. */
  async release(graceMs?: number): Promise<void> {
    const link = this.#running?.link;
    this.#running = undefined;
    this.failure = undefined;
    await Promise.all([this.stop(), link && this.#unlink(link, graceMs)]);
    this.#changes.emit();
  }

  async restart(): Promise<void> {
    await this.release();
    await this.start().catch(() => {});
  }

  /** Goes on in a new session of the agent. `needsHandOver` asks for the conversation to go with the next prompt. */
  async startFresh(): Promise<void> {
    await this.release();
    this.#forgetAgentSession();
    await this.start().catch(() => {});
  }

  /** Use `Sessions.close`, which also takes it off the list. */
  async close(): Promise<void> {
    this.#closed = true;
    const released = this.release();
    await this.stop();
    this.#closing.emit();
    await released;
  }

  #run(): Running {
    if (this.#closed) throw new Error("This session is closed.");
    if (this.#running) return this.#running;
    // Known from the process before: asking would only fail.
    if (this.agentSessionId && !this.#canGoBack) this.#forgetAgentSession();
    const link: AgentLink = new AgentLink(this, this.#services, {
      forkOf: this.#forkOf,
      turnSignal: () => (this.turn?.phase === "ended" ? undefined : this.turn?.signal),
      onEvent: (event) => this.#receive(event),
      onTrace: (line) => this.#traces.emit(line),
      onCrash: (fault) => this.#fail(link, fault),
    });
    const running = { link, opened: Promise.all([this.#held, this.#unlinked]).then(() => link.open()), ready: false };
    running.opened.then(
      ({ connection }) => {
        running.ready = true;
        this.#canGoBack = Boolean(connection.resume ?? connection.load);
        if (this.#forkOf) this.#keepAgentSession();
        this.#changes.emit();
      },
      (error) => this.#fail(link, error),
    );
    this.#running = running;
    this.failure = undefined;
    this.#changes.emit();
    return running;
  }

  #receive(event: ThreadEvent): void {
    this.record(event);
    const isWork = event.type === "chunk" || event.type === "message" || event.type === "tool";
    if (isWork && this.turn?.phase === "sent") this.#keepAgentSession();
  }

  #keepAgentSession(): void {
    if (this.agentSessionId || !this.live) return;
    this.agentSessionId = this.live.sessionId;
    this.#forkOf = undefined;
    this.#changes.emit();
  }

  #forgetAgentSession(): void {
    this.agentSessionId = undefined;
    this.#forkOf = undefined;
    this.saved.set("needsHandOver", true);
    const title = `${this.agentName} could not go back to its earlier session, so this is a new one.`;
    const detail = "It is given the conversation so far with your next prompt.";
    this.record({ type: "notice", severity: "info", title, detail });
  }

  #fail(link: AgentLink, error: unknown): void {
    if (this.#running?.link !== link) return;
    this.failure = describeFailure(this.#running.ready ? "crash" : "start", error, this.agentId, this.#services.masker);
    this.#running = undefined;
    void this.#unlink(link, 0);
    this.#changes.emit();
  }

  #unlink(link: AgentLink, graceMs: number | undefined): Promise<void> {
    // What ran in the background has gone with the process.
    if (this.thread.unfinished.size > 0) this.record({ type: "settled" });
    const stopped = link.stop(graceMs);
    this.#unlinked = Promise.allSettled([this.#unlinked, stopped]).then(() => {});
    return stopped;
  }
}
