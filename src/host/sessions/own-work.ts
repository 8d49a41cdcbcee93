import type { ThreadEvent } from "../../core/thread/events.ts";
import { hasOwnWork, type Thread } from "../../core/thread/thread.ts";
import type { LiveSession } from "./services.ts";
import { STOP_PATIENCE_MS, type Turn } from "./turn.ts";

/** Toward a goal, one turn of the agent's own follows another within this time. A stop in between holds for the next. */
export const GAP_MS = 300;

export const OWN_WORK_EVENTS = new Set<ThreadEvent["type"]>(["ownGoal", "ownWork", "settled"]);

export type OwnWorkState = { is: "working" } | { is: "stopping"; isIgnored: boolean };

interface Owner {
  readonly thread: Thread;
  readonly turn: Turn | undefined;
  readonly live: LiveSession | undefined;
  record(event: ThreadEvent): void;
}

/** Follows the work that an agent does with no prompt, and stops it. */
export class OwnWork {
  state: OwnWorkState | undefined;
  #gap: NodeJS.Timeout | undefined;
  #ended = Promise.resolve();
  #end = (): void => {};

  constructor(
    private readonly session: Owner,
    private readonly onChange: () => void,
  ) {}

  /** Call it when the agent's state, the turn or what the thread says of such work has changed. */
  follow(): void {
    const { thread, turn, live } = this.session;
    if (!live || turn) this.#enter(undefined);
    else if (hasOwnWork(thread)) this.#goOn(live);
    else if (this.state) this.#gap ??= setTimeout(() => this.#enter(undefined), GAP_MS);
  }

  /** Resolves when the work has ended. */
  stop(): Promise<void> {
    const { live } = this.session;
    if (!live || this.state?.is !== "working") return this.#ended;
    this.#ended = new Promise((resolve) => {
      this.#end = resolve;
    });
    const stopping = { is: "stopping", isIgnored: false } as const;
    const ignored = (): unknown => this.state === stopping && this.#enter({ ...stopping, isIgnored: true });
    setTimeout(ignored, STOP_PATIENCE_MS).unref();
    live.connection.cancel(live.sessionId);
    this.#enter(stopping);
    return this.#ended;
  }

  #goOn(live: LiveSession): void {
    if (this.#gap && this.state?.is === "stopping") live.connection.cancel(live.sessionId);
    this.#closeGap();
    this.#enter(this.state ?? { is: "working" });
  }

  #closeGap(): void {
    clearTimeout(this.#gap);
    this.#gap = undefined;
  }

  #enter(state: OwnWorkState | undefined): void {
    if (state === this.state) return;
    const wasStopping = this.state?.is === "stopping";
    this.state = state;
    if (!state) {
      this.#closeGap();
      // Work that a turn takes over has not stopped.
      if (wasStopping && !this.session.turn)
        this.session.record({ type: "notice", severity: "quiet", title: "Stopped." });
      this.#end();
    }
    this.onChange();
  }
}
