import { escapeRegExp } from "../../core/escaping.ts";
import { type PhrasePart, partsOf } from "../../core/transcript/phrase.ts";

const MOST_PARTS = 48;
const BETWEEN = { space: "(?:[ `*_~]|\\\\[nrt]|\xc2\xa0|\xe3\x80\x80){1,208}", marks: "[`*~]{0,4}" };
/** How the text of a chunk, or of a terminal's output, ends in its line. */
const TEXT_END = '"\\}(?:[}\\n]|,")';

/**
 * Finds, in a journal's bytes read as Latin-1, each place where a phrase may be: all of it, or its start at the end of
 * a streamed text, which a later line goes on with. So only those lines need decoding and parsing.
 */
export function journalPattern(phrase: string): RegExp {
  const parts = partsOf(phrase).slice(0, MOST_PARTS).map(sourceOf);
  return new RegExp(
    parts.reduceRight((rest, part) => `${part}(?:${rest}|${TEXT_END})`),
    "g",
  );
}

function sourceOf(part: PhrasePart): string {
  if (typeof part === "string") return BETWEEN[part];
  const stored = part.spellings.map((text) => Buffer.from(JSON.stringify(text).slice(1, -1)).toString("latin1"));
  return `(?:${stored.map(escapeRegExp).join("|")})`;
}
