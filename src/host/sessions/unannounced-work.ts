import type { ThreadEvent } from "../../core/thread/events.ts";
import type { LiveSession } from "./services.ts";
import { STOP_PATIENCE_MS } from "./turn.ts";

/** After this much silence, there seems to be nothing left to stop. */
const QUIET_MS = 10_000;

interface Owner {
  readonly live: LiveSession | undefined;
  readonly turn: unknown;
  readonly ownWork: unknown;
}

/**
 * Version 1 has no sign of work between turns, so words that come then may be such work, or only the late end of a turn.
 * They can be stopped, but the session does not count as busy and no prompt waits for them.
 */
export class UnannouncedWork {
  state: "canStop" | "ignoresStop" | undefined;
  #stoppedAt: number | undefined;
  #quiet: NodeJS.Timeout | undefined;

  constructor(
    private readonly session: Owner,
    private readonly onChange: () => void,
  ) {}

  get #isBetweenTurns(): boolean {
    const { live, turn, ownWork } = this.session;
    return live?.connection.info.protocol === 1 && !turn && !ownWork;
  }

  /** Call it for each event of the agent's. */
  hear(event: ThreadEvent): void {
    // What goes on in a call or a subagent that began earlier is not new work.
    const isNew = (event.type === "chunk" || (event.type === "tool" && event.announced)) && !event.parentId;
    if (!isNew || !this.#isBetweenTurns) return;
    clearTimeout(this.#quiet);
    this.#quiet = setTimeout(() => this.#forget(), QUIET_MS).unref();
    this.#enter(Date.now() - (this.#stoppedAt ?? Infinity) >= STOP_PATIENCE_MS ? "ignoresStop" : "canStop");
  }

  /** Call it when the session has changed. */
  follow(): void {
    if (!this.#isBetweenTurns) this.#forget();
  }

  stop(): void {
    const { live } = this.session;
    if (!live || this.state !== "canStop") return;
    live.connection.cancel(live.sessionId);
    this.#stoppedAt ??= Date.now();
    this.#enter(undefined);
  }

  #forget(): void {
    clearTimeout(this.#quiet);
    this.#stoppedAt = undefined;
    this.#enter(undefined);
  }

  #enter(state: UnannouncedWork["state"]): void {
    if (state === this.state) return;
    this.state = state;
    this.onChange();
  }
}
