import { createHash } from "node:crypto";
import { existsSync, readFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { logged } from "../../base/log.ts";
import type { JournalLine } from "./format.ts";
import { writePrivateFile } from "./private-files.ts";

/** A longer string is stored in a file of its own, so that reading the journal need not pass through it. */
const INLINE_LENGTH = 32_768;
const HEAD_LENGTH = 1000;

const referencesSchema = z.array(
  z.object({
    path: z.array(z.string()),
    sha256: z.string().check(z.regex(/^[0-9a-f]{64}$/)),
    length: z.number(),
  }),
);

export type Reference = z.infer<typeof referencesSchema>[number];

interface Place {
  holder: object;
  key: string;
}

/** The long strings of one journal that are still to be written. */
export class LargeValues {
  readonly #waiting = new Map<string, { value: string; media: Place[] }>();

  constructor(private readonly folder: string) {}

  get waitingLength(): number {
    return [...this.#waiting.values()].reduce((sum, { value }) => sum + value.length, 0);
  }

  /** Gives the text of a journal line, and keeps each of its long strings for `write`. */
  encode(line: JournalLine): string {
    if (!holdsLongString(line)) return JSON.stringify(line);
    const large: Reference[] = [];
    const shorten = (value: unknown, path: string[]): unknown => {
      if (typeof value === "string" && value.length > INLINE_LENGTH) {
        const sha256 = createHash("sha256").update(value).digest("hex");
        const { media = [] } = this.#waiting.get(sha256) ?? {};
        const place = isBase64(path) && placeOf(line, path);
        this.#waiting.set(sha256, { value, media: place ? [...media, place] : media });
        large.push({ path, sha256, length: value.length });
        return isBase64(path) ? "" : value.slice(0, HEAD_LENGTH);
      }
      if (typeof value !== "object" || value === null) return value;
      if (Array.isArray(value)) return value.map((item, index) => shorten(item, [...path, String(index)]));
      return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, shorten(item, [...path, key])]));
    };
    return JSON.stringify({ ...(shorten(line, []) as object), large });
  }

  /** Once an image's bytes are in their file, the thread, which shares its block with the event, lets go of them. */
  async write(): Promise<void> {
    for (const [sha256, { value }] of this.#waiting) {
      const file = join(this.folder, sha256);
      await writePrivateFile(file, value);
      for (const place of this.#waiting.get(sha256)?.media ?? []) leaveOnDisk(place, file);
      this.#waiting.delete(sha256);
    }
  }
}

function holdsLongString(value: unknown): boolean {
  if (typeof value === "string") return value.length > INLINE_LENGTH;
  if (typeof value !== "object") return false;
  for (const key in value) if (holdsLongString((value as Record<string, unknown>)[key])) return true;
  return false;
}

/** Media is shown a screen at a time and seldom sent again, so it is read each time that it is needed. */
function leaveOnDisk({ holder, key }: Place, file: string): void {
  const get = (): string => {
    try {
      return readFileSync(file, "utf8");
    } catch (error) {
      logged("Stored media could not be read")(error);
      return "";
    }
  };
  Object.defineProperty(holder, key, { get, enumerable: true, configurable: true });
}

export function isBase64(path: readonly string[]): boolean {
  return path.at(-1) === "data";
}

/** Takes the references off a line, which leaves the event with the heads of its long strings. */
export function takeReferences(line: JournalLine & { large?: unknown }): Reference[] {
  if (line.large === undefined) return [];
  const references = referencesSchema.safeParse(line.large).data ?? [];
  delete line.large;
  return references;
}

/** Where a long string belongs in its line. */
export function placeOf(line: JournalLine, path: readonly string[]): Place | undefined {
  const own = (holder: unknown, key = ""): unknown =>
    Object.hasOwn(holder ?? {}, key) ? (holder as Record<string, unknown>)[key] : undefined;
  const holder = path.slice(0, -1).reduce<unknown>(own, line);
  const key = path.at(-1) ?? "";
  return typeof own(holder, key) === "string" ? { holder: holder as object, key } : undefined;
}

/** Puts a long string back into its line. False if it is lost. */
export async function restoreValue(line: JournalLine, { path, sha256 }: Reference, folder: string): Promise<boolean> {
  const place = placeOf(line, path);
  const file = join(folder, sha256);
  if (!place || !existsSync(file)) return false;
  if (isBase64(path)) {
    leaveOnDisk(place, file);
    return true;
  }
  const value = await readFile(file, "utf8").catch(logged("A stored text could not be read"));
  return value !== undefined && Reflect.set(place.holder, place.key, value);
}
