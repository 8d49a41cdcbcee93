import { open, stat } from "node:fs/promises";
import { basename, delimiter, dirname, isAbsolute, join, posix, resolve } from "node:path";
import which from "which";
import { isInside } from "./real-path.ts";

export type Environment = Readonly<Record<string, string | undefined>>;

/** A process could not be started. The message names the cause and the next step. */
export class ProcessStartError extends Error {
  override readonly name = "ProcessStartError";
  readonly reason: "command" | "interpreter" | "folder" | "other";

  constructor(reason: ProcessStartError["reason"], message: string) {
    super(message);
    this.reason = reason;
  }
}

/** Later layers win, and `undefined` removes a variable. Windows ignores the case of names. */
export function mergeEnvironments(layers: Environment[], platform = process.platform): Record<string, string> {
  const variables = new Map<string, [string, string]>();
  for (const [name, value] of layers.flatMap((layer) => Object.entries(layer))) {
    const key = platform === "win32" ? name.toUpperCase() : name;
    if (value === undefined) variables.delete(key);
    else variables.set(key, [name, value]);
  }
  return Object.fromEntries(variables.values());
}

const windows = process.platform === "win32";

/** For a message about a program that is not on PATH. */
export const PATH_ADVICE = windows
  ? "The editor keeps the PATH that it started with, so close all its windows after an install."
  : "The editor reads PATH from your login shell once, when it starts, so quit it after an install.";

const variableOf = (env: Environment, wanted: string): string | undefined =>
  Object.entries(env).find(([name]) => (windows ? name.toUpperCase() : name) === wanted)?.[1];

/** An empty or relative entry of PATH would mean the project's folder, so it does not count. */
function searchedFolders(env: Environment): string[] {
  const entries = (variableOf(env, "PATH") ?? "").split(delimiter).map((entry) => entry.replace(/^"(.*)"$/, "$1"));
  const folders = entries.filter((entry) => isAbsolute(entry));
  return folders.length > 0 || windows ? folders : ["/usr/bin", "/bin"];
}

/** The absolute path of the program that `command` names, or `undefined`. Only a path is looked for in `cwd`. */
export async function findCommand(
  command: string,
  cwd = ".",
  env: Environment = process.env,
): Promise<string | undefined> {
  const isPath = basename(command) !== command;
  const pathExt = variableOf(env, "PATHEXT");
  // Given a bare name, `which` would begin in the current folder on Windows.
  for (const file of isPath ? [resolve(cwd, command)] : searchedFolders(env).map((folder) => join(folder, command))) {
    const found = await which(file, { pathExt, nothrow: true });
    if (found) return found;
  }
  return undefined;
}

/** What to add to `env` so that a program, such as an npm shim that calls `node`, looks in no project's folder either. */
export function searchVariables(env: Environment, first: string[] = []): Record<string, string> {
  const PATH = [...first, ...searchedFolders(env)].join(delimiter);
  return windows ? { PATH, NoDefaultCurrentDirectoryInExePath: "1" } : { PATH };
}

async function interpreterOf(file: string): Promise<string | undefined> {
  // A program may be executable and not readable.
  const handle = await open(file).catch(() => undefined);
  if (!handle) return undefined;
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(256)).finally(() => handle.close());
  const [, program, argument] =
    /^#![ \t]*(\S+)(?:[ \t]+(?:-S +)?([\w.][\w.-]*)\s)?/.exec(buffer.toString("utf8", 0, bytesRead)) ?? [];
  return program?.endsWith("/env") ? argument : program;
}

export interface ResolvedCommand {
  /** An absolute path. */
  file: string;
  /** What comes before the caller's arguments. */
  args: string[];
  /** To be laid over the environment. */
  env: Record<string, string>;
}

/** Finds what to start. Throws what the system would report only as ENOENT, or as exit code 127. */
export async function resolveCommand(command: string, cwd: string, env: Environment): Promise<ResolvedCommand> {
  // Whatever keeps the folder from being read keeps a process from starting in it.
  if (!(await stat(cwd).catch(() => undefined))?.isDirectory()) {
    throw new ProcessStartError("folder", `Cannot start "${command}": the folder ${cwd} does not exist.`);
  }
  const file = await findCommand(command, cwd, env);
  if (!file) {
    const problem =
      basename(command) === command
        ? `was not found on PATH. Install it, or give its full path, which "${windows ? "where" : "which"} ${command}" prints in a terminal. ${PATH_ADVICE}`
        : "does not exist or is not executable. Check its path and its permissions.";
    throw new ProcessStartError("command", `The command "${command}" ${problem}`);
  }
  const named = await interpreterOf(file);
  if (!named) return { file, args: [], env: searchVariables(env) };

  // nvm and Homebrew keep `node` beside the agents that they install, so a full path is enough without their PATH.
  const interpreter = windows ? posix.basename(named) : named;
  for (const first of isInside(file, cwd) ? [[]] : [[], [dirname(file)]]) {
    const search = searchVariables(env, first);
    const found = await findCommand(interpreter, cwd, mergeEnvironments([env, search]));
    if (found) return windows ? { file: found, args: [file], env: search } : { file, args: [], env: search };
  }
  const message = `The command "${command}" needs "${interpreter}", which was not found. Install it, or add its folder to PATH. ${PATH_ADVICE}`;
  throw new ProcessStartError("interpreter", message);
}
