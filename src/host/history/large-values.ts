import { createHash } from "node:crypto";
import { readFile } from "node:fs/promises";
import { join } from "node:path";
import * as z from "zod/mini";
import { logged } from "../../base/log.ts";
import type { JournalLine } from "./format.ts";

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

/** Gives the text of a journal line, and adds each of its long strings to `files` under its hash. */
export function encodeLine(line: JournalLine, files: Map<string, string>): string {
  const whole = JSON.stringify(line);
  if (whole.length <= INLINE_LENGTH) return whole;
  const large: Reference[] = [];
  const shorten = (value: unknown, path: string[]): unknown => {
    if (typeof value === "string" && value.length > INLINE_LENGTH) {
      const sha256 = createHash("sha256").update(value).digest("hex");
      files.set(sha256, value);
      large.push({ path, sha256, length: value.length });
      return isBase64(path) ? "" : value.slice(0, HEAD_LENGTH);
    }
    if (typeof value !== "object" || value === null) return value;
    if (Array.isArray(value)) return value.map((item, index) => shorten(item, [...path, String(index)]));
    return Object.fromEntries(Object.entries(value).map(([key, item]) => [key, shorten(item, [...path, key])]));
  };
  const short = shorten(line, []) as object;
  return large.length === 0 ? whole : JSON.stringify({ ...short, large });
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
  const own = (holder: unknown, key = ""): unknown => Object.getOwnPropertyDescriptor(holder ?? {}, key)?.value;
  const holder = path.slice(0, -1).reduce<unknown>(own, line);
  const key = path.at(-1) ?? "";
  return typeof own(holder, key) === "string" ? { holder: holder as object, key } : undefined;
}

/** Puts a long string back into its line. False if it is lost. */
export async function restoreValue(line: JournalLine, { path, sha256 }: Reference, folder: string): Promise<boolean> {
  const place = placeOf(line, path);
  const value = place && (await readFile(join(folder, sha256), "utf8").catch(logged("A stored text is lost")));
  return place !== undefined && value !== undefined && Reflect.set(place.holder, place.key, value);
}
