/** The word at the caret that asks for completions, with its place in the text. */
export interface Trigger {
  kind: "mention" | "command";
  query: string;
  start: number;
  end: number;
}

export const MAX_QUERY_LENGTH = 200;

/** A word can start after any of these: scripts that put no space between words have letters among them. */
const WORD_BREAK = String.raw`\s\p{Ps}\p{Pi}\p{Cf}，：；！？،\p{scx=Han}\p{scx=Hiragana}\p{scx=Katakana}\p{sc=Hangul}\p{sc=Thai}\p{sc=Lao}\p{sc=Khmer}\p{sc=Myanmar}\p{sc=Tibetan}`;
// An input method for Chinese or Japanese types the wide forms of `@` and `/`.
const MENTION = new RegExp(`(?<![^${WORD_BREAK}])[@＠]`, "gu");
const COMMAND = /^[/／]/;

/** `@` counts at the start of a word, so an e-mail address is left alone. `/` counts only at the start of the prompt. */
export function triggerAt(text: string, caret: number): Trigger | undefined {
  const from = Math.max(0, caret - MAX_QUERY_LENGTH - 3);
  const word = text.slice(from, caret).split(/\s/).at(-1) ?? "";
  const isCommand = word.length === caret && COMMAND.test(word);
  const sign = isCommand ? 0 : [...word.matchAll(MENTION)].at(-1)?.index;
  if (sign === undefined) return undefined;
  const query = word.slice(sign + 1);
  if (query.length > MAX_QUERY_LENGTH) return undefined;
  return { kind: isCommand ? "command" : "mention", query, start: caret - query.length - 1, end: caret };
}
