import { isUtf8 } from "node:buffer";
import { readFile, stat } from "node:fs/promises";
import { relative, resolve } from "node:path";
import * as z from "zod";
import { withoutBom } from "../../base/bom.ts";
import { isInside, isInsideFolders, isMissing } from "../../platform/real-path.ts";
import type { SessionState } from "../agent.ts";

const MAX_FILE_BYTES = 10 * 1024 * 1024;

export const pathInput = z.string().describe("Absolute, or relative to the working directory");

/** The absolute form of `path`, which must lead into the session's folders once links are followed. */
export async function boundPath(path: string, { cwd, additionalDirectories }: SessionState): Promise<string> {
  const absolute = resolve(cwd, path);
  if (await isInsideFolders(absolute, [cwd, ...additionalDirectories])) return absolute;
  throw new Error(`${path} leads outside the session's folders.`);
}

export const shortPath = (absolute: string, { cwd }: SessionState): string =>
  isInside(absolute, cwd) ? relative(cwd, absolute) || "." : absolute;

/** The text with its BOM, if it has one, or undefined if there is no such file. */
export async function readText(path: string): Promise<string | undefined> {
  const info = await stat(path).catch((error) => (isMissing(error) ? undefined : Promise.reject(error)));
  if (!info) return undefined;
  if (!info.isFile()) throw new Error(`${path} is not a file.`);
  if (info.size > MAX_FILE_BYTES) throw new Error(`${path} has ${info.size} bytes, and the limit is 10 MiB.`);
  const bytes = await readFile(path);
  if (bytes.includes(0) || !isUtf8(bytes)) throw new Error(`${path} is not UTF-8 text.`);
  return bytes.toString();
}

export const linesOf = (text: string): string[] =>
  withoutBom(text)
    .replace(/\r?\n$/, "")
    .split(/\r?\n/);
