import { writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { decrypt, encrypt, keyFor } from "./cipher.ts";
import type { Hello } from "./relay-protocol.ts";

const VERSION = 1;

/** What a relay held for a window that did not come in time. `output` is the agent's since `base`. */
export interface LastWords extends Pick<Hello, "values" | "base" | "notes"> {
  output: string;
}

/** They may hold a secret that nobody knew as one, so their key comes from the relay's `proof`, in the secret storage. */
export function writeLastWords(file: string, proof: string, words: LastWords): void {
  const text = JSON.stringify({ version: VERSION, ...words });
  writeFileSync(file, encrypt(keyFor("last words", proof), text), { mode: 0o600 });
}

export async function readLastWords(file: string, proof: string): Promise<LastWords> {
  const { version, ...words } = JSON.parse(decrypt(keyFor("last words", proof), await readFile(file)));
  if (version !== VERSION) throw new Error(`They are in format ${version}.`);
  return words;
}
