import { commandLine } from "../../core/command-line.ts";
import { fields, text } from "../json.ts";

export interface ShellCommand {
  command?: string | undefined;
  cwd?: string | undefined;
}

/** Finds the command in a tool's raw input. The protocol gives that no shape, so these are the names in common use. */
export function readCommand(rawInput: unknown): ShellCommand {
  const input = fields(rawInput);
  const program = input.command ?? input.cmd;
  const start = Array.isArray(program) ? quoteAll(program) : text(program);
  if (!start) return {};
  const command = Array.isArray(input.args) && input.args.length > 0 ? `${start} ${quoteAll(input.args)}` : start;
  return { command, cwd: text(input.cwd ?? input.workdir ?? input.directory ?? input.dir_path) || undefined };
}

function quoteAll(words: unknown[]): string {
  return commandLine(words.map((word) => text(word) ?? JSON.stringify(word)));
}
