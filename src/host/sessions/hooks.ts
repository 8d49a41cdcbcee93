import type { Subscription } from "../../core/emitter.ts";

/** Steps that features add to each turn. They run in the order in which they were added. */
export class Hooks<Args extends unknown[]> {
  readonly #steps = new Set<(...args: Args) => void | Promise<void>>();

  constructor(private readonly onError: (error: unknown) => void) {}

  readonly add = (step: (...args: Args) => void | Promise<void>): Subscription => {
    this.#steps.add(step);
    return { dispose: () => this.#steps.delete(step) };
  };

  /** A step that fails stops neither the others nor the turn. */
  async run(...args: Args): Promise<void> {
    for (const step of this.#steps) {
      try {
        await step(...args);
      } catch (error) {
        this.onError(error);
      }
    }
  }
}
