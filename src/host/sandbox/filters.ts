// A filter of the project's may load what a confined agent has written, so it runs only inside the sandbox.

import { hash } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, readFile } from "node:fs/promises";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { logged } from "../../base/log.ts";
import { startProcess } from "../../platform/process.ts";
import { replaceFile } from "../../platform/write-file.ts";
import { TREE_LIMITS } from "../review/limits.ts";
import type { Part } from "../worktrees/record.ts";
import type { Worktree } from "../worktrees/worktree.ts";

const FILTER_MS = 60_000;
/** Prints a line for each file: its bytes in base64, or `!`. */
const CHECK_OUT = String.raw`set -o pipefail; while IFS= read -r -d '' name && read -r -d '' object; do
  bytes=$(git cat-file --filters "--path=$name" "$object" </dev/null 2>/dev/null |
    head -c ${TREE_LIMITS.fileBytes} | base64 | tr -d '\n') || bytes=!
  echo "$bytes"
done`;

type Wanted = { name: string; object: string };

/**
 * These objects of a part as a checkout writes them, or undefined for one whose filter failed. They are kept, since a
 * worktree has no sandbox once it is deleted or has no session.
 */
export async function filteredInSandbox(
  worktree: Worktree,
  part: Part,
  wanted: readonly Wanted[],
): Promise<(Buffer | undefined)[]> {
  const folder = join(worktree.files.sandbox, "filtered");
  const pathOf = ({ name, object }: Wanted): string =>
    join(folder, hash("sha256", [part.path, name, object].join("\0")));
  const lacking = wanted.filter((each) => !existsSync(pathOf(each)));
  const lines = await run(worktree, part, lacking).catch(logged("Git's filters could not be run in the sandbox"));
  for (const [at, each] of lacking.entries()) {
    const line = lines?.[at];
    if (line === undefined || line === "!") continue;
    await mkdir(folder, { recursive: true });
    await replaceFile(pathOf(each), Buffer.from(line, "base64"));
  }
  const found: (Buffer | undefined)[] = [];
  for (const path of wanted.map(pathOf)) found.push(existsSync(path) ? await readFile(path) : undefined);
  return found;
}

async function run({ confine, exists, files }: Worktree, part: Part, wanted: readonly Wanted[]): Promise<string[]> {
  const program = { command: CHECK_OUT, shell: true, cwd: join(files.tree, part.path) };
  const options = exists && wanted.length > 0 && (await confine?.(program));
  if (!options) return [];
  const child = await startProcess(options);
  const timer = setTimeout(() => child.stop(0), FILTER_MS);
  child.stdin.end(wanted.map(({ name, object }) => `${name}\0${object}\0`).join(""));
  child.stderr.resume();
  const output = await text(child.stdout).finally(() => clearTimeout(timer));
  await child.stop();
  // What follows the last line's end may be half a file.
  return output.split("\n").slice(0, -1);
}
