import type { Duplex } from "node:stream";
import type { Tape, TapeOutlet } from "../../acp/tape.ts";
import { logged } from "../../base/log.ts";
import type { Mark } from "../../core/history/event-batch.ts";
import { appendedText } from "../../core/history/text-streams.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import type { ProcessOptions, RunningProcess } from "../../platform/process.ts";
import { AGENT, type Hello, type ToolAddress } from "../../platform/relay-protocol.ts";
import type { TerminalKeeper } from "../terminals/terminals.ts";
import { type Carried, carriedSchema } from "./carried.ts";
import type { RelayConnection } from "./connection.ts";
import type { Marks } from "./marks.ts";

/** As much of the agent's stderr as an error message shows. */
const STDERR_LENGTH = 4000;

export interface RelayParts {
  id: string;
  connection: RelayConnection;
  hello: Hello;
  marks: Marks;
  lastWordsFile: string;
  /** Lets a later window find the relay. */
  publish(): Promise<void>;
}

/** What the window before this one has left. */
export interface Earlier {
  agent: RunningProcess;
  carried: Carried;
  /** The ends of texts that the journal was holding back. */
  held: ThreadEvent[];
}

/** One agent's process in a relay, as its session uses it. */
export class Relay {
  readonly tape: Tape;
  readonly earlier: Earlier | undefined;
  readonly terminals: TerminalKeeper;
  /** Resolves once all has been heard that the agent said before this window came, or no more will be. */
  readonly heard: Promise<void>;
  /** Resolves once the journal has all events so far. The session sets it. */
  journaled = async (): Promise<void> => {};
  readonly #parts: RelayParts;
  #markHeard = (): void => {};
  #notes: number;
  #isPublished: boolean;
  #publishing: Promise<void> | undefined;
  #hasBase: boolean;
  /** What the journal holds back, as of its last line. */
  #held: readonly ThreadEvent[];
  #wantedMs = 0;
  #toldMs: number | undefined;

  /** `mark` is the journal's last. Throws if what an earlier window has left cannot be understood, or is not whole. */
  constructor(parts: RelayParts, tapes: typeof Tape, mark?: string) {
    const { id, connection, hello, marks } = parts;
    this.#parts = parts;
    this.#notes = hello.notesBefore + hello.notes.length;
    const outlet: TapeOutlet = {
      id,
      journaled: () => this.journaled(),
      write: (text, note) => {
        if (note) this.#notes++;
        connection.send({ type: "write", note }, text);
      },
    };
    const agent = connection.processOf(AGENT);
    if (agent && !hello.isWhole) throw new Error("It no longer holds all that the journal lacks.");
    const { place, held = [] } = marks.read(mark) ?? {};
    this.tape = agent ? tapes.after(outlet, hello, place) : new tapes(outlet);
    this.earlier = agent && { agent, carried: carriedSchema.parse(hello.values), held };
    this.heard = new Promise((resolve) => (this.#markHeard = resolve));
    this.tape.onRead = (lines) => lines >= hello.lines && this.#markHeard();
    void connection.ended.then(this.#markHeard);
    this.#held = held;
    this.#isPublished = this.#hasBase = agent !== undefined;
    this.terminals = {
      earlier: hello.processes.flatMap(({ id, label, skipped }) => {
        const process = id === AGENT ? undefined : connection.processOf(id);
        return process ? { id, label, skipped, process } : [];
      }),
      idOfRequest: () => this.tape.requestId,
      start: (...given) => connection.start(...given),
      forget: (id) => void this.journaled().then(() => connection.forget(id)),
    };
  }

  /** For the event that is being recorded. */
  get mark(): Mark {
    const { place } = this.tape;
    return (held) => {
      this.#held = held;
      return this.#parts.marks.write(place, held);
    };
  }

  /** Whether the agent would go on if the window ended now. */
  get outlivesWindow(): boolean {
    return Boolean(this.#toldMs);
  }

  /** The relay ends with this process, or at once if it cannot start. */
  async startAgent(options: ProcessOptions): Promise<RunningProcess> {
    const { connection } = this.#parts;
    return connection.start(AGENT, options, STDERR_LENGTH).catch(async (error) => {
      await connection.end(0);
      throw error;
    });
  }

  /** Gives the address at which the agent reaches the editor's tools. */
  async listenForTools(): Promise<ToolAddress> {
    return (await this.#parts.connection.call({ type: "listenForTools" })) as ToolAddress;
  }

  onToolConnection(serve: (stream: Duplex) => void): void {
    this.#parts.connection.tools.onConnection(serve);
  }

  carry(key: string, value: unknown): void {
    this.#parts.connection.send({ type: "set", key, value });
  }

  /** Notes how far the agent has been heard. Call the result once the journal has that, and the relay lets go of it. */
  cut(inTurn: boolean): () => void {
    const [base, notes] = [this.tape.takeBase(inTurn), this.#notes];
    return () => {
      if (!base) return;
      this.carry("heldTexts", this.#held.map(appendedText));
      this.#parts.connection.send({ type: "trim", lines: base.line, notes, base });
      this.#hasBase = true;
      this.#tell();
    };
  }

  /** Says how long the agent is to go on without a window. That holds only once a window could find and follow it. */
  outliveFor(ms: number): void {
    this.#wantedMs = ms;
    this.#tell();
  }

  /** Never rejects. Without it, the agent ends with its window. */
  publish(): Promise<void> {
    this.#publishing ??= (this.#isPublished ? Promise.resolve() : this.#parts.publish()).then(() => {
      this.#isPublished = true;
      this.#tell();
    }, logged("This agent cannot outlive its window"));
    return this.#publishing;
  }

  /** This window hears and says no more, and the agent goes on. */
  leave(): void {
    this.#markHeard();
    this.tape.leave();
    this.#parts.connection.leave();
  }

  end(): Promise<void> {
    return this.#parts.connection.end(0);
  }

  #tell(): void {
    const ms = this.#isPublished && this.#hasBase ? this.#wantedMs : 0;
    const { connection, lastWordsFile } = this.#parts;
    if (ms !== this.#toldMs) connection.send({ type: "outlive", ms, farewell: this.tape.farewell, lastWordsFile });
    this.#toldMs = ms;
  }
}
