/** Faster than any model writes: a replay, or a command that floods its output. */
const floodEventsPerMs = 4;
const floodEvents = 10;
const longestHoldMs = 1000;
const lullMs = 10;

/**
 * Decides when the next patch goes. That is at once, but for a flood: nobody can read the screens that it races
 * through, and drawing them would take the processor from the flood itself. Then it waits for a lull, within a limit.
 */
export class Pace {
  readonly #send: () => void;
  #cancel: (() => void) | undefined;
  /** When the first event since the last patch came. */
  #since = 0;
  #events = 0;

  constructor(send: () => void) {
    this.#send = send;
  }

  countEvent(): void {
    if (this.#events++ === 0) this.#since = performance.now();
  }

  /** The turn or the replay has ended, so there is no lull to wait for. */
  endFlood(): void {
    this.#events = 0;
    if (!this.#cancel) return;
    this.#cancel();
    this.#lookAfterInput(0);
  }

  request(): void {
    if (!this.#cancel) this.#lookAfterInput(0);
  }

  dispose(): void {
    this.#cancel?.();
    this.#cancel = undefined;
  }

  /** An immediate runs after the input that is waiting has been read. */
  #lookAfterInput(eventsBefore: number): void {
    const immediate = setImmediate(() => this.#look(eventsBefore));
    this.#cancel = () => clearImmediate(immediate);
  }

  #look(eventsBefore: number): void {
    const events = this.#events;
    const held = performance.now() - this.#since;
    if (held < longestHoldMs && events > eventsBefore && events > Math.max(floodEvents, held * floodEventsPerMs)) {
      const timer = setTimeout(() => this.#lookAfterInput(events), lullMs);
      this.#cancel = () => clearTimeout(timer);
      return;
    }
    this.#cancel = undefined;
    this.#events = 0;
    this.#send();
  }
}
