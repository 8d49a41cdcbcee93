import type { Socket } from "node:net";
import { setTimeout as delay } from "node:timers/promises";
import { atMost } from "../base/at-most.ts";
import { writeLastWords } from "../platform/last-words-file.ts";
import { useWatchdog } from "../platform/process-watchdog.ts";
import {
  AGENT,
  type FromRelay,
  RELAY_VERSION,
  readMessages,
  sendMessage,
  type ToRelay,
} from "../platform/relay-protocol.ts";
import { withoutSecrets } from "./last-words.ts";
import { Processes } from "./processes.ts";
import { ToolSocket } from "./tool-socket.ts";

/** How long the window that started the relay has to attach. */
const FIRST_WINDOW_MS = 30_000;
/** After a reload, the new window can knock before the old one's end has been noticed. */
const HAND_OVER_MS = 2000;
/** How long the agent has for the cancel of its turn. */
const FAREWELL_MS = 1000;
/** How much may wait for the window to read it. With little, the agent and the window would take turns to stand idle. */
const AHEAD_BYTES = 8 * 1024 * 1024;

/**
 * Holds one agent's processes while windows come and go. It does not read ACP and answers nothing, so without a window
 * every request waits. It keeps in memory whatever a window leaves for the next.
 */
export class Relay {
  #window: Socket | undefined;
  readonly #processes = new Processes((message, body) => this.#tell(message, body));
  readonly #tools = new ToolSocket((message, body) => this.#tell(message, body));
  readonly #values: Record<string, unknown> = {};
  #base: unknown;
  #notes: unknown[] = [];
  #notesBefore = 0;
  #outlive = { ms: 0, farewell: "", lastWordsFile: "" };
  #timeUp = setTimeout(() => this.end(0), FIRST_WINDOW_MS);
  #isEnding = false;

  constructor(
    private readonly proof: string,
    private readonly exit: () => Promise<void>,
  ) {
    // A window that is attached ends the processes if the relay dies.
    useWatchdog(false);
  }

  /** Takes a window that has shown the token. */
  async admit(socket: Socket): Promise<void> {
    const before = this.#window;
    if (before) await atMost(HAND_OVER_MS, new Promise((closed) => before.on("close", closed)));
    if (this.#isEnding || socket.destroyed) return void socket.destroy();
    if (!this.#window) return this.#attach(socket);
    sendMessage(socket, { type: "busy", proof: this.proof });
    socket.end();
  }

  async end(graceMs: number | undefined): Promise<void> {
    this.#beginToEnd();
    await Promise.allSettled([this.#processes.stopAll(graceMs), this.#tools.close()]);
    const window = this.#window;
    // The window is to have the agent's last words.
    if (window) await atMost(HAND_OVER_MS, new Promise((sent) => window.write("", sent)));
    await this.exit();
  }

  #attach(socket: Socket): void {
    const processes = this.#processes;
    clearTimeout(this.#timeUp);
    useWatchdog(false);
    this.#window = socket;
    socket.on("drain", () => processes.pace("reads")).on("close", () => this.#detach());
    readMessages<ToRelay>(socket, (message, body) => void this.#answer(socket, message, body));
    processes.pace("reads");
    this.#tell({
      type: "hello",
      version: RELAY_VERSION,
      proof: this.proof,
      values: this.#values,
      base: this.#base,
      notes: this.#notes,
      notesBefore: this.#notesBefore,
      lines: processes.backlog.lines,
      isWhole: processes.backlog.isWhole,
      processes: processes.all,
      toolConnections: this.#tools.ids,
    });
    this.#tools.windowCame();
    processes.retell();
  }

  #detach(): void {
    this.#window = undefined;
    this.#processes.pace("isAway");
    if (this.#isEnding) return;
    if (this.#outlive.ms === 0) return void this.end(0);
    useWatchdog(true);
    this.#tools.windowLeft();
    this.#timeUp = setTimeout(() => this.#giveUp(), this.#outlive.ms);
  }

  /** The last words are kept before the agent is stopped, so a turn's end in them is the agent's own. */
  #beginToEnd(): void {
    const { backlog, all } = this.#processes;
    const awaitsWindow = !this.#isEnding && !this.#window && this.#outlive.ms > 0;
    this.#isEnding = true;
    // The output of a command is not kept, and a part must not pass for the whole.
    if (!awaitsWindow || !backlog.isWhole || all.some(({ id }) => id !== AGENT)) return;
    const output = Buffer.concat(backlog.chunks).toString();
    const words = { values: this.#values, base: this.#base, notes: this.#notes, output };
    try {
      writeLastWords(this.#outlive.lastWordsFile, this.proof, withoutSecrets(words));
    } catch {
      // The chat then says that they are missing.
    }
  }

  async #giveUp(): Promise<void> {
    this.#beginToEnd();
    // Nobody will read the rest, and an agent that cannot write cannot save its session.
    this.#processes.pace("reads");
    this.#processes.write(this.#outlive.farewell);
    await delay(FAREWELL_MS);
    await this.end(undefined);
  }

  #tell(message: FromRelay, body?: Buffer | string): void {
    if (!this.#window) return;
    sendMessage(this.#window, message, body);
    if (this.#window.writableLength > AHEAD_BYTES) this.#processes.pace("isBehind");
  }

  async #answer(socket: Socket, message: ToRelay, body: Buffer): Promise<void> {
    const { call } = message;
    const outcome = await this.#do(message, body).then(
      (result) => ({ result }),
      (error: Error) => ({ error: error.message }),
    );
    if (call !== undefined && socket === this.#window) this.#tell({ type: "reply", call, ...outcome });
  }

  async #do(message: ToRelay, body: Buffer): Promise<unknown> {
    const processes = this.#processes;
    switch (message.type) {
      case "start":
        if (this.#isEnding) throw new Error("The session has ended, so the command was not run.");
        return processes.start(message);
      case "startAhead":
        return this.#isEnding || processes.ahead.start(message.plan);
      case "write":
        if (message.note !== undefined) this.#notes.push(message.note);
        return processes.write(body);
      case "stop":
        return processes.stop(message.id, message.graceMs);
      case "forget":
        return processes.forget(message.id);
      case "set":
        this.#values[message.key] = message.value;
        return;
      case "trim":
        this.#base = message.base;
        this.#notes = this.#notes.slice(message.notes - this.#notesBefore);
        this.#notesBefore = message.notes;
        return processes.backlog.trim(message.lines);
      case "outlive":
        this.#outlive = message;
        return;
      case "listenForTools":
        return this.#tools.listen();
      case "toolData":
        return this.#tools.answer(message.id, body.toString());
      case "toolClose":
        return this.#tools.disconnect(message.id);
      case "end":
        return this.end(message.graceMs);
    }
  }
}
