import { MASK } from "../base/mask.ts";
import type { LastWords } from "../platform/last-words-file.ts";

/** A string in JSON, or the start of one that was cut off. */
const STRING = /"[^"\\\n]*(?:\\.[^"\\\n]*)*"?/g;

/** The values that a window leaves for this. No other is written. */
interface Told {
  forDisk?: LastWords["values"];
  secrets?: string[];
  /** The ends of texts from before the output, each of which may begin a secret. */
  heldTexts?: string[];
}

/** What may go to disk of all that a relay holds. Throws if it has a secret that cannot be masked. */
export function withoutSecrets({ values, base, notes, output }: LastWords): LastWords {
  const { forDisk, secrets = [], heldTexts = [] } = values as Told;
  if (!forDisk) throw new Error("The window has not said what may be stored.");
  const sieve = new Sieve(secrets);
  for (const text of heldTexts) sieve.follow(text);
  const rest = JSON.parse(sieve.json(JSON.stringify({ values: forDisk, base, notes })));
  return { ...rest, output: sieve.json(output) };
}

/** Finds secrets in JSON, without knowing which of its strings belong together. */
class Sieve {
  /** The longest first, so that a secret which begins with another is masked whole. */
  readonly #spellings: string[];
  /** What would complete each secret that an earlier string has begun. */
  readonly #awaited = new Set<string>();

  constructor(secrets: string[]) {
    const spell = (each: string): string[] => [each, JSON.stringify(each).slice(1, -1), bytesOf(each, "utf8")];
    this.#spellings = [...new Set(secrets.flatMap(spell))].sort((a, b) => b.length - a.length);
  }

  /** Masks each secret that stands whole, also in a line that is no JSON. Throws for one in pieces or in base64. */
  json(json: string): string {
    if (this.#spellings.length === 0) return json;
    let before = "";
    const sifted = json.replace(STRING, (literal) => {
      const text = textOf(literal);
      if (before === "data") this.#followBytes(bytesOf(text, "base64"));
      before = text;
      this.follow(text);
      const masked = this.#mask(text);
      return masked === text ? literal : JSON.stringify(masked);
    });
    return this.#mask(sifted);
  }

  /** Any later string may go on with this one, since an agent streams several texts side by side. */
  follow(text: string): void {
    for (const rest of [...this.#awaited]) {
      if (text.startsWith(rest)) throw new Error("A secret came in pieces.");
      if (rest.startsWith(text)) this.#awaited.add(rest.slice(text.length));
    }
    for (const secret of this.#spellings) {
      const first = secret.charAt(0);
      for (let at = text.indexOf(first, text.length - secret.length + 1); at >= 0; at = text.indexOf(first, at + 1))
        if (secret.startsWith(text.slice(at))) this.#awaited.add(secret.slice(text.length - at));
    }
  }

  #followBytes(bytes: string): void {
    if (this.#mask(bytes) !== bytes) throw new Error("A secret came in base64.");
    this.follow(bytes);
  }

  #mask(text: string): string {
    return this.#spellings.reduce((masked, secret) => masked.replaceAll(secret, MASK), text);
  }
}

/** One character for each byte, since a piece can end within a character. */
function bytesOf(text: string, encoding: "utf8" | "base64"): string {
  return Buffer.from(text, encoding).toString("latin1");
}

function textOf(literal: string): string {
  try {
    return JSON.parse(literal);
  } catch {
    return literal.slice(1);
  }
}
