import type { QueuedPrompt } from "../../core/composer/messages.ts";
import type { Content } from "../../core/content.ts";
import { messageOf } from "../../core/errors.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import type { Session } from "../sessions/session.ts";
import type { Draft } from "./draft.ts";

const PREVIEW_LENGTH = 300;

/** Makes a prompt ready to go. Rejects, with the reason, if it cannot. */
export type Prepare = (prompt: Draft) => Promise<Content[]>;

/** Every prompt passes through here, and stays, saved, until the session has recorded it. */
export class PromptQueue {
  #prompts: Draft[];
  /** After Stop, an error or a reload, nothing leaves until the person says so. */
  #paused = true;
  /** Prompts that go first, even while the queue is paused. */
  readonly #urgent = new Set<Draft>();
  /** Urgent prompts that are added to the running turn, if it still runs when they are ready. */
  readonly #steering = new WeakSet<Draft>();
  #leaving: { prompt: Draft; content?: Content[] } | undefined;
  #editedId: string | undefined;
  #stopsToSend = false;
  #closed = false;

  constructor(
    private readonly session: Session,
    private readonly prepare: Prepare,
  ) {
    this.#prompts = ((session.saved.get("queue") as Draft[] | undefined) ?? []).map((prompt) => ({ ...prompt }));
    session.onEvent((event) => this.#follow(event));
    session.onDidChange(() => this.#advance());
    session.onDidClose(() => {
      this.#closed = true;
    });
    this.#advance();
  }

  find(id: string): Draft | undefined {
    return this.#prompts.find((prompt) => prompt.id === id && prompt !== this.#leaving?.prompt);
  }

  /** With no turn running, or one that is ending, it goes next, ahead of the prompts that wait. */
  add(prompt: Draft): void {
    if (this.#prompts.length === 0) this.#paused = false;
    const { turn, state } = this.session;
    const isEnding = state === "stopping" || (turn?.phase === "ended" && this.#paused);
    if (turn ? isEnding : !this.#leaving) this.#urgent.add(prompt);
    this.#store([...this.#prompts, prompt]);
  }

  /** Steers the running turn where the agent can, and otherwise stops it first. */
  sendNow(id: string): void {
    const prompt = this.find(id);
    if (!prompt) return;
    this.#urgent.add(prompt);
    if (this.session.canSteer && !prompt.restoreTo) {
      this.#steering.add(prompt);
    } else if (this.session.turn) {
      this.#stopsToSend = true;
      void this.session.stop();
    }
    this.#advance();
  }

  /** The prompt that is being edited keeps its place, and those behind it wait. */
  hold(id: string | undefined): void {
    this.#editedId = id;
    this.#advance();
  }

  replace(id: string, edited: Draft): void {
    const old = this.find(id);
    if (old && this.#urgent.delete(old)) this.#urgent.add(edited);
    this.#store(this.#prompts.map((prompt) => (prompt === old ? edited : prompt)));
  }

  /** Saves and shows a prompt that has gained an attachment since it was added. */
  refresh(prompt: Draft): void {
    if (this.#prompts.includes(prompt)) this.#store(this.#prompts);
  }

  move(id: string, to: number): void {
    const prompt = this.find(id);
    if (!prompt || to < 0) return;
    this.#store(this.#prompts.filter((other) => other !== prompt).toSpliced(to, 0, prompt));
  }

  remove(id: string): void {
    for (const prompt of this.#urgent) if (prompt.id === id) this.#urgent.delete(prompt);
    if (this.#leaving?.prompt.id === id) this.#leaving = undefined;
    this.#store(this.#prompts.filter((prompt) => prompt.id !== id));
  }

  resume(): void {
    this.#paused = false;
    this.#advance();
  }

  #follow(event: ThreadEvent): void {
    if (event.type === "prompt" && event.content === this.#leaving?.content) this.remove(this.#leaving.prompt.id);
    if (event.type !== "turnEnd") return;
    const goesOn = event.reason === "end_turn" || (this.#stopsToSend && event.reason === "cancelled");
    this.#stopsToSend = false;
    if (goesOn) return;
    this.#paused = true;
    for (const prompt of this.#urgent) if (prompt.problem) this.#urgent.delete(prompt);
  }

  #store(prompts: Draft[]): void {
    this.#prompts = prompts;
    this.session.saved.set("queue", prompts.length > 0 ? prompts.map((prompt) => ({ ...prompt })) : undefined);
    this.#advance();
  }

  #advance(): void {
    const next = this.#leaving || this.#closed ? undefined : this.#next();
    if (next) void this.#leave(next);
    const { session } = this;
    session.view.set("queue", {
      prompts: this.#prompts.map((prompt) => this.#describe(prompt)),
      paused: this.#paused,
    });
  }

  #next(): Draft | undefined {
    const urgent = [...this.#urgent].filter(({ id }) => id !== this.#editedId);
    if (this.session.turn) return urgent.find((prompt) => this.#steering.has(prompt) && this.session.canSteer);
    const [first] = this.#prompts;
    return urgent[0] ?? (this.#paused || first?.id === this.#editedId ? undefined : first);
  }

  async #leave(prompt: Draft): Promise<void> {
    const leaving: { prompt: Draft; content?: Content[] } = { prompt };
    this.#leaving = leaving;
    prompt.problem = undefined;
    const wasRemoved = (): boolean => this.#leaving !== leaving;
    const turn = this.session.turn;
    try {
      const content = await this.prepare(prompt);
      if (wasRemoved()) return;
      leaving.content = content;
      await (turn ? this.session.steer(content) : this.session.prompt(content));
    } catch (error) {
      if (wasRemoved()) return;
      this.#leaving = undefined;
      this.#steering.delete(prompt);
      prompt.problem = messageOf(error);
      // A prompt that could not steer its turn begins the next one.
      if (!turn || !leaving.content) {
        this.#urgent.delete(prompt);
        this.#paused = true;
      }
      this.#store(this.#prompts);
    }
  }

  #describe(prompt: Draft): QueuedPrompt {
    const { id, text, attachments, problem } = prompt;
    const state = prompt === this.#leaving?.prompt ? "leaving" : id === this.#editedId ? "editing" : "waiting";
    const labels = attachments.map(({ label }) => label);
    return { id, preview: text.trim().slice(0, PREVIEW_LENGTH), attachments: labels, state, problem };
  }
}
