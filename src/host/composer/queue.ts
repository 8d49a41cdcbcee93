import { randomUUID } from "node:crypto";
import type { QueuedPrompt } from "../../core/composer/messages.ts";
import { Emitter, type Subscription, until } from "../../core/emitter.ts";
import { messageOf } from "../../core/errors.ts";
import { isPrompt } from "../../core/thread/attempts.ts";
import type { Purpose, TurnEndEntry } from "../../core/thread/entries.ts";
import type { Session } from "../sessions/session.ts";
import type { StopReason, Turn } from "../sessions/turn.ts";
import type { Draft } from "./draft.ts";
import { isAboutGoal, makeWay, waitsForOwnWork } from "./own-work.ts";
import {
  type Entry,
  isPersons,
  isToGo,
  type Outgoing,
  type Prepare,
  putBack,
  queued,
  type Stage,
} from "./queue-entry.ts";

const PREVIEW_LENGTH = 300;
const STOPPED = "Not delivered: it was stopped before the agent had it.";
const MAYBE_STEERED = "The agent may have this already: the window closed while it was being sent.";
const NOT_SENT: TurnEndEntry = { type: "turnEnd", reason: "cancelled" };

/**
 * Every prompt passes through here. One that the person queued is stored until the session has recorded it, and comes
 * back if it is not delivered. One of a feature's goes next or not at all, and leaves the others as they are.
 */
export class PromptQueue {
  #entries: Entry[];
  /** The running turn's prompts that are in the transcript, by their ids. */
  readonly #recorded = new Map<string, Entry>();
  /** Those that the turn did not deliver. They are stored as it ends, since the steps that follow can take long. */
  #comingBack: Draft[] = [];
  /** After Stop, an error or a reload, nothing leaves until the person says so. */
  #paused = true;
  #editedId: string | undefined;
  readonly #followingWork: Subscription;
  readonly #changed = new Emitter();
  /** A prompt has come, gone or been put back. */
  readonly onDidChange = this.#changed.on;

  constructor(
    private readonly session: Session,
    private readonly prepare: Prepare,
  ) {
    // The journal is written first, so a kill can leave a prompt in both.
    const wasSent = ({ id }: Draft): boolean => session.thread.entries.some((each) => isPrompt(each) && each.id === id);
    const stored = session.saved.get("queue") ?? [];
    this.#entries = stored.flatMap((prompt) => (wasSent(prompt) ? [] : queued({ ...prompt }, "inOrder")));
    if (session.turn || waitsForOwnWork(session)) this.#rejoin();
    session.onEvent((event) => {
      if (event.type === "prompt") this.#onRecorded(event.id);
      else if (event.type === "turnEnd" && event.undelivered) this.#onUndelivered(event);
    });
    session.onStop((reason) => this.#onStop(reason));
    this.#followingWork = session.work.onDidChange(() => this.#advance());
    this.#store(this.#entries);
  }

  /** Those that the person has queued. */
  get prompts(): Draft[] {
    return this.#entries.filter(isPersons).map(({ prompt }) => prompt);
  }

  get hasOurs(): boolean {
    return !this.#entries.every(isPersons);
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
    const { turn, ownWork } = this.session;
    const state = turn?.state ?? (isAboutGoal(prompt) ? undefined : ownWork);
    const isEnding = state?.is === "stopping" || (state?.is === "closing" && (this.#paused || !goesOn(state.end)));
    if (this.prompts.length === 0 && !isEnding) this.#paused = false;
    this.#store([...this.#entries, queued(prompt, isEnding || !(state || this.isSending) ? "next" : "inOrder")]);
    if (this.session.failure) void this.session.tryStart();
  }

  /** Sends a prompt of ours ahead of those that wait. */
  addOurs(outgoing: Outgoing): void {
    const ahead = this.#entries.findLastIndex((entry) => !isPersons(entry)) + 1;
    this.#store(this.#entries.toSpliced(ahead, 0, { ...outgoing, stage: { is: "queued", goes: "next" } }));
    if (this.session.failure) void this.session.tryStart();
  }

  /** Sends a prompt for a feature, and resolves to the end of its turn. `signal` withdraws it, or stops that turn. */
  async ask(prompt: Draft, purpose: Purpose, signal?: AbortSignal): Promise<TurnEndEntry> {
    signal?.throwIfAborted();
    const withdraw = (): void =>
      this.session.turn?.id === prompt.id ? void this.session.stop() : this.remove(prompt.id);
    signal?.addEventListener("abort", withdraw);
    return new Promise<TurnEndEntry>((resolve, reject) =>
      this.addOurs({ prompt, purpose, asker: { resolve, reject } }),
    ).finally(() => signal?.removeEventListener("abort", withdraw));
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
    if (entry?.stage.is !== "leaving") entry?.asker?.resolve(NOT_SENT);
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

  /** A step of a turn. */
  addNote({ id, context }: Turn): void {
    const note = this.#recorded.get(id)?.prompt.note;
    if (note) context.push({ type: "text", text: note });
  }

  /** The last step of a turn: what the agent did not get comes back, and the next prompt may leave. */
  afterTurn(end: TurnEndEntry): void {
    const { session } = this;
    const lost = this.#comingBack.splice(0);
    this.#recorded.clear();
    session.carried.set("promptsInTurn", undefined);
    if (lost.length > 0) {
      const title = `${session.agentName} did not take up your last prompt, so it is back in the queue.`;
      session.record({ type: "notice", severity: "quiet", title });
    }
    if (!goesOn(end)) this.#halt();
    const back = lost.map((prompt) => queued(prompt, this.#paused ? "inOrder" : "next"));
    for (const entry of this.#entries)
      if (entry.stage.is === "leaving") putBack(entry, whyUndelivered(end), this.#paused);
    this.#store([...back, ...this.#entries.filter((entry) => isPersons(entry) || !entry.prompt.problem)]);
  }

  dispose(): void {
    this.#followingWork.dispose();
  }

  /** Goes on as an earlier window left the work that is still running. */
  #rejoin(): void {
    const { queueRuns, promptsInTurn = [], steering } = this.session.carried.all();
    for (const prompt of promptsInTurn) this.#recorded.set(prompt.id, queued(prompt, "inOrder"));
    const doubtful = this.#waiting(steering ?? "");
    if (doubtful) putBack(doubtful, MAYBE_STEERED, true);
    this.#paused = !queueRuns || doubtful !== undefined;
  }

  /** Pauses the queue. Our own prompts do not wait for it to go on. */
  #halt(): void {
    this.#paused = true;
    const ours = this.#entries.filter((entry) => !isPersons(entry) && entry.stage.is !== "leaving");
    this.#entries = this.#entries.filter((entry) => !ours.includes(entry));
    for (const { stage, asker } of ours) {
      if (stage.is === "preparing") stage.cancel.abort();
      asker?.resolve(NOT_SENT);
    }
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

  #onRecorded(id: string): void {
    const entry = this.#entries.find(({ prompt }) => prompt.id === id);
    if (!entry) return;
    this.#recorded.set(id, entry);
    const inTurn = [...this.#recorded.values()].filter(isPersons).map(({ prompt }) => prompt);
    this.session.carried.set("promptsInTurn", inTurn);
    this.remove(id);
  }

  #onUndelivered(end: TurnEndEntry): void {
    const lost = (end.undelivered ?? []).flatMap((id) => this.#recorded.get(id) ?? []).filter(isPersons);
    // Its first id is that of a turn now.
    this.#comingBack = lost.map(({ prompt }) => ({ ...prompt, id: randomUUID(), problem: whyUndelivered(end) }));
    this.#store(this.#entries);
  }

  #onStop(reason: StopReason): void {
    if (reason === "toSendNow") return;
    this.#halt();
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
    const prompts = [...this.#comingBack, ...this.prompts];
    this.session.saved.set("queue", prompts.length > 0 ? prompts.map((prompt) => ({ ...prompt })) : undefined);
    this.#advance();
    this.#changed.emit();
  }

  #advance(): void {
    const { session } = this;
    const ready =
      this.isSending || session.isClosed ? [] : this.#entries.filter(({ prompt }) => prompt.id !== this.#editedId);
    if (waitsForOwnWork(session)) makeWay(session, ready, this.#paused);
    else this.#sendOneOf(ready);
    const prompts = this.#entries.filter(isPersons).map((entry) => this.#describe(entry));
    const worker = session.ownWork ? session : session.work.worker;
    const waitsFor = session.turn || prompts.length === 0 ? undefined : worker?.agentName;
    session.carried.set("queueRuns", !this.#paused);
    session.view.set("queue", { prompts, paused: this.#paused, ...(waitsFor && { waitsFor }) });
  }

  #sendOneOf(ready: readonly Entry[]): void {
    const { session } = this;
    const { turn } = session;
    const next = this.#next(ready);
    if (!next) return;
    if (turn && (!turn.canSteer || next.prompt.restoreTo)) void session.stop("toSendNow");
    // An agent that waits for an answer puts a steering prompt aside, and drops it if the turn is stopped.
    else if (!(turn && session.need)) void this.#leave(next, turn);
  }

  #next(ready: readonly Entry[]): Entry | undefined {
    const { turn, work } = this.session;
    if (turn) return turn.state.is === "sent" ? ready.find((entry) => isToGo(entry, "now")) : undefined;
    if (!work.isFree) return undefined;
    const [first] = this.#entries;
    const hurried = ready.find((entry) => isToGo(entry, "now", "next"));
    return hurried ?? (this.#paused || first !== ready[0] ? undefined : first);
  }

  async #leave(entry: Entry, steered: Turn | undefined): Promise<void> {
    const { session } = this;
    const { prompt, purpose, asker } = entry;
    const cancel = new AbortController();
    let stage: Stage = { is: "preparing", cancel };
    entry.stage = stage;
    prompt.problem = undefined;
    try {
      const ready = { id: prompt.id, purpose, ...(await this.prepare(entry, cancel.signal)) };
      // A rewind, or a turn of another session of the work, may have begun meanwhile.
      while (!steered && !session.work.isFree)
        await until(session.work.onDidChange, () => session.work.isFree || undefined, cancel.signal);
      if (cancel.signal.aborted) return;
      stage = { is: "leaving" };
      entry.stage = stage;
      if (steered) session.carried.set("steering", prompt.id);
      if (steered) return await steered.steer(ready);
      const end = await session.prompt(ready.content, { ...ready, isAwaited: Boolean(asker) });
      asker?.resolve(end);
    } catch (error) {
      if (cancel.signal.aborted || entry.stage !== stage) return;
      if (!isPersons(entry)) return this.#drop(entry, error);
      session.carried.set("steering", undefined);
      // A prompt that could not steer its turn begins the next one.
      if (!steered || stage.is === "preparing") this.#paused = true;
      putBack(entry, messageOf(error), stage.is === "preparing" || this.#paused);
      this.#store(this.#entries);
    }
  }

  #drop(entry: Entry, error: unknown): void {
    if (entry.asker) entry.asker.reject(error);
    else {
      this.session.warn(error);
      this.#halt();
    }
    this.#store(this.#entries.filter((other) => other !== entry));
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

function whyUndelivered({ error }: TurnEndEntry): string {
  return error === undefined ? STOPPED : `Not delivered: ${error}`;
}
