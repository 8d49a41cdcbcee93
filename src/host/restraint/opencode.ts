import { text } from "node:stream/consumers";
import * as z from "zod/mini";
import { log } from "../../base/log.ts";
import { abortable } from "../../core/abort.ts";
import { escapeRegExp } from "../../core/escaping.ts";
import { startProcess } from "../../platform/process.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import type { Confine } from "../sessions/services.ts";
import { withJsonVariable } from "./json-variable.ts";

const rulesSchema = z.array(z.object({ permission: z.string(), pattern: z.string(), action: z.string() }));
type Rules = z.infer<typeof rulesSchema>;
type Actions = Record<string, string>;

interface ListedAgent {
  name: string;
  /** `primary`, `subagent`, or `all` for one that can be either. */
  mode: string;
  rules: Rules;
}

const ACTING = ["edit", "bash"];

interface Listing {
  cwd: string;
  confine?: Confine | undefined;
  timeoutMs: number;
  signal: AbortSignal;
}

/**
 * The variables with which OpenCode asks before an edit or a command. By default it asks about neither.
 *
 * Of its rules the last that matches wins, so a plain "ask" at their end would undo the person's denials and its own
 * plan mode. So it is asked for the rules of each of its agents, which are then repeated, stricter, at the end.
 *
 * It passes on no question of a subagent's, and waits for the answer for ever. So a subagent is denied what it would ask
 * about, and an agent that must be able to ask is not used as one.
 */
export async function askingVariables(
  program: AgentLaunch,
  { alwaysAsks, ...listing }: Listing & { alwaysAsks: boolean },
): Promise<Record<string, string>> {
  const agents = readAgents(await listAgents(program, listing));
  if (agents.length === 0) {
    log.warn("OpenCode did not list its rules, so it asks about every edit and command.");
    return { OPENCODE_PERMISSION: JSON.stringify({ edit: "ask", bash: "ask" }) };
  }
  const notDelegated = agents.flatMap(({ name, mode }) =>
    mode === "all" ? { permission: "task", pattern: name, action: "deny" } : [],
  );
  const agent = agents.map(({ name, mode, rules }) => {
    const tools = mode === "subagent" ? toolsIn(rules) : [...ACTING, ...(notDelegated.length > 0 ? ["task"] : [])];
    const permission = tools.map((tool) => {
      const actions = stricter([...rules, ...notDelegated], tool, alwaysAsks);
      // A key that the settings have already would keep its place, so these are spelled with another wildcard.
      const key = tool.includes("*") ? `${tool}*` : `${tool.slice(0, -1)}?`;
      return [key, mode === "subagent" ? withoutQuestions(actions) : actions];
    });
    return [name, { permission: Object.fromEntries(permission) }];
  });
  const env = { ...process.env, ...program.env };
  return withJsonVariable(env, "OPENCODE_CONFIG_CONTENT", { agent: Object.fromEntries(agent) });
}

/** Those with a wildcard come first, so that each tool's own rules have the last word. */
function toolsIn(rules: Rules): string[] {
  const tools = [...new Set([...rules.map(({ permission }) => permission), ...ACTING])];
  const patterns = tools.filter((tool) => tool.includes("*")).sort((a, b) => a.length - b.length);
  return [...patterns, ...tools.filter((tool) => !patterns.includes(tool))];
}

function withoutQuestions(actions: Actions): Actions {
  return Object.fromEntries(Object.entries(actions).map(([key, action]) => [key, action === "ask" ? "deny" : action]));
}

/** A tool's rules, by pattern. If it acts, one that allows everything asks instead; with `alwaysAsks`, each that allows. */
function stricter(rules: Rules, tool: string, alwaysAsks: boolean): Actions {
  const actions = new Map<string, string>();
  for (const { permission, pattern, action } of rules) {
    const names = escapeRegExp(permission).replaceAll("\\*", ".*").replaceAll("\\?", ".");
    if (!new RegExp(`^${names}$`).test(tool)) continue;
    actions.delete(pattern);
    const mustAsk = ACTING.includes(tool) && (alwaysAsks || /^[*?/ ]*$/.test(pattern));
    actions.set(pattern, action === "allow" && mustAsk ? "ask" : action);
  }
  return Object.fromEntries(actions);
}

async function listAgents(launch: AgentLaunch, { cwd, confine, timeoutMs, signal }: Listing): Promise<string> {
  const { command, args, env } = launch;
  const program = args.includes("acp") ? args.slice(0, args.lastIndexOf("acp")) : undefined;
  if (!program) return "";
  const options = { command, args: [...program, "agent", "list"], env, cwd };
  const child = await startProcess((await confine?.(options, launch)) ?? options);
  child.stdin.end();
  child.stderr.resume();
  const timer = setTimeout(() => void child.stop(0), timeoutMs);
  try {
    const [list, { code }] = await abortable(Promise.all([text(child.stdout), child.exited]), signal);
    return code === 0 ? list : "";
  } finally {
    clearTimeout(timer);
    await child.stop(0);
  }
}

/** The list has a line `NAME (MODE)` for each agent, and then its rules as JSON. Empty unless all of it is understood. */
function readAgents(list: string): ListedAgent[] {
  const [, ...parts] = list.split(/^(\S.*) \((primary|subagent|all)\)\r?$/m);
  try {
    return parts.flatMap((name, at) =>
      at % 3 ? [] : { name, mode: parts[at + 1] ?? "", rules: rulesSchema.parse(JSON.parse(parts[at + 2] ?? "")) },
    );
  } catch {
    return [];
  }
}
