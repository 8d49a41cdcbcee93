import { stripVTControlCharacters } from "node:util";
import type { TraceLine } from "../../core/agent.ts";
import type { Masker } from "../../core/masker.ts";
import type { TrafficRow } from "../../core/traffic/messages.ts";

export interface TrafficLine extends TrafficRow {
  text: string;
}

const LINE_LIMIT = 32_000;
const QUEUE_LIMIT = { lines: 1000, characters: 1_000_000 };

/**
 * The latest traffic of one session. Updates, other messages and plain output each have a queue of their own, so that
 * a long answer or a chatty log cannot push out the requests. What leaves it is masked.
 */
export class TrafficLog {
  /** Goes up with each change. */
  version = 0;
  #queues = newQueues();
  readonly #pending = new Map<string, { method: string; at: number }>();
  #stderrHeld = "";

  constructor(private readonly masker: Masker) {}

  get dropped(): number {
    return Object.values(this.#queues).reduce((sum, { dropped }) => sum + dropped, 0);
  }

  add({ channel, text, isUpdate }: TraceLine, at = Date.now()): void {
    if (channel === "stderr") {
      const masked = this.masker.text(this.#stderrHeld + text);
      // A key can be cut in two by the pipe.
      this.#stderrHeld = masked.slice(masked.length - this.masker.pendingSuffix(masked));
      text = masked.slice(0, masked.length - this.#stderrHeld.length);
    }
    const row: TrafficRow = { id: ++this.version, at, channel, kind: "text", title: "" };
    let kept = this.#cut(text);
    let queue = this.#queues.output;
    if (channel === "stderr" || channel === "noise") {
      kept = stripVTControlCharacters(kept).trimEnd();
      if (!kept) return;
    } else if (isUpdate) {
      // Nearly all traffic is this, so it is not parsed.
      row.kind = "notification";
      queue = this.#queues.updates;
    } else {
      Object.assign(row, this.#describe(channel, text, at));
      queue = this.#queues.messages;
    }
    queue.add(row, kept);
  }

  clear(): void {
    this.#queues = newQueues();
    this.version++;
  }

  /** Oldest first. */
  lines(): TrafficLine[] {
    const lines = Object.values(this.#queues).flatMap((queue) => queue.lines());
    return lines
      .sort((a, b) => a.id - b.id)
      .map((line) => {
        const text = this.masker.text(line.text);
        return { ...line, text, title: (this.masker.text(line.title) || titleOf(line.kind, text)).slice(0, 200) };
      });
  }

  #cut(text: string): string {
    if (text.length <= LINE_LIMIT) return text;
    const start = this.masker.text(text.slice(0, LINE_LIMIT));
    // Through a Buffer, because a slice would keep the whole line in memory.
    const kept = Buffer.from(start.slice(0, start.length - this.masker.pendingSuffix(start))).toString();
    return `${kept}… (cut from ${text.length} characters)`;
  }

  #describe(channel: "sent" | "received", text: string, at: number): Partial<TrafficRow> {
    const { id, method, error } = parseMessage(text);
    if (typeof method === "string" && id === undefined) return { kind: "notification", title: method };
    const number = JSON.stringify(id);
    if (typeof method === "string") {
      if (this.#pending.size >= QUEUE_LIMIT.lines) this.#pending.clear();
      this.#pending.set(`${channel} ${number}`, { method, at });
      return { kind: "request", title: `${method} #${number}` };
    }
    const key = `${channel === "sent" ? "received" : "sent"} ${number}`;
    const request = this.#pending.get(key);
    this.#pending.delete(key);
    const title = `${request?.method ?? "(no request)"} #${number}`;
    return { kind: error ? "error" : "response", title, ms: request && at - request.at };
  }
}

/** Keeps the lines that have every word of the filter, and no word that it gives as `-word`. */
export function filterLines(lines: TrafficLine[], filter: string): TrafficLine[] {
  const words = filter.toLowerCase().match(/\S+/g);
  if (!words) return lines;
  return lines.filter(({ channel, kind, title, text }) => {
    const all = `${channel} ${kind} ${title} ${text}`.toLowerCase();
    return words.every((word) => (/^-\D/.test(word) ? !all.includes(word.slice(1)) : all.includes(word)));
  });
}

export function parseMessage(text: string): Record<string, unknown> {
  try {
    return Object(JSON.parse(text));
  } catch {
    return {};
  }
}

function titleOf(kind: TrafficRow["kind"], text: string): string {
  if (kind === "text") return text.trimStart();
  return `session/update ${/"sessionUpdate": ?"(\w+)"/.exec(text)?.[1] ?? ""}`;
}

function newQueues(): Record<"updates" | "messages" | "output", Queue> {
  return { updates: new Queue(), messages: new Queue(), output: new Queue() };
}

/** The last lines that fit the limit, in a ring. */
class Queue {
  readonly #rows: TrafficRow[] = [];
  /** Apart from the rows. V8 makes those in its old heap, where even a dropped one would keep its text for long. */
  readonly #texts: string[] = [];
  #first = 0;
  #end = 0;
  #characters = 0;

  get dropped(): number {
    return this.#first;
  }

  add(row: TrafficRow, text: string): void {
    this.#characters += text.length;
    while (this.#end - this.#first === QUEUE_LIMIT.lines || this.#characters > QUEUE_LIMIT.characters) {
      const oldest = this.#first++ % QUEUE_LIMIT.lines;
      this.#characters -= this.#texts[oldest]?.length ?? 0;
      this.#texts[oldest] = "";
    }
    const place = this.#end++ % QUEUE_LIMIT.lines;
    this.#rows[place] = row;
    this.#texts[place] = text;
  }

  lines(): TrafficLine[] {
    return this.#rows.map((row, place) => ({ ...row, text: this.#texts[place] ?? "" })).filter(({ text }) => text);
  }
}
