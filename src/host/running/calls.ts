import type { ToolEntry } from "../../core/thread/entries.ts";
import { isFinished } from "../../core/thread/update.ts";
import { isCommand } from "../../core/transcript/outcome.ts";
import { type Call, LATE_MS } from "./sort-processes.ts";

const CATCHING_UP_MS = 2000;

/** The agent's shell commands that may have started a process which no look has seen yet. */
export class Calls {
  readonly #calls = new Map<ToolEntry, Call>();
  readonly #over = new WeakSet<ToolEntry>();

  /** What an agent did without a window is heard in the first moments of the next. */
  #gap = { from: 0, heardUntil: 0 };

  get all(): Call[] {
    return [...this.#calls.values()];
  }

  /** Takes note of a call that has changed. True if it has just ended, and something may be left of it or of another. */
  note(tool: ToolEntry): boolean {
    const isOver = isFinished(tool.status);
    if (isCommand(tool) || tool.command !== undefined) {
      if (this.#over.has(tool)) return false;
      if (isOver) this.#over.add(tool);
      const call = this.#calls.get(tool) ?? { id: tool.id, command: "", from: this.#beginning() };
      call.command = tool.command ?? tool.title;
      if (isOver) call.to = Date.now();
      this.#calls.set(tool, call);
    }
    return isOver && this.#calls.size > 0;
  }

  /** A look that began at this time has seen all that the calls which had ended by then have started. */
  forgetBefore(time: number): void {
    for (const [tool, { to = Infinity }] of this.#calls) if (to + LATE_MS < time) this.#calls.delete(tool);
  }

  has(tool: ToolEntry): boolean {
    return this.#calls.has(tool);
  }

  clear(): void {
    this.#calls.clear();
  }

  /** Takes the calls that an earlier window knew of at the time `at`. */
  restore(calls: Call[], toolOf: (id: string) => ToolEntry | undefined, at: number): void {
    this.#gap = { from: at, heardUntil: Date.now() + CATCHING_UP_MS };
    for (const call of calls) {
      const tool = toolOf(call.id);
      if (tool) this.#calls.set(tool, { ...call });
    }
  }

  #beginning(): number {
    return Date.now() < this.#gap.heardUntil ? this.#gap.from : Date.now();
  }
}
