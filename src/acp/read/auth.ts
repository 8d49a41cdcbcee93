import type { AuthMethod } from "../../core/agent.ts";
import { type Fields, fields, isFields, list, text, texts } from "../json.ts";
import type { Quirks } from "../quirks.ts";

const PROVIDER_KEYS = new Map([
  ["anthropic", "ANTHROPIC_API_KEY"],
  ["google", "GEMINI_API_KEY"],
  ["openai", "OPENAI_API_KEY"],
]);

export function readAuthMethods(methods: unknown, quirks: Quirks): AuthMethod[] {
  const known = list(methods, readMethod);
  return quirks.authMethods?.(known) ?? known;
}

function readMethod(method: Fields): AuthMethod | undefined {
  const id = text(method.id ?? method.methodId);
  if (id === undefined) return undefined;
  const named = { id, name: text(method.name) ?? id, description: text(method.description) };
  const meta = fields(method._meta);

  // Terminal sign-in has three spellings: the protocol's, and two from before it had one.
  const terminal = [method, meta].find(({ type }) => type === "terminal") ?? meta["terminal-auth"];
  if (isFields(terminal)) {
    const command = text(terminal.command);
    return { ...named, type: "terminal", command, args: texts(terminal.args), env: readEnv(terminal.env) };
  }

  const variables = [
    ...list(method.vars, (variable) => (variable.optional ? undefined : text(variable.name))),
    ...texts([method.varName, PROVIDER_KEYS.get(text(fields(meta["api-key"]).provider) ?? "")]),
  ];
  if (variables.length > 0) return { ...named, type: "key", variables };
  // A type that we do not know may need something that we cannot do.
  return (method.type ?? "agent") === "agent" ? { ...named, type: "agent" } : undefined;
}

/** Version 1 has a map, and version 2 a list of names and values. */
export function readEnv(env: unknown): Record<string, string> {
  const pairs = isFields(env) ? Object.entries(env) : list(env, ({ name, value }) => [name, value]);
  return Object.fromEntries(pairs.filter((pair) => pair.every((part) => typeof part === "string")));
}

/** The label of the account in use, from `auth/status_update`. */
export function readAccount(status: Fields): string {
  const accounts = list(status.accounts, (account) => account);
  return text((accounts.find(({ active }) => active) ?? accounts[0])?.label) ?? "";
}
