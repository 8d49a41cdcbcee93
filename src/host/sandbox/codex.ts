// Codex's own sandbox cannot start inside ours, and in its mode without one it asks about nothing. So a hook of ours
// puts each of its calls to the person's rules.

import { resolve } from "node:path";
import { fileURLToPath } from "node:url";
import * as z from "zod/mini";
import type { AgentConnection } from "../../core/agent.ts";
import { isStrictEnough } from "../../core/controls/starting-mode.ts";
import { parseShell } from "../../core/permissions/shell.ts";
import { modeOf, type SelectControl } from "../../core/thread/controls.ts";
import { HOOK_COMMAND } from "../../platform/sandbox-job.ts";
import type { Call } from "../permissions/guard.ts";
import type { RuleBook } from "../permissions/rule-book.ts";
import type { Session } from "../sessions/session.ts";

export const MODES = { asking: "read-only", unconfined: "agent-full-access" };
const MODE_PUT_BACK = "In the sandbox, Codex's mode follows from your rules. To restrict it, add a deny or ask rule.";
/** Codex goes ahead with a call whose hook has timed out. */
const HOOK = { type: "command", command: HOOK_COMMAND, timeout: 365 * 24 * 60 * 60 };

/** The tools by which it calls an MCP server, or lists or reads that server's resources. */
const MCP_TOOLS = "mcp__.*|read_mcp_resource|list_mcp_resources|list_mcp_resource_templates";

/** For its settings. It runs the hook only once `neededMode` has had it trusted. */
export const CONFINED_CODEX = {
  hooks: { PreToolUse: [{ matcher: `^(Bash|apply_patch|view_image|${MCP_TOOLS})$`, hooks: [HOOK] }] },
  // No hook sees what it types into a running command, and it can type only into one that has a terminal.
  features: { unified_exec_tty: false },
};

const hookInput = z.object({ tool_name: z.string(), tool_input: z.unknown() });
const shellInput = z.object({ cmd: z.optional(z.string()), workdir: z.nullish(z.string()) });
const readInput = z.object({ path: z.optional(z.string()), uri: z.optional(z.string()) });
const withCommand = z.object({ command: z.string() });

export function isCodexMode({ options }: SelectControl): boolean {
  return options.some(({ value }) => value === MODES.unconfined);
}

/** Codex's control for its mode. Other agents stay in their mode that asks, and are answered for the person. */
function codexModes({ thread }: Session): SelectControl | undefined {
  const mode = modeOf(thread.controls);
  return mode && isCodexMode(mode) ? mode : undefined;
}

/** It too must ask if it will not run the hook when a rule needs it. */
async function neededMode(session: Session, rules: RuleBook, connection: AgentConnection): Promise<string> {
  const isRestricted = rules
    .applyingTo(session)
    .some(({ rule }) => rule.effect === "ask" || (rule.effect === "deny" && rule.kind !== "read"));
  const isHooked = async (): Promise<unknown> => connection.trustHook?.(session.cwd, HOOK).catch(() => false);
  return !rules.answersFor(session) || (isRestricted && !(await isHooked())) ? MODES.asking : MODES.unconfined;
}

/** The mode in which Codex will work, by its control's id. */
export async function startingModeOfCodex(
  session: Session,
  rules: RuleBook,
  connection: AgentConnection,
): Promise<Record<string, string>> {
  const [mode, wanted] = [codexModes(session), session.saved.get("startingMode")];
  if (!mode) return {};
  const needed = await neededMode(session, rules, connection);
  // Here full access asks no less than the mode that asks, so it is no reason to hold back a first prompt.
  if (needed === MODES.unconfined && wanted && isStrictEnough([{ ...mode, value: MODES.asking }], wanted))
    session.saved.set("startingMode", { ...wanted, isTold: true });
  return { [mode.id]: needed };
}

/** The rules may have changed. Resolves to whether Codex asks, as it must then do to run each command without its sandbox. */
export async function fitCodex(session: Session, rules: RuleBook): Promise<boolean> {
  const [mode, { live }] = [codexModes(session), session];
  if (!live || !mode) return false;
  const needed = await neededMode(session, rules, live.connection);
  if (mode.value !== needed) {
    await live.connection.setControl(live.sessionId, mode.id, needed);
    session.record({ type: "notice", severity: "info", title: MODE_PUT_BACK });
  }
  return needed === MODES.asking;
}

/** What Codex is about to do, from the input of its hook and, on the next line, its transcript's record of the call. */
export function callsOf(lines: string, home: string): Call[] {
  const [given = "", recorded] = lines.split("\n").filter(Boolean);
  const { tool_name: title, tool_input: input } = hookInput.parse(JSON.parse(given));
  if (title !== "Bash" && title !== "apply_patch") {
    const { path, uri } = title.startsWith("mcp__") ? {} : readInput.parse(input);
    const file = uri?.startsWith("file:") ? fileURLToPath(uri) : path && resolve(home, path);
    const reading: Call[] = file ? [{ title: `Read ${file}`, kind: "read", locations: [{ path: file }] }] : [];
    return title === "view_image" ? reading : [{ title, kind: "other", input }, ...reading];
  }
  const { command } = withCommand.parse(input);
  const { cmd = "", workdir } = shellInput.parse(JSON.parse(recorded ? JSON.parse(recorded).payload.arguments : "{}"));
  const cwd = resolve(home, workdir ?? "");
  if (title === "Bash") return [{ title: command, kind: "execute", command, cwd }];
  // It also takes a command of the form `cd FOLDER && apply_patch <<EOF` for a patch.
  const [program, folder = ""] = parseShell(cmd).commands[0]?.words ?? [];
  const base = program === "cd" ? resolve(cwd, folder) : cwd;
  const changing = (kind: "edit" | "delete", verb: string, header: RegExp): Call[] => {
    const paths = [...command.matchAll(header)].map(([, path = ""]) => path.trim());
    const locations = paths.map((path) => ({ path: resolve(base, path) }));
    return paths.length > 0 ? [{ title: `${verb} ${paths.join(", ")}`, kind, locations, input: command }] : [];
  };
  return [
    ...changing("edit", "Edit", /^\s*\*\*\* (?:Add File|Update File|Move to): ([^\n]+)/gm),
    ...changing("delete", "Delete", /^\s*\*\*\* Delete File: ([^\n]+)/gm),
  ];
}
