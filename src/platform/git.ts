import path from "node:path";
import { buffer, text } from "node:stream/consumers";
import { startProcess } from "./process.ts";

export interface GitOptions {
  input?: string | undefined;
  signal?: AbortSignal | undefined;
}

/** Runs git on `workTree` with a private `gitDir`. Nothing of the user's own configuration is read. */
export async function runGit(
  { gitDir, workTree }: { gitDir: string; workTree: string },
  args: readonly string[],
  { input, signal }: GitOptions = {},
): Promise<{ stdout: Buffer; stderr: string }> {
  signal?.throwIfAborted();
  const inherited = Object.keys(process.env).filter((name) => /^GIT_/i.test(name) && name !== "GIT_EXEC_PATH");
  const git = await startProcess({
    command: "git",
    args: ["-C", workTree, ...args],
    // Not the work tree, where Windows would look for a git.exe first.
    cwd: gitDir,
    env: {
      ...Object.fromEntries(inherited.map((name) => [name, undefined])),
      GIT_DIR: gitDir,
      GIT_WORK_TREE: workTree,
      GIT_CONFIG_NOSYSTEM: "1",
      GIT_ATTR_NOSYSTEM: "1",
      GIT_CONFIG_GLOBAL: path.join(gitDir, "no-global-config"),
      HOME: gitDir,
      XDG_CONFIG_HOME: gitDir,
      // Its warnings are read.
      LC_ALL: "C",
    },
  });
  const stop = (): void => void git.stop(0);
  signal?.addEventListener("abort", stop);
  if (signal?.aborted) stop();
  git.stdin.end(input);
  try {
    const [stdout, stderr, exit] = await Promise.all([buffer(git.stdout), text(git.stderr), git.exited]);
    signal?.throwIfAborted();
    if (exit.code !== 0) throw new Error(`git ${args[0]} failed: ${stderr.trim().slice(-500)}`);
    return { stdout, stderr };
  } finally {
    signal?.removeEventListener("abort", stop);
  }
}

/** The fields of output that git wrote with `-z`. */
export function fields(output: Buffer): string[] {
  return output.toString().split("\0").slice(0, -1);
}

/** Input for a git command that reads with `-z --stdin`. */
export function joinFields(values: readonly string[]): string {
  return values.map((value) => `${value}\0`).join("");
}
