import { MASK } from "../base/mask.ts";
import { type Hide, hideInArguments, hideInText, hideInValues, isSecretName } from "./agents/find-secrets.ts";
import { escapeRegExp } from "./escaping.ts";

/** Anything shorter turns up in ordinary text, where masking it would only do damage. */
const MIN_LENGTH = 8;

const MODEL_NAME = /model$/i;
/** Such as `production`, `shop-backend` or `eu-west-1`. */
const PLAIN_NAME = /^[a-z]{1,15}([-_.]([a-z]{1,15}|\d{1,4})){0,2}$/i;
const PATH = /^(\/|[a-z]:[\\/])/i;

interface Reach {
  args?: readonly string[] | undefined;
  env?: Readonly<Record<string, string>> | undefined;
  url?: string | undefined;
}

/** Remembers secrets, and takes them out of whatever is about to be stored, logged or exported. */
export class Masker {
  readonly #secrets: string[] = [];
  readonly #spellings = new Set<string>();
  #pattern: RegExp | undefined;

  get isEmpty(): boolean {
    return !this.#pattern;
  }

  get known(): string[] {
    return [...this.#secrets];
  }

  remember(secret: string): void {
    const value = secret.trim();
    if (value.length < MIN_LENGTH || this.#spellings.has(value)) return;
    this.#secrets.push(value);
    this.#spellings.add(value).add(JSON.stringify(value).slice(1, -1));
    // Longest first, so that a secret which begins with another is masked whole.
    const spellings = [...this.#spellings].sort((a, b) => b.length - a.length);
    this.#pattern = new RegExp(spellings.map(escapeRegExp).join("|"), "g");
  }

  /**
   * Remembers the values of environment variables or headers. A path, a model's name or a plain name
   * counts only under a name that suggests a secret: masking it would break every link or sentence that contains it.
   */
  rememberValues(values: Readonly<Record<string, string>>): void {
    this.rememberKeys({ env: values });
    for (const [name, value] of Object.entries(values)) {
      if (!isSecretName(name) && (MODEL_NAME.test(name) || PLAIN_NAME.test(value) || PATH.test(value))) continue;
      this.remember(value);
      this.remember(value.replace(/^(Bearer|Basic|Token)\s+/i, ""));
    }
  }

  /** Remembers only what is recognised as a key in what starts a program or reaches a server. */
  rememberKeys({ args = [], env = {}, url = "" }: Reach): void {
    const learn: Hide = (_label, secret) => {
      this.remember(secret);
      return MASK;
    };
    hideInArguments(args, learn);
    hideInValues(env, learn);
    hideInText(url, learn);
  }

  /** Remembers the secrets that were taken out of `plain`, a JSON value, to make `masked`. */
  rememberMasked(masked: unknown, plain: unknown): void {
    if (typeof masked === "object" && masked !== null)
      for (const [key, item] of Object.entries(masked)) this.rememberMasked(item, Object(plain)[key]);
    if (typeof masked !== "string" || typeof plain !== "string" || masked === plain) return;
    const [before = "", ...afters] = masked.split(MASK);
    let start = before.length;
    for (const [index, after] of afters.entries()) {
      const isLast = index === afters.length - 1;
      const end = isLast ? plain.length - after.length : plain.indexOf(after, start + MIN_LENGTH);
      const secret = plain.slice(start, end);
      if (secret !== MASK) this.remember(secret);
      start = end + after.length;
    }
  }

  text(text: string): string {
    return this.#pattern ? text.replace(this.#pattern, MASK) : text;
  }

  /** The length of the longest end of `text` that begins a secret. A stream holds that back until more has come. */
  pendingSuffix(text: string): number {
    let longest = 0;
    for (const secret of this.#spellings) {
      const first = secret.charAt(0);
      let at = text.indexOf(first, Math.max(0, text.length - secret.length + 1));
      while (at >= 0 && !secret.startsWith(text.slice(at))) at = text.indexOf(first, at + 1);
      if (at >= 0) longest = Math.max(longest, text.length - at);
    }
    return longest;
  }

  /** Masks a text that came in pieces. A secret that spans several is masked in the piece where it ends. */
  pieces(pieces: readonly string[]): string[] {
    let held = "";
    return pieces.map((piece, index) => {
      const text = this.text(held + piece);
      const end = text.length - (index === pieces.length - 1 ? 0 : this.pendingSuffix(text));
      held = text.slice(end);
      return text.slice(0, end);
    });
  }

  /** Masks each string in a JSON value. Never changes its argument, and copies only the parts that hold a secret. */
  json<T>(value: T): T {
    return this.#pattern ? (this.#walk(value) as T) : value;
  }

  #walk(value: unknown): unknown {
    if (typeof value === "string") return this.text(value);
    if (typeof value !== "object" || value === null) return value;
    let copy: object | undefined;
    for (const [key, item] of Object.entries(value)) {
      const masked = this.#walk(item);
      if (masked === item) continue;
      copy ??= Array.isArray(value) ? [...value] : { ...value };
      Reflect.set(copy, key, masked);
    }
    return copy ?? value;
  }
}
