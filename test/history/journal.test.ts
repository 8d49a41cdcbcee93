import { readFile, stat, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { JournalWriter } from "../../src/platform/journal.ts";
import { lockJournal } from "../../src/platform/journal-lock.ts";
import { DAMAGED, readJournal } from "../../src/platform/journal-reader.ts";
import { scratch } from "./support.ts";

async function read(path, range?) {
  const values = [];
  for await (const step of readJournal(path, range)) values.push(...step);
  return values;
}

async function journalWith(text) {
  const path = join(await scratch(), "journal.jsonl");
  await writeFile(path, text);
  return path;
}

test("appended lines are read back, from a file that only its user can read", async () => {
  const path = join(await scratch(), "journal.jsonl");
  const values = Array.from({ length: 5000 }, (_, n) => ({ n, text: "é😀".repeat(n % 50) }));
  const writer = new JournalWriter(path);
  writer.append(values.map((value) => JSON.stringify(value)));
  await writer.flush({ durable: true });
  await writer.close();
  expect(await read(path)).toEqual(values);
  if (process.platform !== "win32") expect((await stat(path)).mode & 0o777).toBe(0o600);
});

test("a torn last line is skipped, and stays no damage once more is written", async () => {
  const path = await journalWith('{"n":1}\n{"n":');
  expect(await read(path)).toEqual([{ n: 1 }]);
  const writer = new JournalWriter(path);
  writer.append(['{"n":3}']);
  await writer.flush();
  await writer.close();
  expect(await read(path)).toEqual([{ n: 1 }, { n: 3 }]);
  expect(await readFile(path, "utf8")).toBe('{"n":1}\n{"n":\n\n{"n":3}\n');
});

test("a damaged line is reported, and the lines after it are read", async () => {
  expect(await read(await journalWith('{"n":1}\n\0\0\0\n{"n":3}\n'))).toEqual([{ n: 1 }, DAMAGED, { n: 3 }]);
});

test("a journal saved with a BOM, CRLF and no last line end reads the same", async () => {
  expect(await read(await journalWith('\uFEFF{"n":1}\r\n{"n":2}'))).toEqual([{ n: 1 }, { n: 2 }]);
});

test("a range gives the whole lines inside it", async () => {
  const path = await journalWith('{"n":1}\n{"n":2}\n{"n":3}\n{"n":4}\n');
  expect(await read(path, { start: 3, end: 24 })).toEqual([{ n: 2 }, { n: 3 }]);
});

test("a lock is refused while it is held, and given to whoever waits for it", async () => {
  const path = await journalWith("");
  const onLost = () => expect.unreachable();
  const unlock = await lockJournal(path, { waitMs: 0, onLost });
  expect(await lockJournal(path, { waitMs: 0, onLost })).toBeUndefined();
  const waiting = lockJournal(path, { waitMs: 20_000, onLost });
  await unlock();
  const second = await waiting;
  expect(second).toBeTypeOf("function");
  await second();
});
