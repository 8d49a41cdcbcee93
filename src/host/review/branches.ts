import { readFile } from "node:fs/promises";
import { dirname, join, resolve } from "node:path";

/** What the repository around `folder` has checked out: a branch or a commit. Empty if there is none. It only reads. */
export async function branchOf(folder: string): Promise<string> {
  const read = (file: string): Promise<string> => readFile(file, "utf8").catch(() => "");
  // In a worktree or a submodule, `.git` is a file that says where the folder is.
  const elsewhere = /^gitdir: (.*)/.exec(await read(join(folder, ".git")))?.[1];
  const head = await read(join(resolve(folder, elsewhere ?? ".git"), "HEAD"));
  if (head) return head.trim().replace("ref: refs/heads/", "");
  return dirname(folder) === folder ? "" : branchOf(dirname(folder));
}
