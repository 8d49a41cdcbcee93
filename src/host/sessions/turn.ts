import { logged } from "../../base/log.ts";
import { abortable } from "../../core/abort.ts";
import type { ReachedModel } from "../../core/agent.ts";
import { type Content, typedText } from "../../core/content.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { Prompt, ThreadEvent } from "../../core/thread/events.ts";
import type { LiveSession } from "./services.ts";

/** The slowest agent that we know answers a cancel within 3 s. */
export const STOP_PATIENCE_MS = 4000;

export type TurnState =
  /** The agent does not have the prompt: it is starting, a step is running, or it wants a sign-in first. */
  | { is: "preparing" }
  /** An earlier window has sent the prompt, and this one does not hear the agent yet. */
  | { is: "rejoining" }
  | { is: "sent"; live: LiveSession }
  | { is: "stopping"; isIgnored: boolean }
  | { is: "closing" | "ended"; end: TurnEndEntry };

/** `released`: the process is being ended, by a restart, a close or the window's shutdown. */
export type StopReason = "byPerson" | "toSendNow" | "released";

/** What the features do in each turn, in order. A step that fails is reported, and stops neither the rest nor the turn. */
export interface TurnSteps {
  /** The prompt is recorded and the agent is ready. A stop skips those that are left. */
  beforeSend: ((turn: Turn) => unknown)[];
  /** The agent has outlived its window, in this turn or between two. It is heard again after these. */
  onRejoin?: ((turn: Turn | undefined) => unknown)[];
  /** The end is recorded, and no other turn can begin yet. */
  afterEnd: ((turn: Turn, end: TurnEndEntry) => unknown)[];
  /** The session is free again. */
  next(turn: Turn, end: TurnEndEntry): void;
}

export interface TurnOwner {
  record(event: ThreadEvent): void;
  /** Who would work on a prompt that left now. */
  worker(): string;
  warn(error: unknown): void;
  onChange(): void;
}

/** One prompt, from the moment it leaves the queue until the steps after its answer are done. */
export class Turn {
  /** Also the `turnId` of the prompt's entry. */
  readonly id: string;
  /** Blocks for the agent that the transcript does not show. */
  readonly context: Content[] = [];
  readonly #over = new AbortController();
  /** Aborts when the turn is stopped or the agent has answered. */
  readonly signal: AbortSignal = this.#over.signal;
  /** The prompt until it is sent. At the end, also each steering prompt that the model did not get. */
  undelivered: Prompt[];
  /** What ended it, if it failed. */
  error: unknown;
  /** Gives what to send in the prompt's place after a sign-in, if the agent has acted on the prompt by then. */
  continuation: (() => Content[] | undefined) | undefined;
  /** What `continuation` gave when the agent asked for a sign-in. It is cleared once it has been sent. */
  rest: Content[] | undefined;
  /** It is the first of the agent's session. */
  isFirst = false;
  /** Who works on it. */
  by: string | undefined;
  #state: TurnState = { is: "preparing" };
  #wasSentEarlier = false;
  #steering: Promise<unknown> | undefined;
  readonly #steered: { prompt: Prompt; hasReachedModel: ReachedModel | undefined; isHeard: boolean }[] = [];

  constructor(
    readonly prompt: Prompt,
    /** A feature waits for its outcome, and tells the person of that by itself. */
    readonly isAwaited: boolean,
    private readonly owner: TurnOwner,
  ) {
    this.id = prompt.id;
    this.undelivered = [prompt];
  }

  get state(): TurnState {
    return this.#state;
  }

  /** The agent has the prompt, and has not answered it. */
  get isWithAgent(): boolean {
    const { is } = this.#state;
    return is === "sent" || is === "rejoining" || (is === "stopping" && this.undelivered.length === 0);
  }

  /** Resolves once no steering prompt is on its way. */
  get steered(): Promise<unknown> {
    return abortable(Promise.allSettled([this.#steering]), AbortSignal.timeout(STOP_PATIENCE_MS)).catch(
      logged("The agent did not answer a steering prompt"),
    );
  }

  /** The agent gets more than what the person typed and attached. */
  get hasOurWords(): boolean {
    return this.context.length > 0 || this.prompt.purpose !== "person" || this.prompt.comments !== undefined;
  }

  get canSteer(): boolean {
    return this.#state.is === "sent" && this.prompt.purpose !== "aside" && Boolean(this.#state.live.connection.steer);
  }

  /** Makes it the turn that an earlier window has sent, and steered with these. */
  takeOver(steered: { prompt: Prompt; isHeard: boolean }[]): void {
    this.#state = { is: "rejoining" };
    this.#wasSentEarlier = true;
    this.undelivered = [];
    this.#steered.push(...steered.map((each) => ({ ...each, hasReachedModel: undefined })));
  }

  async send(live: LiveSession): Promise<TurnEndEntry> {
    if (this.#wasSentEarlier) return this.#awaitEarlier(live);
    this.signal.throwIfAborted();
    // An agent sees a slash command only at the very start.
    const { content } = this.prompt;
    const outgoing = typedText(content).startsWith("/") ? [...content, ...this.context] : [...this.context, ...content];
    const answer = live.connection.prompt(live.sessionId, this.rest ?? outgoing);
    this.by = this.owner.worker();
    this.rest = undefined;
    this.undelivered = [];
    this.#enter({ is: "sent", live });
    return answer;
  }

  /** The agent wants a sign-in first. */
  refused(): void {
    this.rest = this.continuation?.();
    if (!this.rest) this.undelivered = [this.prompt];
    if (this.#state.is === "sent") this.#enter({ is: "preparing" });
  }

  /** The agent has written or done something. */
  heard(): void {
    for (const steered of this.#steered) steered.isHeard = true;
  }

  async steer(prompt: Prompt): Promise<void> {
    const state = this.#state;
    if (state.is !== "sent" || !state.live.connection.steer) throw new Error("There is no running turn to add to.");
    const { sessionId } = state.live;
    this.#steering = state.live.connection.steer(sessionId, prompt.content, this.signal).then((hasReachedModel) => {
      if (this.#state.is === "ended") return;
      this.#steered.push({ prompt, hasReachedModel, isHeard: false });
      this.owner.record({ type: "prompt", ...prompt, at: Date.now(), steering: true });
    });
    await this.#steering;
  }

  stop(): void {
    const state = this.#state;
    if (state.is !== "preparing" && state.is !== "rejoining" && state.is !== "sent") return;
    if (state.is === "sent") state.live.connection.cancel(state.live.sessionId);
    this.#enter({ is: "stopping", isIgnored: false });
    this.#over.abort();
    const ignored = (): unknown => this.#state.is === "stopping" && this.#enter({ is: "stopping", isIgnored: true });
    setTimeout(ignored, STOP_PATIENCE_MS).unref();
  }

  async prepare({ beforeSend }: TurnSteps): Promise<void> {
    for (const step of beforeSend) if (!this.signal.aborted) await this.#attempt(() => step(this));
  }

  async close(end: TurnEndEntry, { afterEnd }: TurnSteps, isRecorded: boolean): Promise<void> {
    this.#enter({ is: "closing", end });
    this.#over.abort();
    // Its answer can cross the end of the turn.
    if (this.#steering) await this.steered;
    // An agent that gives no sign is taken to have a steering prompt once it has done anything after it.
    if (end.reason === "cancelled" || end.reason === "error")
      for (const { prompt, hasReachedModel, isHeard } of this.#steered)
        if (!(hasReachedModel?.() ?? isHeard)) this.undelivered.push(prompt);
    const undelivered = this.undelivered.length > 0 ? { undelivered: this.undelivered.map(({ id }) => id) } : {};
    if (isRecorded) this.owner.record({ ...end, ...undelivered, by: this.by, at: Date.now() });
    for (const step of afterEnd) await this.#attempt(() => step(this, end));
    this.#state = { is: "ended", end };
  }

  /** The tape keeps this prompt from the agent, and gives it the answer to the earlier one. */
  #awaitEarlier(live: LiveSession): Promise<TurnEndEntry> {
    this.#wasSentEarlier = false;
    const answer = live.connection.prompt(live.sessionId, []);
    if (this.signal.aborted) live.connection.cancel(live.sessionId);
    else this.#enter({ is: "sent", live });
    return answer;
  }

  async #attempt(step: () => unknown): Promise<void> {
    try {
      await step();
    } catch (error) {
      this.owner.warn(error);
    }
  }

  #enter(state: TurnState): void {
    this.#state = state;
    this.owner.onChange();
  }
}
