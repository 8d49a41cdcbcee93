import { open, stat } from "node:fs/promises";
import { basename, resolve } from "node:path";
import which from "which";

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

/** The absolute path of the program that `command` names, or `undefined`. */
export async function findCommand(
  command: string,
  cwd = ".",
  env: Environment = process.env,
): Promise<string | undefined> {
  const isPath = basename(command) !== command;
  const path = Object.entries(env).find(([name]) => name.toUpperCase() === "PATH")?.[1] ?? "/usr/bin:/bin";
  const found = await which(isPath ? resolve(cwd, command) : command, { path, nothrow: true });
  return found ? resolve(found) : undefined;
}

async function interpreterOf(file: string): Promise<string | undefined> {
  const handle = await open(file).catch(() => undefined);
  if (!handle) return undefined;
  const { buffer, bytesRead } = await handle.read(Buffer.alloc(256)).finally(() => handle.close());
  const [, program, argument] =
    /^#![ \t]*(\S+)(?:[ \t]+(?:-S +)?([\w.][\w.-]*)\s)?/.exec(buffer.toString("utf8", 0, bytesRead)) ?? [];
  return program?.endsWith("/env") ? argument : program;
}

/** Throws what the system would report only as ENOENT, or as exit code 127. */
export async function checkCommand(command: string, cwd: string, env: Environment): Promise<void> {
  if (!(await stat(cwd).catch(() => undefined))?.isDirectory()) {
    throw new ProcessStartError("folder", `Cannot start "${command}": the folder ${cwd} does not exist.`);
  }
  const file = await findCommand(command, cwd, env);
  if (!file) {
    const problem =
      basename(command) === command
        ? "was not found on PATH. Install it, or give its full path"
        : "does not exist or is not executable. Check its path and its permissions";
    throw new ProcessStartError("command", `The command "${command}" ${problem}.`);
  }
  const interpreter = process.platform === "win32" ? undefined : await interpreterOf(file);
  if (interpreter && !(await findCommand(interpreter, cwd, env))) {
    const message = `The command "${command}" needs "${interpreter}", which was not found. Install it, or add its folder to PATH.`;
    throw new ProcessStartError("interpreter", message);
  }
}
