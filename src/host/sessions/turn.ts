import { randomUUID } from "node:crypto";
import { type Content, textOf } from "../../core/content.ts";

/** One prompt, from the moment it is sent until its answer has ended. */
export class Turn {
  /** Also the `turnId` of the prompt's entry. */
  readonly id: string = randomUUID();
  /** Blocks for the agent that the transcript does not show. */
  readonly context: Content[] = [];
  readonly #over = new AbortController();
  /** Aborts when the turn is stopped or has ended. */
  readonly signal: AbortSignal = this.#over.signal;
  phase: "preparing" | "sent" | "stopping" | "ignoringStop" | "ended" = "preparing";

  constructor(readonly content: Content[]) {}

  /** An agent sees a slash command only at the very start. */
  get outgoing(): Content[] {
    const isCommand = textOf(this.content.slice(0, 1)).startsWith("/");
    return isCommand ? [...this.content, ...this.context] : [...this.context, ...this.content];
  }

  abort(): void {
    this.#over.abort();
  }
}
