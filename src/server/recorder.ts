import type { HistoryEvent } from "./agent.ts";
import type { TurnWriter } from "./stores/store.ts";

type Stream = { type: "agent" | "thought"; text: string };

function asStream(event: HistoryEvent): Stream | undefined {
  if (event.type === "thought") return { ...event };
  if (event.type !== "agent") return undefined;
  const [part, ...others] = event.parts;
  const plain = part?.type === "text" && !part.annotations && others.length === 0;
  return plain ? { type: "agent", text: part.text } : undefined;
}

/** Stores the events of a turn in order, with each run of streamed text joined into one. */
export class Recorder {
  readonly events: HistoryEvent[] = [];
  readonly #writer: TurnWriter;
  #stream: Stream | undefined;
  #written: Promise<void> = Promise.resolve();

  constructor(writer: TurnWriter) {
    this.#writer = writer;
  }

  /** After one failed write, this and `end` keep rejecting, so a stored turn never has a hole. */
  add(event: HistoryEvent): Promise<void> {
    const stream = asStream(event);
    if (stream && stream.type === this.#stream?.type) {
      this.#stream.text += stream.text;
    } else {
      this.#flush();
      if (stream) this.#stream = stream;
      else this.#write(event);
    }
    return this.#written;
  }

  end(): Promise<void> {
    this.#flush();
    return this.#written.finally(() => this.#writer.end());
  }

  #flush(): void {
    if (!this.#stream) return;
    const { type, text } = this.#stream;
    this.#stream = undefined;
    this.#write(type === "thought" ? { type, text } : { type, parts: [{ type: "text", text }] });
  }

  #write(event: HistoryEvent): void {
    this.events.push(event);
    this.#written = this.#written.then(() => this.#writer.append(event));
  }
}

/** The protocol promises that a refused prompt, and all that followed it in its turn, stays out of later ones. */
export function withoutRefusedTurns(history: readonly HistoryEvent[]): HistoryEvent[] {
  const turns: HistoryEvent[][] = [[]];
  for (const event of history) {
    if (event.type === "user") turns.push([]);
    turns.at(-1)?.push(event);
  }
  return turns.filter((turn) => !turn.some(({ type }) => type === "refusal")).flat();
}

/** Gives each call that a crash left without a result a failed one, at the end of its turn. */
export function closeOpenCalls(history: readonly HistoryEvent[]): HistoryEvent[] {
  const closed: HistoryEvent[] = [];
  const open = new Set<string>();
  const close = (): void => {
    const text = "The server stopped before this call ended. It may or may not have run.";
    for (const id of open) closed.push({ type: "tool_result", id, failed: true, parts: [{ type: "text", text }] });
    open.clear();
  };
  for (const event of history) {
    if (event.type === "user") close();
    else if (event.type === "tool_call") open.add(event.id);
    else if (event.type === "tool_result") open.delete(event.id);
    closed.push(event);
  }
  close();
  return closed;
}
