import { hideInValue, isSecretName } from "../../core/agents/find-secrets.ts";
import type { AgentEntry } from "./entry.ts";
import { WELL_KNOWN, wellKnownOf } from "./well-known.ts";

/** The variables by which an entry's agent gets a key: those of the entry, and those of the editor's environment. */
export function keyVariables(entry: AgentEntry): { own: string[]; inherited: string[] } {
  const { env = {} } = entry;
  const holdsKey = ([name, value = ""]: [string, string | undefined]): boolean =>
    isSecretName(name) && (value.includes("${") || hideInValue(name, value, () => "") !== value);
  const prefixes = wellKnownOf(entry)?.keyPrefixes ?? WELL_KNOWN.flatMap(({ keyPrefixes }) => keyPrefixes);
  const isOfProvider = (name: string): boolean => !(name in env) && prefixes.some((start) => name.startsWith(start));
  const namesIn = (variables: Record<string, string | undefined>): string[] =>
    Object.entries(variables)
      .filter(holdsKey)
      .map(([name]) => name);
  return { own: namesIn(env), inherited: namesIn(process.env).filter(isOfProvider) };
}

/** An entry whose agent gets none of `variables`. One that the editor's environment has is set to nothing. */
export function withoutKeys(entry: AgentEntry, variables: readonly string[]): AgentEntry {
  const kept = Object.entries(entry.env ?? {}).filter(([name]) => !variables.includes(name));
  const blanked = variables.filter((name) => process.env[name]).map((name) => [name, ""]);
  return { ...entry, env: Object.fromEntries([...kept, ...blanked]) };
}
