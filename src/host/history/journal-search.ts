import { closeSync, existsSync, openSync, readFileSync, readSync } from "node:fs";
import { join } from "node:path";
import { searchableText } from "../../core/history/searchable-text.ts";
import { appendedText, streamOf } from "../../core/history/text-streams.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { phrasePattern } from "../../core/transcript/phrase.ts";
import { isJournalLine } from "./format.ts";
import { journalPattern } from "./journal-pattern.ts";
import { isBase64, placeOf, takeReferences } from "./large-values.ts";
import { isEvent } from "./replay.ts";
import type { SessionFiles } from "./session-files.ts";

const EXCERPT_MARGIN = 40;
/** A common word is in the first few lines. Later blocks stay small enough for the young heap. */
const FIRST_BLOCK = 8 * 1024;
const BLOCK = 96 * 1024;
/** How many lines of other things may lie between two parts of a phrase. */
const LINES_BETWEEN = 50;
const NEWLINE = 0x0a;

/** The end of a streamed text, which may be the start of the phrase. */
interface Begun {
  text: string;
  /** How many more characters, and how many more lines, can still complete it. */
  characters: number;
  lines: number;
}

/** Searches journals for one phrase. Reads are synchronous: for small files, a promise costs more than the read. */
export class JournalSearch {
  readonly #phrase: RegExp;
  readonly #places: RegExp;
  readonly #placesOrLarge: RegExp;
  readonly #reach: number;
  readonly #begun = new Map<string | undefined, Begun>();
  #buffer = Buffer.allocUnsafe(BLOCK);

  constructor(phrase: string) {
    this.#phrase = new RegExp(phrasePattern(phrase).source);
    this.#places = journalPattern(phrase);
    this.#placesOrLarge = new RegExp(`${this.#places.source}|"large":\\[`, "g");
    this.#reach = 2 * phrase.length + 8;
  }

  /** Yields after each short step: undefined, or the words around a match. */
  *steps(files: SessionFiles): Generator<string | undefined> {
    this.#begun.clear();
    const places = existsSync(files.large) ? this.#placesOrLarge : this.#places;
    for (const block of this.#blocks(files.journal)) {
      const bytes = block.toString("latin1");
      for (let start = 0, place = -1; start < bytes.length; ) {
        if (place < start) {
          places.lastIndex = start;
          place = places.exec(bytes)?.index ?? Infinity;
        }
        if (this.#begun.size === 0) {
          if (place === Infinity) break;
          start = block.lastIndexOf(NEWLINE, place) + 1;
        }
        const end = bytes.indexOf("\n", start) + 1 || bytes.length;
        const event = parseEvent(block.toString("utf8", start, end), files.large);
        yield event && this.#match(event, place < end);
        start = end;
      }
      yield undefined;
    }
  }

  #match(event: ThreadEvent, mayBegin: boolean): string | undefined {
    for (const [stream, begun] of this.#begun)
      if (--begun.lines < 0 || event.type === "prompt" || event.type === "turnEnd") this.#begun.delete(stream);
    const appended = appendedText(event);
    if (appended === undefined) return this.#excerptOf(searchableText(event));
    const stream = streamOf(event);
    const before = this.#begun.get(stream);
    const text = (before?.text ?? "") + appended;
    const characters = mayBegin ? this.#reach : (before?.characters ?? 0) - appended.length;
    if (characters <= 0) this.#begun.delete(stream);
    else this.#begun.set(stream, { text: text.slice(-this.#reach - EXCERPT_MARGIN), characters, lines: LINES_BETWEEN });
    return this.#excerptOf(text);
  }

  #excerptOf(text: string): string | undefined {
    const match = this.#phrase.exec(text);
    if (!match) return undefined;
    const start = Math.max(0, match.index - EXCERPT_MARGIN);
    const end = match.index + match[0].length + 2 * EXCERPT_MARGIN;
    const words = text
      .slice(start, end)
      .replace(/`|\*\*/g, "")
      .replace(/\s+/g, " ")
      .trim();
    return `${start > 0 ? "…" : ""}${words}${end < text.length ? "…" : ""}`;
  }

  /** Whole lines. Each block is good only until the next is asked for. */
  *#blocks(path: string): Generator<Buffer> {
    const file = openSync(path, "r");
    try {
      for (let position = 0, size = FIRST_BLOCK; ; ) {
        if (size > this.#buffer.length) this.#buffer = Buffer.allocUnsafe(size);
        const read = this.#buffer.subarray(0, readSync(file, this.#buffer, 0, size, position));
        const length = read.length < size ? read.length : read.lastIndexOf(NEWLINE) + 1;
        yield read.subarray(0, length);
        if (read.length < size) return;
        position += length;
        size = length === 0 ? 2 * size : BLOCK;
      }
    } finally {
      closeSync(file);
    }
  }
}

function parseEvent(text: string, largeFolder: string): ThreadEvent | undefined {
  try {
    const line: unknown = JSON.parse(text);
    if (!isJournalLine(line) || !isEvent(line)) return undefined;
    for (const { path, sha256 } of takeReferences(line)) {
      const place = isBase64(path) ? undefined : placeOf(line, path);
      if (place) Reflect.set(place.holder, place.key, readFileSync(join(largeFolder, sha256), "utf8"));
    }
    return line;
  } catch {
    return undefined; // A session says what is damaged in it when it is opened.
  }
}
