import { createReadStream } from "node:fs";

/** Small enough that parsing one step never holds the event loop for more than a few milliseconds. */
const STEP_BYTES = 128 * 1024;

/** Stands for a line that is not JSON, and that no crash explains. */
export const DAMAGED = Symbol("damaged line");

export interface ByteRange {
  /** Past 0, reading begins after the first line end. */
  start?: number;
  /** Exclusive. */
  end?: number;
}

/** Reads JSON Lines in steps. A torn line is skipped: one that ends the file, or that an empty line follows. */
export async function* readJournal(path: string, range: ByteRange = {}): AsyncGenerator<unknown[]> {
  let afterBadLine = false;
  for await (const lines of readLines(path, range)) {
    const values: unknown[] = [];
    for (const line of lines) {
      const text = line.trim();
      if (afterBadLine && text) values.push(DAMAGED);
      afterBadLine = false;
      if (!text) continue;
      try {
        values.push(JSON.parse(text));
      } catch {
        afterBadLine = true;
      }
    }
    if (values.length > 0) yield values;
  }
}

async function* readLines(path: string, { start = 0, end = Infinity }: ByteRange): AsyncGenerator<string[]> {
  if (end <= start) return;
  let insideSkippedLine = start > 0;
  let rest = "";
  for await (const step of createReadStream(path, {
    start,
    end: end - 1,
    encoding: "utf8",
    highWaterMark: STEP_BYTES,
  })) {
    const lines = (step as string).split("\n");
    lines[0] = rest + lines[0];
    rest = lines.pop() ?? "";
    if (insideSkippedLine && lines.shift() !== undefined) insideSkippedLine = false;
    yield lines;
  }
  if (rest && !insideSkippedLine) yield [rest];
}
