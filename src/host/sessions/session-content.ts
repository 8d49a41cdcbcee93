import { randomUUID } from "node:crypto";
import { personsWords } from "../../core/composer/paste.ts";
import { Emitter } from "../../core/emitter.ts";
import { messageOf } from "../../core/errors.ts";
import { toTitle } from "../../core/history/summary.ts";
import type { Slices } from "../../core/messages.ts";
import type { Need } from "../../core/status/messages.ts";
import { isPersonsPrompt } from "../../core/thread/attempts.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { applyEvent } from "../../core/thread/reducer.ts";
import { createThread, type Thread } from "../../core/thread/thread.ts";
import type { Carried } from "../relay/carried.ts";
import type { Relay } from "../relay/relay.ts";
import { Work } from "../work/work.ts";
import { KeyedState } from "./keyed-state.ts";
import { noteOwnCall } from "./rejoining.ts";
import type { Saved } from "./saved.ts";
import type { Launcher } from "./services.ts";

export interface ContentInit {
  id?: string | undefined;
  agentId: string;
  cwd: string;
  additionalDirectories?: string[] | undefined;
  /** Without it, the session begins a work of its own. */
  work?: Work | undefined;
  thread?: Thread | undefined;
  saved?: Partial<Saved> | undefined;
  /** Holds the agent that an earlier window has left running. The thread is then whole. */
  relay?: Relay | undefined;
}

/** What a session holds and shows, whether or not its agent runs. */
export class SessionContent {
  readonly id: string;
  readonly agentId: string;
  readonly agentName: string;
  /** The id of the agent that `agentId` is an account of, or else `agentId` itself. */
  readonly family: string;
  readonly work: Work;
  readonly cwd: string;
  readonly additionalDirectories: string[];
  readonly folders: string[];
  readonly #slices = new KeyedState<Slices>();
  /** What the page shows beside the transcript. Features write it, and only the page's channel reads it, as `shown`. */
  readonly view: Pick<KeyedState<Slices>, "set"> = this.#slices;
  readonly shown: Pick<KeyedState<Slices>, "all" | "onDidChange"> = this.#slices;
  /** What is stored beside the transcript. */
  readonly saved: KeyedState<Saved>;
  /** What lasts as long as the agent's process, also into another window. */
  readonly carried: KeyedState<Carried>;
  thread: Thread;
  visible = false;

  readonly #events = new Emitter<[event: ThreadEvent, changed: number[]]>();
  readonly #changes = new Emitter();
  readonly #replacements = new Emitter();
  readonly #needs: Need[] = [];
  readonly onEvent = this.#events.on;
  /** The agent's or the turn's state, the need, title, controls, visibility or `agentSessionId` may have changed. */
  readonly onDidChange = this.#changes.on;
  readonly onDidReplaceThread = this.#replacements.on;

  constructor(init: ContentInit, agents: Pick<Launcher, "agentName" | "familyOf">) {
    this.id = init.id ?? randomUUID();
    this.agentId = init.agentId;
    this.agentName = agents.agentName(init.agentId);
    this.family = agents.familyOf(init.agentId);
    this.work = init.work ?? new Work(this.id);
    this.cwd = init.cwd;
    this.additionalDirectories = init.additionalDirectories ?? [];
    this.folders = [this.cwd, ...this.additionalDirectories];
    this.thread = init.thread ?? createThread();
    this.saved = new KeyedState(init.saved);
    this.saved.onDidChange((key) => key === "name" && this.changed());
    this.carried = new KeyedState(init.relay?.earlier?.carried);
  }

  /** The person's own title, or the agent's, or the start of the person's first prompt. */
  get title(): string {
    const prompt = this.thread.entries.find(isPersonsPrompt);
    const text = this.thread.title ?? personsWords(prompt?.content ?? []);
    return this.saved.get("name") ?? toTitle(text) ?? "New session";
  }

  /** What the agent has waited longest for the person to give. */
  get need(): Need | undefined {
    return this.#needs[0];
  }

  /** The session needs the person until `answer` settles. */
  async askPerson<T>(need: Need, answer: Promise<T>): Promise<T> {
    this.#needs.push(need);
    this.changed();
    return answer.finally(() => {
      this.#needs.splice(this.#needs.indexOf(need), 1);
      this.changed();
    });
  }

  record(event: ThreadEvent): void {
    if (event.type === "tool") noteOwnCall(this, event.id);
    this.apply(event);
  }

  warn(error: unknown): void {
    this.record({ type: "notice", severity: "warning", title: messageOf(error) });
  }

  replaceThread(thread: Thread): void {
    this.thread = thread;
    this.#replacements.emit();
    this.changed();
  }

  setVisible(visible: boolean): void {
    this.visible = visible;
    this.changed();
  }

  protected changed(): void {
    this.#changes.emit();
  }

  protected apply(event: ThreadEvent): void {
    this.#events.emit(event, applyEvent(this.thread, event));
    if (event.type === "title" || event.type === "prompt" || event.type === "controls") this.changed();
  }
}
