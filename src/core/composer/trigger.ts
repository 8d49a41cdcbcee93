/** The word at the caret that asks for completions, with its place in the text. */
export interface Trigger {
  kind: "mention" | "command";
  query: string;
  start: number;
  end: number;
}

export const MAX_QUERY_LENGTH = 200;

/** `@` counts at the start of a word, so an e-mail address is left alone. `/` counts only at the start of the prompt. */
export function triggerAt(text: string, caret: number): Trigger | undefined {
  const from = Math.max(0, caret - MAX_QUERY_LENGTH - 2);
  const before = text.slice(from, caret);
  const command = from === 0 ? /^\/(\S*)$/.exec(before) : null;
  const match = command ?? (from === 0 ? /(?<![^\s([])@(\S*)$/ : /(?<=[\s([])@(\S*)$/).exec(before);
  const query = match?.[1];
  if (query === undefined || query.length > MAX_QUERY_LENGTH) return undefined;
  return { kind: command ? "command" : "mention", query, start: caret - query.length - 1, end: caret };
}
