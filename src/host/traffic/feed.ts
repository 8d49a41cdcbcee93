import type { TrafficIntent, TrafficMessage } from "../../core/traffic/messages.ts";
import { filterLines, parseMessage, type TrafficLog } from "./log.ts";

const CHECK_MS = 250;

/** Answers a traffic page. A list goes out only when the page has asked for one and the log has changed. */
export class TrafficFeed {
  #timer: NodeJS.Timeout | undefined;

  constructor(
    private readonly log: TrafficLog,
    private readonly post: (message: TrafficMessage) => void,
  ) {}

  receive(intent: Exclude<TrafficIntent, { type: "save" }>): void {
    if (intent.type === "clear") this.log.clear();
    else if (intent.type === "open") this.post({ type: "text", id: intent.id, text: this.#textOf(intent.id) });
    else {
      this.dispose();
      const { filter, afterVersion } = intent;
      if (afterVersion === undefined) this.#postList(filter);
      else this.#timer = setInterval(() => this.log.version !== afterVersion && this.#postList(filter), CHECK_MS);
    }
  }

  dispose(): void {
    clearInterval(this.#timer);
  }

  #postList(filter: string): void {
    this.dispose();
    const { version, dropped } = this.log;
    const lines = this.log.lines();
    const rows = filterLines(lines, filter).map(({ text: _, ...row }) => row);
    this.post({ type: "list", version, rows, kept: lines.length, dropped });
  }

  #textOf(id: number): string {
    const line = this.log.lines().find((candidate) => candidate.id === id);
    if (!line) return "This line has been dropped to make room.";
    const message = parseMessage(line.text);
    return "jsonrpc" in message ? JSON.stringify(message, null, 2) : line.text;
  }
}
