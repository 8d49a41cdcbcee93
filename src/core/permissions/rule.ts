import * as z from "zod/mini";
import { parseShell } from "./shell.ts";

const KINDS = [
  "read",
  "edit",
  "delete",
  "move",
  "search",
  "execute",
  "think",
  "fetch",
  "switch_mode",
  "other",
] as const;
const words = z.optional(z.string().check(z.minLength(1), z.maxLength(4096)));

const ruleSchema = z.strictObject({
  effect: z.enum(["allow", "ask", "deny"]),
  agent: words,
  kind: z.optional(z.enum(KINDS)),
  path: words,
  command: words,
  /** Narrows `command`: to that whole line or that one command, or to its words followed only by names. */
  match: z.optional(z.enum(["exact", "names"])),
});

/** Settings and stored sessions hold rules in this shape. Each field that is given must match. */
export type Rule = z.infer<typeof ruleSchema>;

export type RuleScope = "session" | "workspace" | "everywhere";

/** What is wrong with a rule from settings, if anything. */
export function findMistake(value: unknown): string | undefined {
  const { data: rule, error } = ruleSchema.safeParse(value);
  if (!rule) {
    const [issue] = error.issues;
    if (issue?.code === "unrecognized_keys") return `it has no field "${issue.keys[0]}"`;
    const field = String(issue?.path[0] ?? "");
    if (issue?.code === "invalid_value") return `"${field}" must be one of ${issue.values.join(", ")}`;
    return field ? `"${field}" must be text of 1 to 4,096 characters` : "it must be an object";
  }
  if (rule.match && (rule.effect !== "allow" || rule.command === undefined))
    return '"match" is only for an allow rule with "command"';
  if (rule.command === undefined) return undefined;
  if (rule.path !== undefined) return 'it can have "command" or "path", but not both';
  if (rule.kind !== undefined && rule.kind !== "execute") return 'with "command", "kind" can only be "execute"';
  if (rule.match === "exact") return undefined;
  return prefixWords(rule.command) ? undefined : '"command" must be the plain first words of one command, without *';
}

export function prefixWords(command: string): string[] | undefined {
  const { commands, redirections, understood } = parseShell(command);
  const [only] = commands;
  if (!understood || !only || commands.length > 1 || redirections.length > 0 || only.variables !== "none")
    return undefined;
  return only.words.every((word) => word !== undefined) ? only.words : undefined;
}

/** The words of an exact rule's line, if they are all there is to it. */
export function exactWords(line: string): string[] | undefined {
  return parseShell(line).commands[0]?.isFed ? undefined : prefixWords(line);
}

const EFFECTS = { allow: "Allow", ask: "Ask before", deny: "Deny" };
const SCOPES = { session: "in this session", workspace: "in this workspace", everywhere: "everywhere" };
const DOINGS: Record<NonNullable<Rule["kind"]>, string> = {
  read: "reading",
  edit: "editing",
  delete: "deleting",
  move: "moving",
  search: "searching",
  execute: "any command",
  think: "thinking",
  fetch: "fetching",
  switch_mode: "switching mode",
  other: "other tools",
};

/** What a rule is about, such as "editing `src/**`". */
export function describeSubject({ kind, path, command, match }: Rule): string {
  if (command !== undefined) return `${match === "exact" ? "exactly " : ""}\`${command}\``;
  if (path !== undefined) return `${kind ? DOINGS[kind] : "any use of"} \`${path}\``;
  return kind ? DOINGS[kind] : "everything";
}

export function describeRule(rule: Rule, scope: RuleScope): string {
  const agent = rule.agent ? ` for ${rule.agent}` : "";
  const limit = rule.match === "names" ? ", without options" : "";
  return `${EFFECTS[rule.effect]} ${describeSubject(rule)}${agent} ${SCOPES[scope]}${limit}`;
}
