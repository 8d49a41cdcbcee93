import { readdir, rm } from "node:fs/promises";
import { basename, join } from "node:path";
import { FORMAT_VERSION, refuseNewer } from "./format.ts";
import { orIfMissing, readJsonFile, writePrivateFile } from "./private-files.ts";

/** Each key has a file of its own, so that a keystroke in the draft does not write a pasted image again. */
export async function writeSaved(folder: string, key: string, value: unknown): Promise<void> {
  const path = join(folder, `${encodeURIComponent(key)}.json`);
  if (value === undefined) await rm(path, { force: true });
  else await writePrivateFile(path, JSON.stringify({ version: FORMAT_VERSION, value }));
}

export async function readSaved(folder: string): Promise<Record<string, unknown>> {
  const saved: [string, unknown][] = [];
  for (const name of await readdir(folder).catch(orIfMissing([]))) {
    if (!name.endsWith(".json")) continue;
    const stored = (await readJsonFile(join(folder, name))) as { value?: unknown } | null | undefined;
    refuseNewer(stored);
    if (stored?.value !== undefined) saved.push([decodeURIComponent(basename(name, ".json")), stored.value]);
  }
  return Object.fromEntries(saved);
}
