import type { AgentStreams, TraceLine } from "../core/agent.ts";
import { messageOf } from "../core/errors.ts";
import type { NoticeEntry } from "../core/thread/entries.ts";
import { Framer, type Piece } from "./framing.ts";
import type { Fields } from "./json.ts";
import { repair } from "./repair.ts";
import type { Tape } from "./tape.ts";

export interface TransportListener {
  /** Takes the params of each `session/update`. */
  update(params: unknown): void;
  notice(notice: NoticeEntry): void;
  trace(line: TraceLine): void;
}

const INVALID_REQUEST = -32600;

/**
 * Turns an agent's output into the stream of messages that the SDK reads and writes.
 *
 * `session/update` takes a short path to the listener, because the SDK spends an event-loop task and a schema parse on
 * each message, and drops what it does not know. Order holds all the same: nothing is read ahead, and the SDK asks for
 * its next message only after the last one has taken effect.
 */
export class Transport<Message> {
  readonly readable: ReadableStream<Message>;
  readonly writable: WritableStream<Message>;
  /** Why reading failed, if it did. */
  fault: Error | undefined;
  readonly #reader: AsyncIterator<string>;
  readonly #writer: WritableStreamDefaultWriter<Uint8Array>;
  readonly #listener: TransportListener;
  readonly #framer = new Framer();
  readonly #encoder = new TextEncoder();
  readonly #tape: Tape | undefined;
  #opening: ReturnType<Tape["opening"]> | undefined;
  #pieces: Iterator<Piece, void> | undefined;
  #ended = false;
  #abandoned = false;

  constructor(streams: AgentStreams, listener: TransportListener, tape?: Tape) {
    this.#tape = tape;
    this.#opening = tape?.opening();
    this.#reader = streams.readable[Symbol.asyncIterator]();
    this.#writer = streams.writable.getWriter();
    this.#listener = listener;
    this.readable = new ReadableStream<Message>(
      {
        pull: async (controller) => {
          const message = await this.#read();
          if (this.#abandoned) return;
          if (message) controller.enqueue(message as Message);
          else controller.close();
        },
        cancel: () => void this.#drain(),
      },
      { highWaterMark: 0 },
    );
    this.writable = new WritableStream<Message>({ write: (message) => this.#write(message) });
  }

  async #read(): Promise<Fields | undefined> {
    if (this.#opening) {
      const { value, done } = await this.#opening.next();
      if (!done) return this.#traced(value);
      this.#opening = undefined;
      this.#framer.lines = value;
    }
    while (!this.#abandoned) {
      // The rest is for the next window, and the connection must not look closed to this one.
      if (this.#tape?.isLeft) return new Promise(() => {});
      const piece = this.#pieces?.next().value;
      if (piece) {
        this.#tape?.reach(this.#framer.lines);
        const taken = this.#take(piece);
        const message = taken && this.#tape ? this.#tape.receive(taken) : taken;
        if (message) return message;
      } else if (this.#ended) break;
      else {
        this.#tape?.onRead?.(this.#framer.lines);
        const text = await this.#readText();
        this.#pieces = text === undefined ? this.#framer.end() : this.#framer.push(text);
      }
    }
    return undefined;
  }

  async #readText(): Promise<string | undefined> {
    try {
      const { value, done } = await this.#reader.next();
      if (!done && this.#tape) this.#tape.length += value.length;
      if (!done) return value;
    } catch (error) {
      this.fault = new Error(`The agent's output could not be read: ${messageOf(error)}`);
    }
    this.#ended = true;
    return undefined;
  }

  /** An agent that is shutting down may still write, and a closed pipe would kill it before it has saved. */
  async #drain(): Promise<void> {
    this.#abandoned = true;
    while (!this.#ended) await this.#readText();
  }

  /** Handles a piece, and returns it as a message if it is the SDK's to handle. */
  #take(piece: Piece): Fields | undefined {
    if (piece.type === "refused") return this.#refuse(piece.reason, piece.envelope);
    const message = piece.type === "frame" ? repair(piece.frame) : undefined;
    const isUpdate = message?.method === "session/update" && message.id === undefined;
    this.#listener.trace({ channel: message ? "received" : "noise", text: piece.text, isUpdate });
    if (!isUpdate) return message;
    try {
      this.#listener.update(message.params);
    } catch (error) {
      // One update that cannot be shown must not end the conversation.
      console.error(error);
      this.#note(`An update could not be handled: ${messageOf(error)}`);
    }
    return undefined;
  }

  #refuse(reason: string, { id, method }: Fields): Fields | undefined {
    const error = { code: INVALID_REQUEST, message: `A message from the agent was skipped because ${reason}.` };
    const detail = "The rest of the conversation is intact. If a result is missing, ask for it in smaller parts.";
    this.#note(error.message);
    this.#listener.notice({ type: "notice", severity: "error", title: error.message, detail });
    if (typeof id !== "string" && !Number.isInteger(id)) return undefined;
    const answer = { jsonrpc: "2.0", id, error };
    if (method === undefined) return answer;
    void this.#write(answer);
    return undefined;
  }

  #traced(message: Fields): Fields {
    this.#listener.trace({ channel: "received", text: JSON.stringify(message) });
    return message;
  }

  async #write(message: unknown): Promise<void> {
    if (this.#tape) {
      const text = await this.#tape.send(message as Fields);
      if (text !== undefined) this.#listener.trace({ channel: "sent", text });
      return;
    }
    const text = JSON.stringify(message);
    this.#listener.trace({ channel: "sent", text });
    try {
      await this.#writer.write(this.#encoder.encode(`${text}\n`));
    } catch (error) {
      // The agent is gone. Its last words are still to be read, and the end of its output closes the connection.
      this.#note(`The agent no longer reads its input: ${messageOf(error)}`);
    }
  }

  #note(text: string): void {
    this.#listener.trace({ channel: "noise", text, note: true });
  }
}
