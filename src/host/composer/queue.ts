import type { QueuedPrompt } from "../../core/composer/messages.ts";
import type { Content } from "../../core/content.ts";
import { messageOf } from "../../core/errors.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { Session } from "../sessions/session.ts";
import type { StopReason, Turn } from "../sessions/turn.ts";
import type { Draft } from "./draft.ts";

const PREVIEW_LENGTH = 300;
const STOPPED = "Not delivered: it was stopped before the agent had it.";

/** Makes a prompt ready to go. Rejects, with the reason, if it cannot. */
export type Prepare = (prompt: Draft, signal: AbortSignal) => Promise<Content[]>;

type Stage =
  /** `next` passes the others, even while the queue is paused. `now` also steers or stops the running turn. */
  | { is: "queued"; goes: "inOrder" | "next" | "now" }
  | { is: "preparing"; cancel: AbortController }
  /** The session has it, and is about to record it. */
  | { is: "leaving"; content: Content[] };

interface Entry {
  prompt: Draft;
  stage: Stage;
}

/** Every prompt passes through here. It stays until the session has recorded it, and comes back if it is not delivered. */
export class PromptQueue {
  #entries: Entry[];
  /** The running turn's prompts that are in the transcript. */
  readonly #recorded = new Map<Content[], Draft>();
  /** After Stop, an error or a reload, nothing leaves until the person says so. */
  #paused = true;
  #editedId: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly prepare: Prepare,
  ) {
    this.#entries = (session.saved.get("queue") ?? []).map((prompt) => queued({ ...prompt }, "inOrder"));
    session.onEvent((event) => event.type === "prompt" && this.#onRecorded(event.content));
    session.onStop((reason) => this.#onStop(reason));
    session.onDidChange(() => this.#advance());
    this.#advance();
  }

  get isPaused(): boolean {
    return this.#paused;
  }

  get isSending(): boolean {
    return this.#entries.some(({ stage }) => stage.is !== "queued");
  }

  find(id: string): Draft | undefined {
    return this.#waiting(id)?.prompt;
  }

  /** With no turn running, or one that the queue will not follow, it goes next, ahead of the prompts that wait. */
  add(prompt: Draft): void {
    const state = this.session.turn?.state;
    const isEnding = state?.is === "stopping" || (state?.is === "closing" && (this.#paused || !goesOn(state.end)));
    if (this.#entries.length === 0 && !isEnding) this.#paused = false;
    this.#store([...this.#entries, queued(prompt, isEnding || !(state || this.isSending) ? "next" : "inOrder")]);
    if (this.session.failure) void this.session.tryStart();
  }

  /** It goes first, when the running turn has ended. */
  sendNext(id: string): void {
    this.#hurry(id, "next");
  }

  /** Steers the running turn where the agent can, and otherwise stops it first. */
  sendNow(id: string): void {
    this.#hurry(id, "now");
  }

  /** The prompt that is being edited keeps its place, and those behind it wait. */
  hold(id: string | undefined): void {
    this.#editedId = id;
    this.#advance();
  }

  replace(id: string, edited: Draft): void {
    const entry = this.#waiting(id);
    if (entry) entry.prompt = edited;
    this.#store(this.#entries);
  }

  /** Saves and shows the prompts again, since one may have gained an attachment. */
  refresh(): void {
    this.#store(this.#entries);
  }

  move(id: string, to: number): void {
    const entry = this.#waiting(id);
    if (entry && to >= 0) this.#store(this.#entries.filter((other) => other !== entry).toSpliced(to, 0, entry));
  }

  remove(id: string): void {
    const entry = this.#entries.find(({ prompt }) => prompt.id === id);
    if (entry?.stage.is === "preparing") entry.stage.cancel.abort();
    this.#store(this.#entries.filter((other) => other !== entry));
  }

  pause(): void {
    this.#paused = true;
    this.#advance();
  }

  /** Keeps a prompt without sending it. */
  park(prompt: Draft, inPlaceOf: string | undefined): void {
    this.#paused = true;
    if (inPlaceOf && this.find(inPlaceOf)) this.replace(inPlaceOf, prompt);
    else this.#store([...this.#entries, queued(prompt, "inOrder")]);
  }

  resume(): void {
    this.#paused = false;
    this.#advance();
  }

  /** The last step of a turn: what the agent did not get comes back, and the next prompt may leave. */
  afterTurn({ undelivered }: Turn, end: TurnEndEntry): void {
    const { session } = this;
    const lost = undelivered.flatMap((content) => this.#recorded.get(content) ?? []);
    this.#recorded.clear();
    if (!goesOn(end)) this.#paused = true;
    if (lost.length > 0) {
      const title = `${session.agentName} did not take up your last prompt, so it is back in the queue.`;
      session.record({ type: "notice", severity: "quiet", title });
    }
    const problem = end.error === undefined ? STOPPED : `Not delivered: ${end.error}`;
    const back = lost.map((prompt) => queued(prompt, this.#paused ? "inOrder" : "next"));
    for (const entry of this.#entries) if (entry.stage.is === "leaving") putBack(entry, problem, this.#paused);
    for (const { prompt } of back) prompt.problem = problem;
    this.#store([...back, ...this.#entries]);
  }

  #waiting(id: string): Entry | undefined {
    return this.#entries.find(({ prompt, stage }) => prompt.id === id && stage.is === "queued");
  }

  #hurry(id: string, goes: "next" | "now"): void {
    const entry = this.#waiting(id);
    if (!entry) return;
    entry.stage = { is: "queued", goes };
    if (this.session.failure) void this.session.tryStart();
    this.#advance();
  }

  #onRecorded(content: Content[]): void {
    const entry = this.#entries.find(({ stage }) => stage.is === "leaving" && stage.content === content);
    if (!entry) return;
    this.#recorded.set(content, entry.prompt);
    this.remove(entry.prompt.id);
  }

  #onStop(reason: StopReason): void {
    if (reason === "toSendNow") return;
    this.#paused = true;
    for (const entry of this.#entries) {
      const { stage } = entry;
      if (stage.is === "preparing") stage.cancel.abort();
      const wasHurried = stage.is === "queued" && stage.goes !== "inOrder" && reason === "byPerson";
      if (stage.is === "preparing" || wasHurried) putBack(entry, STOPPED, true);
    }
    this.#store(this.#entries);
  }

  #store(entries: Entry[]): void {
    this.#entries = entries;
    this.session.saved.set("queue", entries.length > 0 ? entries.map(({ prompt }) => ({ ...prompt })) : undefined);
    this.#advance();
  }

  #advance(): void {
    const { session } = this;
    const next = this.isSending || session.isClosed ? undefined : this.#next();
    if (next && session.turn && (!session.turn.canSteer || next.prompt.restoreTo)) void session.stop("toSendNow");
    // An agent that waits for an answer puts a steering prompt aside, and drops it if the turn is stopped.
    else if (next && !(session.turn && session.need)) void this.#leave(next, session.turn);
    session.view.set("queue", { prompts: this.#entries.map((entry) => this.#describe(entry)), paused: this.#paused });
  }

  #next(): Entry | undefined {
    const { turn } = this.session;
    const going = (...ways: string[]): Entry | undefined =>
      this.#entries.find(
        ({ prompt, stage }) => "goes" in stage && ways.includes(stage.goes) && prompt.id !== this.#editedId,
      );
    if (turn) return turn.state.is === "sent" ? going("now") : undefined;
    const [first] = this.#entries;
    return going("now", "next") ?? (this.#paused || first?.prompt.id === this.#editedId ? undefined : first);
  }

  async #leave(entry: Entry, steered: Turn | undefined): Promise<void> {
    const cancel = new AbortController();
    let stage: Stage = { is: "preparing", cancel };
    entry.stage = stage;
    entry.prompt.problem = undefined;
    try {
      const content = await this.prepare(entry.prompt, cancel.signal);
      if (cancel.signal.aborted) return;
      stage = { is: "leaving", content };
      entry.stage = stage;
      await (steered ? steered.steer(content) : this.session.prompt(content, { isFromQueue: true }));
    } catch (error) {
      if (cancel.signal.aborted || entry.stage !== stage) return;
      // A prompt that could not steer its turn begins the next one.
      if (!steered || stage.is === "preparing") this.#paused = true;
      putBack(entry, messageOf(error), stage.is === "preparing" || this.#paused);
      this.#store(this.#entries);
    }
  }

  #describe({ prompt: { id, text, attachments, problem }, stage }: Entry): QueuedPrompt {
    const state = stage.is !== "queued" ? "leaving" : id === this.#editedId ? "editing" : "waiting";
    const labels = attachments.map(({ label }) => label);
    return { id, preview: text.trim().slice(0, PREVIEW_LENGTH), attachments: labels, state, problem };
  }
}

/** An agent can cancel its own turn, as some do when a request is rejected. A stop of ours has paused the queue already. */
function goesOn({ reason }: TurnEndEntry): boolean {
  return reason === "end_turn" || reason === "cancelled";
}

function queued(prompt: Draft, goes: "inOrder" | "next"): Entry {
  return { prompt, stage: { is: "queued", goes } };
}

function putBack(entry: Entry, problem: string, waits: boolean): void {
  entry.stage = { is: "queued", goes: waits ? "inOrder" : "next" };
  entry.prompt.problem = problem;
}
