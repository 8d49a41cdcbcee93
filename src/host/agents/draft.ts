import { type Hide, hideInArguments, hideInValues } from "../../core/agents/find-secrets.ts";
import type { AgentEntry } from "./entry.ts";
import { importedSecretName } from "./secrets.ts";

/** An agent that is about to be added: what goes into settings, and what goes into secret storage instead. */
export interface AgentDraft {
  id: string;
  entry: AgentEntry;
  secrets: Record<string, string>;
}

/** Gives a function that puts a secret into `secrets`, under a name of `owner`'s, and gives the variable that stands for it. */
export function hiderInto(secrets: Record<string, string>, owner: string): Hide {
  return (label, secret) => {
    const wanted = importedSecretName(owner, label.replace(/^-+/, "").replace(/[^\w-]/g, "_"));
    let name = wanted;
    for (let count = 2; (secrets[name] ?? secret) !== secret; count++) name = `${wanted}-${count}`;
    secrets[name] = secret;
    return `\${secret:${name}}`;
  };
}

/** Picks an id that is free, and moves each secret in `env` and among the arguments out of the entry. */
export function draftAgent(wantedId: string, source: AgentEntry, takenIds: readonly string[]): AgentDraft {
  const id = freeId(wantedId, takenIds);
  const secrets: Record<string, string> = {};
  const hide = hiderInto(secrets, id);
  const { args = [], env = {}, ...entry } = source;
  return {
    id,
    entry: {
      ...entry,
      ...(args.length > 0 && { args: hideInArguments(args, hide) }),
      ...(Object.keys(env).length > 0 && { env: hideInValues(env, hide) }),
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

/** Without the variables that use a secret, so that the next start does not ask for it. An argument cannot just go. */
export function withoutSecret(entry: AgentEntry, secret: string): AgentEntry {
  const { env = {}, ...rest } = entry;
  const kept = Object.entries(env).filter(([, value]) => !value.includes(`\${secret:${secret}}`));
  return kept.length > 0 ? { ...rest, env: Object.fromEntries(kept) } : rest;
}
