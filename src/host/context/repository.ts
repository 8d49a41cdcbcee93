import { homedir } from "node:os";
import { join } from "node:path";
import { text } from "node:stream/consumers";
import { MAX_TEXT_BYTES } from "../../core/composer/attachment.ts";
import { startProcess } from "../../platform/process.ts";

const TIME_LIMIT_MS = 30_000;
const MAX_LIST_BYTES = 64 * 1024 * 1024;

class OutputTooLarge extends Error {}

/** The files under `folder` that git does not ignore, relative to it. Rejects where there is no repository. */
export async function listRepositoryFiles(folder: string): Promise<string[]> {
  const [tracked, deleted, untracked] = await Promise.all([
    listFiles(folder, ["--cached", "--recurse-submodules"]),
    listFiles(folder, ["--deleted"]),
    listFiles(folder, ["--others", "--exclude-standard"]),
  ]);
  const files = new Set(tracked);
  for (const name of deleted) files.delete(name);
  for (const name of untracked) {
    // Of a repository inside this one, git lists only the folder.
    const inside = name.endsWith("/") ? await listRepositoryFiles(join(folder, name)) : [""];
    for (const rest of inside) files.add(name + rest);
  }
  return [...files];
}

/** What has changed under `folder` since the last commit, staged or not, and then the names of the untracked files. */
export async function uncommittedChanges(folder: string): Promise<string> {
  const untracked = await listFiles(folder, ["--others", "--exclude-standard"]);
  const hasCommit = await git(folder, ["rev-parse", "--verify", "HEAD"], 1000).then(Boolean, () => false);
  const args = ["diff", "--no-color", "--no-ext-diff", "--relative", hasCommit ? "HEAD" : "--cached"];
  const diff = await git(folder, args, MAX_TEXT_BYTES).catch((error) => {
    if (!(error instanceof OutputTooLarge)) throw error;
    throw new Error("The git diff is over the limit of 1 MiB. Mention the files that matter instead.");
  });
  if (!diff && untracked.length === 0) throw new Error("Nothing has changed since the last commit.");
  return untracked.length > 0 ? `${diff}\nUntracked files:\n${untracked.join("\n")}\n` : diff;
}

async function listFiles(folder: string, options: string[]): Promise<string[]> {
  return (await git(folder, ["ls-files", "-z", ...options], MAX_LIST_BYTES)).split("\0").slice(0, -1);
}

/** Reads the person's own repository, and never writes to it. */
async function git(folder: string, args: string[], maxBytes: number): Promise<string> {
  const child = await startProcess({
    command: "git",
    args: ["-C", folder, "-c", "diff.autoRefreshIndex=false", "-c", "core.quotePath=false", ...args],
    // Not the folder itself, where Windows would look for a git.exe first.
    cwd: homedir(),
    env: { GIT_OPTIONAL_LOCKS: "0" },
  });
  const timer = setTimeout(() => void child.stop(0), TIME_LIMIT_MS);
  const chunks: Buffer[] = [];
  let bytes = 0;
  child.stdout.on("data", (chunk: Buffer) => {
    bytes += chunk.length;
    if (bytes > maxBytes) void child.stop(0);
    else chunks.push(chunk);
  });
  const [stderr, { code }] = await Promise.all([text(child.stderr), child.exited]).finally(() => clearTimeout(timer));
  if (bytes > maxBytes) throw new OutputTooLarge(`git ${args[0]} gave too much output.`);
  if (code !== 0) throw new Error(`git ${args[0]} failed: ${stderr.trim().split("\n")[0] || "it took too long."}`);
  return Buffer.concat(chunks).toString();
}
