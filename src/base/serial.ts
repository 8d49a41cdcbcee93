/** Runs jobs one after another, in the order in which they came. Jobs with different keys do not wait for each other. */
export class Serial {
  readonly #tails = new Map<string, Promise<void>>();

  /** A job's failure goes to its caller, and the next job runs all the same. */
  run<T>(job: () => T | PromiseLike<T>, key = ""): Promise<T> {
    const result = (this.#tails.get(key) ?? Promise.resolve()).then(job);
    const forget = (): void => {
      if (this.#tails.get(key) === tail) this.#tails.delete(key);
    };
    const tail = result.then(forget, forget);
    this.#tails.set(key, tail);
    return result;
  }

  /** Resolves when no job is left, counting those that are added meanwhile. */
  async idle(): Promise<void> {
    while (this.#tails.size > 0) await Promise.all(this.#tails.values());
  }
}
