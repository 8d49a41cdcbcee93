import { log } from "../base/log.ts";

/** Has the shape of the editor's own Disposable, so it fits `context.subscriptions`. */
export interface Subscription {
  dispose(): void;
}

/** Every listener hears events in the order in which they were raised: one that a listener raises waits its turn. */
export class Emitter<Args extends unknown[] = []> {
  readonly #listeners = new Set<(...args: Args) => void>();
  readonly #waiting: Args[] = [];

  readonly on = (listener: (...args: Args) => void): Subscription => {
    this.#listeners.add(listener);
    return { dispose: () => this.#listeners.delete(listener) };
  };

  emit(...args: Args): void {
    if (this.#waiting.push(args) > 1) return;
    for (const event of this.#waiting) {
      for (const listener of this.#listeners) {
        try {
          listener(...event);
        } catch (error) {
          log.error(`A listener failed: ${error instanceof Error ? error.stack : error}`);
        }
      }
    }
    this.#waiting.length = 0;
  }
}
