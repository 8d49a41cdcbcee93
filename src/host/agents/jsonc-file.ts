import { readFile, stat } from "node:fs/promises";

const MAX_BYTES = 4 * 1024 * 1024;

/**
 * Reads a settings file as people save it: with comments, trailing commas, CRLF or a BOM.
 * Gives `undefined` for a file that is missing or empty. Any other failure names the file, and the line if it has one.
 */
export async function readJsoncFile(path: string): Promise<unknown> {
  const info = await stat(path).catch((error: NodeJS.ErrnoException) => {
    if (error.code !== "ENOENT" && error.code !== "ENOTDIR") throw error;
  });
  if (!info) return undefined;
  if (!info.isFile()) throw new Error(`${path} is not a file.`);
  if (info.size > MAX_BYTES) throw new Error(`${path} is over 4 MiB, the limit for a settings file.`);

  const text = new TextDecoder().decode(await readFile(path));
  const { parse, printParseErrorCode } = await import("jsonc-parser");
  const errors: import("jsonc-parser").ParseError[] = [];
  const value: unknown = parse(text, errors, { allowTrailingComma: true, allowEmptyContent: true });
  const [mistake] = errors;
  if (!mistake) return value;

  const line = text.slice(0, mistake.offset).split("\n").length;
  const reason = printParseErrorCode(mistake.error).replace(/\B[A-Z]/g, " $&");
  throw new Error(`${path} has a mistake on line ${line}: ${reason.toLowerCase()}.`);
}
