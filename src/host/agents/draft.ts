import type { AgentEntry } from "./entry.ts";
import { importedSecretName } from "./secrets.ts";

/** An agent that is about to be added: what goes into settings, and what goes into secret storage instead. */
export interface AgentDraft {
  id: string;
  entry: AgentEntry;
  secrets: Record<string, string>;
}

const KEY_OPTION = /^(--?[\w-]*(?:key|token|secret|password))(?:=(.+))?$/i;
const ONE_VARIABLE = /^\$\{[^}]+\}$/;

/** Picks an id that is free, and moves each `env` value, and each key among the arguments, out of the entry. */
export function draftAgent(wantedId: string, source: AgentEntry, takenIds: readonly string[]): AgentDraft {
  const id = freeId(wantedId, takenIds);
  const secrets: Record<string, string> = {};
  const hide = (label: string, value: string): string => {
    if (!value || ONE_VARIABLE.test(value)) return value;
    const name = importedSecretName(id, label.replace(/^-+/, "").replace(/[^\w-]/g, "_"));
    secrets[name] = value;
    return `\${secret:${name}}`;
  };

  const { args = [], env = {}, ...entry } = source;
  const safeArgs = args.map((arg, index) => {
    const [, option, value] = KEY_OPTION.exec(arg) ?? [];
    if (option && value) return `${option}=${hide(option, value)}`;
    const [, before, itsValue] = KEY_OPTION.exec(args[index - 1] ?? "") ?? [];
    return before && !itsValue && !arg.startsWith("-") ? hide(before, arg) : arg;
  });
  const safeEnv = Object.entries(env).map(([name, value]) => [name, hide(name, value)]);
  return {
    id,
    entry: {
      ...entry,
      ...(args.length > 0 && { args: safeArgs }),
      ...(safeEnv.length > 0 && { env: Object.fromEntries(safeEnv) }),
    },
    secrets,
  };
}

export function freeId(wanted: string, takenIds: readonly string[]): string {
  const base =
    wanted
      .toLowerCase()
      .match(/[\p{L}\p{N}]+/gu)
      ?.join("-") ?? "agent";
  let id = base;
  for (let count = 2; takenIds.includes(id); count++) id = `${base}-${count}`;
  return id;
}

/** The names of the secrets that an entry uses. */
export function secretsOf(entry: AgentEntry): string[] {
  const texts = [entry.command ?? "", ...(entry.args ?? []), ...Object.values(entry.env ?? {})];
  return [...new Set(texts.join("\n").match(/(?<=\$\{secret:)[^${}]+(?=\})/g))];
}

/**
 * Reads a command line as people paste it, with quotes and leading `NAME=value` words. It is no shell: a backslash
 * escapes only a space, so that Windows paths stay whole.
 */
export function parseCommandLine(line: string): Required<Pick<AgentEntry, "command" | "args" | "env">> | undefined {
  const words = (line.match(/(?:"[^"]*"|'[^']*'|\\ |\S)+/g) ?? []).map((word) =>
    word.replace(/"([^"]*)"|'([^']*)'|\\( )/g, "$1$2$3"),
  );
  const start = words.findIndex((word) => !/^\w+=/.test(word));
  const command = words[start];
  if (!command) return undefined;
  const env = Object.fromEntries(words.slice(0, start).map((word) => word.split(/=(.*)/s, 2)));
  return { command, args: words.slice(start + 1), env };
}

/** The program's name, or that of the script or package if the program only runs one. */
export function suggestName({ command, args }: { command: string; args: string[] }): string {
  const stem = (path: string): string => path.replace(/^.*[\\/]/, "").replace(/(?<=.)[.@].*/, "");
  const isRunner = /^(node|npx|bunx?|deno|uvx?|python3?)$/.test(stem(command));
  return stem((isRunner && args.find((arg) => !/^(-|run$)/.test(arg))) || command);
}
