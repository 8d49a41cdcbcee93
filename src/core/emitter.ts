/** Has the shape of the editor's own Disposable, so it fits `context.subscriptions`. */
export interface Subscription {
  dispose(): void;
}

export class Emitter<Args extends unknown[] = []> {
  readonly #listeners = new Set<(...args: Args) => void>();

  readonly on = (listener: (...args: Args) => void): Subscription => {
    this.#listeners.add(listener);
    return { dispose: () => this.#listeners.delete(listener) };
  };

  emit(...args: Args): void {
    for (const listener of this.#listeners) listener(...args);
  }
}
