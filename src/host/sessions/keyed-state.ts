import { isDeepStrictEqual } from "node:util";
import { Emitter } from "../../core/emitter.ts";

/** Named JSON values, and word of each change. A value is replaced, never changed in place. */
export class KeyedState<Shape extends object> {
  readonly #values: Partial<Shape>;
  readonly #changed = new Emitter<[key: keyof Shape]>();
  readonly onDidChange = this.#changed.on;

  constructor(values: Partial<Shape> = {}) {
    this.#values = { ...values };
  }

  get isEmpty(): boolean {
    return Object.keys(this.#values).length === 0;
  }

  get<Key extends keyof Shape>(key: Key): Shape[Key] | undefined {
    return this.#values[key];
  }

  set<Key extends keyof Shape>(key: Key, value: Shape[Key] | undefined): void {
    if (isDeepStrictEqual(this.#values[key], value)) return;
    if (value === undefined) delete this.#values[key];
    else this.#values[key] = value;
    this.#changed.emit(key);
  }

  all(): Readonly<Partial<Shape>> {
    return this.#values;
  }
}
