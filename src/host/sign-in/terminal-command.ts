import { parse } from "node:path";
import type { AuthMethod } from "../../core/agent.ts";
import { findCommand, mergeEnvironments, resolveCommand } from "../../platform/process-command.ts";
import type { Program } from "../agents/catalog.ts";

/** What to run in a terminal for a sign-in method, with the command as an absolute path. */
export async function terminalCommand(
  method: Extract<AuthMethod, { type: "terminal" }>,
  agent: Program,
  cwd: string,
): Promise<Program> {
  const env = { ...agent.env, ...method.env };
  const whole = mergeEnvironments([process.env, env]);

  const ownArgs = method.command ? [] : agent.args.filter((arg) => !method.omitArgs?.includes(arg));
  // An agent names itself as if it were on PATH, but an installed one is not, and one on PATH may be another version.
  const namesItself = !method.command || method.command === parse(agent.command).name;
  const wanted = namesItself ? agent.command : (method.command ?? "");
  if (!(await findCommand(wanted, cwd, whole)))
    throw new Error(`Signing in this way needs "${wanted}", which was not found. Install it, or add it to PATH.`);
  const program = await resolveCommand(wanted, cwd, whole);
  return {
    command: program.file,
    args: [...program.args, ...ownArgs, ...method.args],
    env: { ...env, ...program.env },
  };
}

/**
 * A terminal's shell that runs `program` and ends with its exit code. The editor closes a terminal when its program
 * ends and gives no way to read it, so after a failure this waits until the person has read the reason.
 */
export function keptOpenOnFailure({ command, args }: Program): { shellPath: string; shellArgs: string[] | string } {
  if (process.platform === "win32") {
    const line = [command, ...args].map((word) => `"${word.replace(/(\\*)("|$)/g, "$1$1$2$2")}"`).join(" ");
    return {
      shellPath: process.env.ComSpec ?? "cmd.exe",
      shellArgs: `/d /s /c "${line} & if errorlevel 1 (pause & exit 1)"`,
    };
  }
  const wait = 'printf "\\nSigning in failed. Press Enter to close this terminal."; read -r line';
  return {
    shellPath: "/bin/sh",
    shellArgs: ["-c", `"$@" || { code=$?; ${wait}; exit $code; }`, "sh", command, ...args],
  };
}
