import { mkdtempSync, realpathSync, rmSync, writeSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import type { RunnerSetup } from "../platform/sandbox-job.ts";
import { takeShortcuts } from "./shortcuts.ts";

/** The reason goes into the status line of the proxy's answer to a tunnel. */
export type Verdict = true | { allow: false; reason: string };

/** The part of the runtime's `SandboxManager` that we use. It is installed on first use, so its own types are not here. */
interface SandboxManager {
  initialize(
    config: object,
    ask: (target: { host: string; port: number }) => Promise<Verdict>,
    reportsViolations: boolean,
  ): Promise<void>;
  /** Gives a line for the shell that runs `command` inside the sandbox. */
  wrapWithSandbox(command: string): Promise<string>;
  getProxyAuthToken(): string;
  getSandboxViolationStore(): { subscribe(listener: (violations: { line: string }[]) => void): unknown };
  reset(): Promise<void>;
}

/** `process.stderr` would switch the pipe that the program shares to a mode that it does not expect. */
export function say(text: string): void {
  writeSync(2, `${text}\n`);
}

/**
 * Moves this process to a new folder, which is read-only in the sandbox. The runtime puts placeholders such as `.bashrc`
 * in its current folder if that is writable, so the worktree gets none.
 */
export function enterScratchFolder(): string {
  const folder = realpathSync(mkdtempSync(join(tmpdir(), "acp-host-sandbox-")));
  process.on("exit", () => rmSync(folder, { recursive: true, force: true }));
  process.chdir(folder);
  // The runtime's sockets then go with the folder.
  process.env.TMPDIR = folder;
  return folder;
}

export async function loadRuntime({ runtime, programs }: RunnerSetup): Promise<SandboxManager> {
  takeShortcuts(runtime, programs);
  // The package's index also loads its schemas.
  return (await import(pathToFileURL(`${runtime}/dist/sandbox/sandbox-manager.js`).href)).SandboxManager;
}
