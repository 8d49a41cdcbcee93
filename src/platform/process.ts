import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import { once } from "node:events";
import { basename } from "node:path";
import type { Readable, Writable } from "node:stream";
import crossSpawn from "cross-spawn";
import { atMost } from "../base/at-most.ts";
import { refuseIfConfined } from "./confined.ts";
import {
  type Environment,
  findCommand,
  mergeEnvironments,
  ProcessStartError,
  resolveCommand,
} from "./process-command.ts";
import { withoutEditor } from "./process-environment.ts";
import { endTree, findMembers, type Root, send, type Tree } from "./process-tree.ts";
import { guard, ownerMarker } from "./process-watchdog.ts";

export { findCommand, PATH_ADVICE, ProcessStartError } from "./process-command.ts";

export interface ProcessOptions {
  command: string;
  /** Passed as they are; no shell reads them. */
  args?: readonly string[] | undefined;
  /** On Windows, joins `args` with no quotes, for a program that reads its command line by rules of its own. */
  verbatim?: boolean | undefined;
  cwd?: string | undefined;
  /** Laid over this process's environment. `undefined` removes a variable. */
  env?: Environment | undefined;
  /** False makes `env` the whole environment. */
  inheritEnv?: boolean | undefined;
  /** Runs `command` as a line of shell: bash where there is one, else sh, and cmd.exe on Windows. */
  shell?: boolean | undefined;
  /** Comes first on its stdin. */
  input?: string | undefined;
}

/** All that is needed to start a process, as JSON. */
export interface ProcessPlan {
  /** As it was given. With `shell`, `file` is the shell that runs it. */
  command: string;
  file: string;
  args: readonly string[];
  cwd: string;
  env: Record<string, string>;
  shell: boolean;
  verbatim: boolean;
  input?: string | undefined;
}

export interface ProcessExit {
  code: number | null;
  signal: NodeJS.Signals | null;
}

export interface RunningProcess {
  readonly pid: number;
  /** How its descendants are found. One that is no process of this system has none. */
  readonly tree?: Tree | undefined;
  readonly stdin: Writable;
  /** Read or `resume()` both outputs, or the process blocks when a pipe fills. */
  readonly stdout: Readable;
  readonly stderr: Readable;
  /** Resolves once the process has exited and its output has been read. Never rejects. */
  readonly exited: Promise<ProcessExit>;
  /**
   * Ends the process and all its descendants: closes stdin, waits up to `graceMs` for it to exit, sends SIGTERM, and a
   * second later SIGKILL. After an exit, it ends what the process left behind. Never rejects, and may be called twice.
   */
  stop(graceMs?: number): Promise<void>;
}

/** The Node that runs this code, which on a desktop is the editor's own program. Needs no `node` on PATH. */
export const ownNode = { command: process.execPath, env: { ELECTRON_RUN_AS_NODE: "1" } } as const;

/** The slowest agent that we know takes 2.3 s to leave after its stdin closes. */
const GRACE_MS = 2500;
/** How long to wait for the outputs to close after an exit, since a descendant may hold them open. */
const DRAIN_MS = 250;
const MARKER_VARIABLE = "ACP_HOST_PROCESS_TREES";
const windows = process.platform === "win32";
let started = 0;

async function chooseShell(cwd: string): Promise<string> {
  if (windows) return process.env.ComSpec ?? "cmd.exe";
  return (await findCommand("bash", cwd)) ?? "/bin/sh";
}

/** Starts a process whose tree ends at `stop`, or else when this process dies. Rejects with `ProcessStartError`. */
export async function startProcess(options: ProcessOptions): Promise<RunningProcess> {
  return startPlanned(await planProcess(options));
}

/** Finds the program and makes its environment. Rejects with `ProcessStartError`. */
export async function planProcess(options: ProcessOptions): Promise<ProcessPlan> {
  const { command, args = [], cwd = process.cwd(), shell = false, verbatim = false, input } = options;
  refuseIfConfined(cwd, `"${command}"`);
  const inherited = options.inheritEnv === false ? {} : process.env;
  const env = mergeEnvironments([
    inherited,
    command === ownNode.command ? ownNode.env : withoutEditor(inherited),
    options.env ?? {},
    // Node's pipes are sockets, and an outermost bash with a socket for stdin runs ~/.bashrc.
    shell || basename(command) === "bash" ? { SHLVL: "1" } : {},
  ]);
  const program = await resolveCommand(shell ? await chooseShell(cwd) : command, cwd, env);
  const whole = { args: shell ? args : [...program.args, ...args], env: mergeEnvironments([env, program.env]) };
  return { command, file: program.file, cwd, shell, verbatim, input, ...whole };
}

export async function startPlanned(plan: ProcessPlan): Promise<RunningProcess> {
  const { command, file, args, cwd } = plan;
  const marker = `${ownerMarker}/${++started}/`;
  try {
    // The clock that Windows stamps a process with can lag by one tick.
    const startedAt = Date.now() - 16;
    const settings = { cwd, env: mergeEnvironments([plan.env, marked(marker)]), detached: !windows, windowsHide: true };
    const verbatim = windows && plan.verbatim && { windowsVerbatimArguments: true, argv0: `"${file}"` };
    // On Windows, cross-spawn takes a shell's exit code 1 for a missing command.
    const child = plan.shell
      ? spawn(command, args, { ...settings, shell: file })
      : crossSpawn(file, args, { ...settings, ...verbatim });
    if (child.pid === undefined) throw (await once(child, "error"))[0];
    const running = supervise(child as ChildProcessWithoutNullStreams, { pid: child.pid, startedAt }, marker);
    if (plan.input) running.stdin.write(plan.input);
    return running;
  } catch (error) {
    throw new ProcessStartError("other", `Cannot start "${command}": ${(error as Error).message}`);
  }
}

/** The markers of outer trees stay, so that ending an agent also ends what it started through this module. */
export function marked(marker: string): Environment {
  return { [MARKER_VARIABLE]: (process.env[MARKER_VARIABLE] ?? "") + marker };
}

function supervise(child: ChildProcessWithoutNullStreams, root: Root, marker: string): RunningProcess {
  const tree: Tree = { marker, roots: [root], seen: new Set() };
  const release = guard(root);
  // A write to a process that has gone fails, and `exited` tells why.
  child.stdin.on("error", () => {});

  const exited = new Promise<ProcessExit>((resolve) => {
    child.on("close", (code, signal) => resolve({ code, signal }));
    child.on("exit", (code, signal) => {
      root.exitedAt = Date.now();
      // The id of an empty group may go to a stranger.
      if (!windows && !send(-root.pid, 0)) tree.roots = [];
      release();
      setTimeout(() => setImmediate(resolve, { code, signal }), DRAIN_MS).unref();
    });
  });

  async function stop(graceMs = GRACE_MS): Promise<void> {
    if (graceMs > 0 && !root.exitedAt) {
      // Look first: when the process leaves, its children lose their link to it.
      await findMembers(tree);
      child.stdin.end();
      await atMost(graceMs, exited);
    }
    await endTree(tree);
    await atMost(GRACE_MS, exited);
  }

  return { pid: root.pid, tree, stdin: child.stdin, stdout: child.stdout, stderr: child.stderr, exited, stop };
}

/** "exit code 3" or "signal SIGKILL", for messages. */
export function describeExit({ code, signal }: ProcessExit): string {
  return signal ? `signal ${signal}` : `exit code ${code}`;
}
