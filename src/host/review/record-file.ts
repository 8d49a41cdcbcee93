import { existsSync } from "node:fs";
import { mkdir, readFile, rename } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { withoutBom } from "../../base/bom.ts";
import { eventsOfFormat1, ledgerOfFormat1 } from "../../core/review/format-1.ts";
import { RECORD_FORMAT, type RecordEvent, recordEvent } from "../../core/review/record.ts";
import { JournalWriter } from "../../platform/journal.ts";
import { readJournal } from "../../platform/journal-reader.ts";
import { replaceFile } from "../../platform/write-file.ts";
import type { Copies } from "./copies.ts";
import { readLatestLists, withListsCopied } from "./left-out.ts";

export const RECORD_NAME = "record.jsonl";

const header = z.object({ format: z.number() });

/** A session's record on disk: a line with its format, and then one event a line. */
export class RecordFile {
  readonly #path: string;
  readonly #writer: JournalWriter;
  /** What a file that does not exist yet begins with. It is written in one step, so a migration is never half there. */
  #beginning: unknown[] | undefined;
  /** An older record gets a second format line before its first new event, so that an older release refuses it. */
  #isOlder = false;

  constructor(
    private readonly folder: string,
    private readonly copies: Copies,
  ) {
    this.#path = join(folder, RECORD_NAME);
    this.#writer = new JournalWriter(this.#path);
  }

  get hasUnsaved(): boolean {
    return this.#writer.queuedBytes > 0;
  }

  /** Rejects if nothing may be added to the record. `warn` hears of damage that leaves the rest usable. */
  async read(warn: (problem: Error) => void): Promise<RecordEvent[]> {
    if (!existsSync(this.#path)) {
      const migrated = await this.#readFormat1(warn);
      this.#beginning = [{ format: RECORD_FORMAT }, ...migrated];
      return migrated;
    }
    const events: RecordEvent[] = [];
    let damaged = 0;
    this.#isOlder = true;
    for await (const lines of readJournal(this.#path))
      for (const line of lines) {
        const { data } = recordEvent.safeParse(line);
        if (data) events.push(data);
        else if (!isHeader(line, RECORD_FORMAT)) damaged++;
        else if (header.parse(line).format === RECORD_FORMAT) this.#isOlder = false;
      }
    if (damaged > 0) warn(new Error(`Damaged lines in ${this.#path} were left out: ${damaged}.`));
    readLatestLists(events, this.copies);
    return events;
  }

  append(event: RecordEvent): void {
    if (this.#isOlder) this.#writer.append([JSON.stringify({ format: RECORD_FORMAT })]);
    this.#isOlder = false;
    this.#writer.append([JSON.stringify(withListsCopied(event, this.copies))]);
  }

  async save(durable: boolean): Promise<void> {
    if (this.#beginning) {
      await mkdir(this.folder, { recursive: true, mode: 0o700 });
      await replaceFile(this.#path, this.#beginning.map((line) => `${JSON.stringify(line)}\n`).join(""), {
        mode: 0o600,
      });
      this.#beginning = undefined;
    }
    await this.#writer.flush({ durable }).finally(() => this.#writer.close());
  }

  /** The old file stays as it is. */
  async #readFormat1(warn: (problem: Error) => void): Promise<RecordEvent[]> {
    const file = join(this.folder, "ledger.json");
    if (!existsSync(file)) return [];
    try {
      const json = JSON.parse(withoutBom(await readFile(file, "utf8")));
      isHeader(json, 1);
      return eventsOfFormat1(ledgerOfFormat1.parse(json));
    } catch (error) {
      if (!(error instanceof SyntaxError || error instanceof z.core.$ZodError)) throw error;
      await rename(file, `${file}.damaged`);
      warn(new Error(`The record of this session's earlier changes is damaged. It is kept as ${file}.damaged.`));
      return [];
    }
  }
}

/** Throws for a newer format. */
function isHeader(line: unknown, newest: number): boolean {
  const { data } = header.safeParse(line);
  if (data && data.format > newest)
    throw new Error("This session's checkpoints come from a newer ACP Host. Update it to use them.");
  return data !== undefined;
}
