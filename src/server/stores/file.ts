import { randomUUID } from "node:crypto";
import { type FileHandle, mkdir, open, readdir, readFile, rm } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fileURLToPath } from "node:url";
import { readJournal } from "../../platform/journal-reader.ts";
import { isMissing } from "../../platform/real-path.ts";
import { replaceFile } from "../../platform/write-file.ts";
import type { HistoryEvent } from "../agent.ts";
import { messageOf } from "../errors.ts";
import { decodeEvent, decodeRecord, encodeEvent, encodeRecord } from "./format.ts";
import type { SessionRecord, SessionStore, TurnWriter } from "./store.ts";

const ID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const TURN = /^\d{8}-.*\.jsonl$/;
const RECORD = "session.json";
const FILES_AT_ONCE = 32;

async function readInBatches<T>(names: string[], read: (name: string) => Promise<T[]>): Promise<T[]> {
  const results: T[][] = [];
  for (let start = 0; start < names.length; start += FILES_AT_ONCE) {
    results.push(...(await Promise.all(names.slice(start, start + FILES_AT_ONCE).map(read))));
  }
  return results.flat();
}

async function readTurn(path: string): Promise<HistoryEvent[]> {
  const events: HistoryEvent[] = [];
  // Not `readline`, which in newer versions of Node also ends a line at a U+2028 inside a string.
  for await (const lines of readJournal(path)) {
    for (const line of lines) {
      try {
        events.push(decodeEvent(line));
      } catch {
        console.error(`Skipped a damaged line of ${path}.`);
      }
    }
  }
  return events;
}

const writerOf = (file: FileHandle): TurnWriter => ({
  append: (event) => file.appendFile(encodeEvent(event)),
  end: () => file.datasync().finally(() => file.close()),
});

/**
 * Keeps each session in a folder under `directory`, with a file for each turn. A turn's file has one writer and the
 * record is replaced by a rename, so processes share a store with no lock, and a killed one leaves none behind.
 */
export function fileStore(directory: string | URL): SessionStore {
  const root = directory instanceof URL ? fileURLToPath(directory) : resolve(directory);

  function folderOf(id: string): string {
    if (!ID.test(id)) throw new Error("A session id in this store is a lower-case UUID.");
    return join(root, id);
  }

  const turnsOf = async (id: string): Promise<string[]> =>
    (await readdir(folderOf(id))).filter((name) => TURN.test(name)).sort();

  async function beginTurn(id: string): Promise<TurnWriter> {
    const number = Number.parseInt((await turnsOf(id)).at(-1) ?? "0", 10) + 1;
    const name = `${String(number).padStart(8, "0")}-${randomUUID().slice(0, 8)}.jsonl`;
    return writerOf(await open(join(folderOf(id), name), "ax", 0o600));
  }

  const save = (record: SessionRecord): Promise<void> =>
    replaceFile(join(folderOf(record.id), RECORD), encodeRecord(record), { mode: 0o600 });

  async function get(id: string): Promise<SessionRecord | undefined> {
    if (!ID.test(id)) return undefined;
    const path = join(folderOf(id), RECORD);
    try {
      return decodeRecord(id, new TextDecoder().decode(await readFile(path)));
    } catch (error) {
      if (isMissing(error)) return undefined;
      throw new Error(`Cannot read ${path}: ${messageOf(error)}.`);
    }
  }

  return {
    get,
    save,
    beginTurn,
    // A session exists while its record does, so the record is written last and removed first.
    async create(record, history) {
      await mkdir(folderOf(record.id), { recursive: true, mode: 0o700 });
      if (history.length > 0) {
        const writer = await beginTurn(record.id);
        try {
          for (const event of history) await writer.append(event);
        } finally {
          await writer.end();
        }
      }
      await save(record);
    },
    async delete(id) {
      await rm(join(folderOf(id), RECORD), { force: true });
      await rm(folderOf(id), { recursive: true, force: true, maxRetries: 3 });
    },
    history: async (id) => readInBatches(await turnsOf(id), (name) => readTurn(join(folderOf(id), name))),
    async list() {
      const ids = await readdir(root).catch((error) => (isMissing(error) ? [] : Promise.reject(error)));
      return readInBatches(ids, async (id) => {
        const record = await get(id).catch((error) => console.error(messageOf(error)));
        return record ? [record] : [];
      });
    },
  };
}
