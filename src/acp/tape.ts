import * as z from "zod/mini";
import { type Conversation, conversationSchema } from "./conversation.ts";
import { type Fields, fields, text } from "./json.ts";

/** A place in an agent's output: the line, from 1, and how many events that line has given so far. */
export interface Place {
  line: number;
  events: number;
}

const frame = z.record(z.string(), z.unknown());
const received = z.object({ line: z.number(), message: frame });
const sent = z.object({ id: z.number(), method: z.string(), params: z.optional(frame) });

/** All that the lines up to `line` have left behind. A window of a later release reads this, and the notes. */
const baseSchema = z.object({
  version: z.literal(1),
  line: z.number(),
  nextId: z.number(),
  initialized: frame,
  conversation: conversationSchema,
  /** The agent's requests that have no answer, and the keys of those on later lines that have one. */
  requests: z.array(received),
  answered: z.array(z.string()),
  settings: z.array(sent),
  /** In version 2 a prompt is answered long before its turn ends. */
  prompt: z.optional(z.object({ id: z.number(), answer: z.optional(received) })),
});
const notesSchema = z.array(z.union([z.object({ answered: z.string() }), sent]));

type Base = z.infer<typeof baseSchema>;
type Note = z.infer<typeof notesSchema>[number];
type Received = z.infer<typeof received>;
type Sent = z.infer<typeof sent>;

export interface TapeOutlet {
  /** Makes the ids of this tape differ from those of any other. */
  readonly id: string;
  /** The note is kept if, and only if, the agent gets the text. */
  write(text: string, note: Note | undefined): void;
  /** Resolves once the journal has all events so far. */
  journaled(): Promise<void>;
}

const SETTINGS = ["session/set_mode", "session/set_model", "session/set_config_option"];
const QUESTIONS = ["session/request_permission", "elicitation/create"];
const START: Place = { line: 0, events: 0 };

const keyOf = ({ line, message }: Received): string => `${line}-${message.id}`;

/**
 * Lets one connection to an agent go on in another window. There the adapter starts as usual, but its `initialize` and
 * the running turn's prompt are not sent again. It then reads the agent's lines since the last base once more, which
 * brings its own state back. The events that the journal has, and the requests that were answered, are left out.
 */
export class Tape {
  /** How many characters have been read since the last base. */
  length = 0;
  /** Names the agent's latest request, alike in every window. */
  requestId = "";
  /** Called with the number of lines so far, whenever all of those have taken effect. */
  onRead: ((lines: number) => void) | undefined;
  #place = START;
  #conversation: Conversation | undefined;
  #initialized: Fields | undefined;
  #prompt: Base["prompt"];
  readonly #requests = new Map<unknown, Received>();
  readonly #answered = new Set<string>();
  readonly #settings = new Map<unknown, Sent>();
  /** The SDK counts from 0 in each window, so its ids are moved past all that have been used. */
  #firstId = 0;
  #nextId = 0;
  /** The SDK's own ids for the two requests that an earlier window has sent. */
  #repeated: { initialize?: unknown; prompt?: { id: unknown; sentAs: number } } = {};
  #earlier: Base | undefined;
  #journaled = START;
  #awaitsPrompt = false;
  #isPlaying = true;
  #isLeft = false;
  #wake = (): void => {};

  constructor(private readonly outlet: TapeOutlet) {}

  /** Goes on from what an earlier window has left. Throws if that cannot be understood. */
  static after(outlet: TapeOutlet, left: { base: unknown; notes: unknown }, journaled: Place = START): Tape {
    const tape = new Tape(outlet);
    const base = baseSchema.parse(left.base);
    tape.#earlier = base;
    tape.#journaled = journaled;
    tape.#initialized = base.initialized;
    tape.#nextId = base.nextId;
    tape.#prompt = base.prompt;
    for (const key of base.answered) tape.#answered.add(key);
    for (const note of [...base.settings, ...notesSchema.parse(left.notes)])
      if ("answered" in note) tape.#answered.add(note.answered);
      else tape.#noteSent(note);
    tape.#firstId = tape.#nextId;
    tape.#awaitsPrompt = tape.#prompt !== undefined;
    tape.#isPlaying = false;
    return tape;
  }

  /** An earlier window's turn is on the tape. Nothing is read until `prompt` is called for it, or else `play`. */
  get awaitsPrompt(): boolean {
    return this.#awaitsPrompt;
  }

  /** The journal has, or is about to have, every event up to here. */
  get place(): Place {
    return isAfter(this.#place, this.#journaled) ? this.#place : this.#journaled;
  }

  get isLeft(): boolean {
    return this.#isLeft;
  }

  /** The line that asks the agent to end its turn. */
  get farewell(): string {
    const params = { sessionId: this.#conversation?.sessionId };
    return `${JSON.stringify({ jsonrpc: "2.0", method: "session/cancel", params })}\n`;
  }

  play(): void {
    this.#isPlaying = true;
    this.#wake();
  }

  /** This window reads and writes no more. */
  leave(): void {
    this.#isLeft = true;
  }

  /** Undefined until the earlier window's base has been read back. `inTurn`: the latest prompt's turn has not ended. */
  takeBase(inTurn: boolean): Base | undefined {
    if (this.#earlier || !this.#initialized || !this.#conversation) return undefined;
    if (!inTurn) this.#prompt = undefined;
    this.length = 0;
    return structuredClone({
      version: 1,
      line: this.#place.line,
      nextId: this.#nextId,
      initialized: this.#initialized,
      conversation: this.#conversation.save(),
      requests: [...this.#requests.values()],
      answered: [...this.#answered],
      settings: [...this.#settings.values()],
      prompt: this.#prompt,
    });
  }

  /** The rest is for the peer and its transport. */
  follow(conversation: Conversation): void {
    this.#conversation = conversation;
    if (this.#earlier) conversation.restore(this.#earlier.conversation);
  }

  /** Counts an event, and tells whether the journal lacks it. */
  isNew(): boolean {
    this.#place = { line: this.#place.line, events: this.#place.events + 1 };
    return isAfter(this.#place, this.#journaled);
  }

  reach(line: number): void {
    if (line !== this.#place.line) this.#place = { line, events: 0 };
  }

  /** Gives the messages that come before the agent's output, and then the number of lines that do. */
  async *opening(): AsyncGenerator<Fields, number> {
    const earlier = this.#earlier;
    if (!earlier) return 0;
    await this.#until(() => "initialize" in this.#repeated);
    yield { jsonrpc: "2.0", id: this.#repeated.initialize, result: earlier.initialized };
    await this.#until(() => this.#isPlaying);
    for (const { line, message } of [this.#prompt?.answer ?? [], earlier.requests].flat()) {
      this.reach(line);
      const taken = this.receive(message);
      if (taken) yield taken;
    }
    this.reach(earlier.line);
    this.#earlier = undefined;
    return earlier.line;
  }

  /** Gives a message of the agent's as the SDK is to see it, if at all. */
  receive(message: Fields): Fields | undefined {
    const { id, method } = message;
    if (id === undefined) return message;
    const each = { line: this.#place.line, message };
    if (method !== undefined) {
      if (this.#answered.delete(keyOf(each))) return undefined;
      this.#requests.set(id, each);
      this.requestId = `${this.outlet.id}-${keyOf(each)}`;
      return message;
    }
    const setting = this.#settings.get(id);
    this.#settings.delete(id);
    if (id === 0) this.#initialized ??= fields(message.result);
    if (this.#prompt?.id === id) this.#prompt.answer = each;
    if (id === this.#repeated.prompt?.sentAs) return { ...message, id: this.#repeated.prompt.id };
    if (typeof id !== "number") return message;
    if (id >= this.#firstId) return { ...message, id: id - this.#firstId };
    if (setting && message.result) this.#applySetting(setting, fields(message.result));
    return undefined;
  }

  /** Sends a message of the SDK's, unless the agent has it already. Gives the text that was sent. */
  async send(message: Fields): Promise<string | undefined> {
    const { id, method, params } = message;
    if (this.#takeRepeated(message)) return undefined;
    if (method === undefined) return this.#answer(message);
    if (method === "$/cancel_request")
      return this.#write({ ...message, params: { requestId: Number(fields(params).requestId) + this.#firstId } });
    if (typeof id !== "number" || typeof method !== "string") return this.#write(message);
    const note = { id: id + this.#firstId, method, ...(SETTINGS.includes(method) && { params: fields(params) }) };
    this.#noteSent(note);
    return this.#write({ ...message, id: note.id }, note);
  }

  #takeRepeated({ id, method }: Fields): boolean {
    if (method === "initialize" && this.#earlier) this.#repeated.initialize = id;
    else if (method === "session/prompt" && this.#awaitsPrompt && this.#prompt) {
      this.#repeated.prompt = { id, sentAs: this.#prompt.id };
      this.#awaitsPrompt = false;
      this.#isPlaying = true;
    } else return false;
    this.#wake();
    return true;
  }

  async #answer(message: Fields): Promise<string | undefined> {
    const request = this.#requests.get(message.id);
    // A question that has been answered is not read again, so its card and its outcome must be stored first.
    if (QUESTIONS.includes(text(request?.message.method) ?? "")) await this.outlet.journaled();
    this.#requests.delete(message.id);
    return this.#write(message, request && { answered: keyOf(request) });
  }

  #write(message: Fields, note?: Note): string | undefined {
    if (this.#isLeft) return undefined;
    const line = JSON.stringify(message);
    this.outlet.write(`${line}\n`, note);
    return line;
  }

  #noteSent(request: Sent): void {
    this.#nextId = Math.max(this.#nextId, request.id + 1);
    if (request.method === "session/prompt") this.#prompt = { id: request.id };
    if (request.params) this.#settings.set(request.id, request);
  }

  /** The window that asked for it is gone, and the chat must not show a mode that the agent has left. */
  #applySetting({ params = {} }: Sent, { configOptions }: Fields): void {
    const { configId, modeId, modelId, value = modeId ?? modelId } = params;
    this.#conversation?.changeControls((controls) => {
      if (Array.isArray(configOptions)) controls.replaceConfig(configOptions);
      else controls.set(text(configId) ?? (modeId ? "mode" : "model"), value as string | boolean);
    });
  }

  async #until(isSo: () => boolean): Promise<void> {
    while (!isSo())
      await new Promise<void>((resolve) => {
        this.#wake = resolve;
      });
  }
}

function isAfter(a: Place, b: Place): boolean {
  return a.line > b.line || (a.line === b.line && a.events > b.events);
}
