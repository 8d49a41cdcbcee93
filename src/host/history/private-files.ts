import { mkdir, readFile } from "node:fs/promises";
import { dirname } from "node:path";
import { isMissing } from "../../platform/real-path.ts";
import { replaceFile } from "../../platform/write-file.ts";

export async function makePrivateFolder(path: string): Promise<void> {
  try {
    await mkdir(path, { recursive: true, mode: 0o700 });
  } catch (error) {
    if (!isMissing(error) || dirname(path) === path) throw error;
    // With `recursive`, Node reports a disk that is full or read-only as a folder that is missing.
    await makePrivateFolder(dirname(path));
    await mkdir(path, { mode: 0o700 });
  }
}

/** Replaces a file whole or not at all. Only its user can read it. */
export async function writePrivateFile(path: string, text: string): Promise<void> {
  await makePrivateFolder(dirname(path));
  await replaceFile(path, text, { mode: 0o600 });
}

/** Gives undefined for a file that is missing or holds no JSON. */
export async function readJsonFile(path: string): Promise<unknown> {
  try {
    return JSON.parse(new TextDecoder().decode(await readFile(path)));
  } catch (error) {
    if (error instanceof SyntaxError || isMissing(error)) return undefined;
    throw error;
  }
}

/** For `catch`: gives `value` if the file does not exist, and throws any other error again. */
export function orIfMissing<T>(value: T): (error: unknown) => T {
  return (error) => {
    if (isMissing(error)) return value;
    throw error;
  };
}
