import { stripVTControlCharacters } from "node:util";
import type { TraceLine } from "../../core/agent.ts";
import type { Masker } from "../../core/masker.ts";
import type { TrafficRow } from "../../core/traffic/messages.ts";

export interface TrafficLine extends TrafficRow {
  text: string;
}

interface Queue {
  lines: TrafficLine[];
  /** The lines before this are dropped. They are taken out several at a time, since that moves all the others. */
  first: number;
  characters: number;
}

const LINE_LIMIT = 32_000;
const QUEUE_LIMIT = { lines: 1000, characters: 1_000_000 };
const UPDATE = /^.{0,35}?"method":"session\/update"/;

/**
 * The latest traffic of one session. Updates, other messages and plain output each have a queue of their own, so that
 * a long answer or a chatty log cannot push out the requests. What leaves it is masked.
 */
export class TrafficLog {
  /** Goes up with each change. */
  version = 0;
  dropped = 0;
  #queues = newQueues();
  readonly #pending = new Map<string, { method: string; at: number }>();
  #stderrHeld = "";

  constructor(private readonly masker: Masker) {}

  add({ channel, text }: TraceLine, at = Date.now()): void {
    if (channel === "stderr") {
      const masked = this.masker.text(this.#stderrHeld + text);
      // A key can be cut in two by the pipe.
      this.#stderrHeld = masked.slice(masked.length - this.masker.pendingSuffix(masked));
      text = masked.slice(0, masked.length - this.#stderrHeld.length);
    }
    const line: TrafficLine = { id: ++this.version, at, channel, kind: "text", title: "", text: this.#cut(text) };
    let queue = this.#queues.output;
    if (channel === "stderr" || channel === "noise") {
      line.text = stripVTControlCharacters(line.text).trimEnd();
      if (!line.text) return;
    } else if (UPDATE.test(text)) {
      // Nearly all traffic is this, so it is not parsed.
      line.kind = "notification";
      queue = this.#queues.updates;
    } else {
      Object.assign(line, this.#describe(channel, text, at));
      queue = line.title === "" ? this.#queues.updates : this.#queues.messages;
    }
    queue.lines.push(line);
    queue.characters += line.text.length;
    while (queue.lines.length - queue.first > QUEUE_LIMIT.lines || queue.characters > QUEUE_LIMIT.characters) {
      queue.characters -= queue.lines[queue.first++]?.text.length ?? 0;
      this.dropped++;
    }
    if (queue.first * 10 < queue.lines.length) return;
    queue.lines.splice(0, queue.first);
    queue.first = 0;
  }

  clear(): void {
    this.#queues = newQueues();
    this.dropped = 0;
    this.version++;
  }

  /** Oldest first. */
  lines(): TrafficLine[] {
    const lines = Object.values(this.#queues).flatMap((queue) => queue.lines.slice(queue.first));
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
    if (method === "session/update") return { kind: "notification" };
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
  return {
    updates: { lines: [], first: 0, characters: 0 },
    messages: { lines: [], first: 0, characters: 0 },
    output: { lines: [], first: 0, characters: 0 },
  };
}
