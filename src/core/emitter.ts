import { log } from "../base/log.ts";
import { abortable } from "./abort.ts";

/** Has the shape of the editor's own Disposable, so it fits `context.subscriptions`. */
export interface Subscription {
  dispose(): void;
}

/** Every listener hears events in the order in which they were raised: one that a listener raises waits its turn. */
export class Emitter<Args extends unknown[] = []> {
  readonly #listeners = new Set<(...args: never) => void>();
  readonly #waiting: Args[] = [];
  #isEmitting = false;

  readonly on = (listener: (...args: Args) => void): Subscription => {
    this.#listeners.add(listener);
    return { dispose: () => this.#listeners.delete(listener) };
  };

  emit(...args: Args): void {
    if (this.#isEmitting) return void this.#waiting.push(args);
    this.#isEmitting = true;
    for (let event: Args | undefined = args; event; event = this.#waiting.shift()) {
      for (const listener of this.#listeners) {
        try {
          (listener as (...args: Args) => void)(...event);
        } catch (error) {
          log.error(`A listener failed: ${error instanceof Error ? error.stack : error}`);
        }
      }
    }
    this.#isEmitting = false;
  }
}

/** Resolves to the first value that `find` gives, now or after an event. */
export async function until<T>(on: Emitter["on"], find: () => T | undefined, signal: AbortSignal): Promise<T> {
  let listening: Subscription | undefined;
  const found = new Promise<T>((resolve) => {
    const look = (): void => {
      const value = find();
      if (value !== undefined) resolve(value);
    };
    listening = on(look);
    look();
  });
  return abortable(found, signal).finally(() => listening?.dispose());
}
