// Codex's own sandbox cannot start inside ours, and in its mode without one it asks about nothing. So a hook of ours
// puts each of its calls to the person's rules.

import { resolve } from "node:path";
import * as z from "zod/mini";
import { parseShell } from "../../core/permissions/shell.ts";
import { modeOf } from "../../core/thread/controls.ts";
import { HOOK_VARIABLE } from "../../platform/sandbox-job.ts";
import type { Call } from "../permissions/guard.ts";
import type { RuleBook } from "../permissions/rule-book.ts";
import type { Session } from "../sessions/session.ts";

const MODES = { asking: "read-only", unconfined: "agent-full-access" };
/** Codex goes ahead with a call whose hook has timed out, or has failed with any other code. */
const HOOK = { type: "command", command: `bash "$${HOOK_VARIABLE}" || exit 2`, timeout: 365 * 24 * 60 * 60 };

/** For its settings. It runs the hook only once `fitCodex` has had it trusted. */
export const CODEX_HOOKS = { PreToolUse: [{ matcher: "^(Bash|apply_patch|mcp__.*)$", hooks: [HOOK] }] };

const hookInput = z.object({ tool_name: z.string(), tool_input: z.unknown() });
const shellInput = z.object({ cmd: z.optional(z.string()), workdir: z.nullish(z.string()) });
const withCommand = z.object({ command: z.string() });

/**
 * Other agents stay in their mode that asks, and are answered for the person. So does a Codex that will not run the
 * hook when a rule needs it. Resolves to whether it does, since it must then ask to run each command without its sandbox.
 */
export async function fitCodex(session: Session, rules: RuleBook): Promise<boolean> {
  const [mode, { live }] = [modeOf(session.thread.controls), session];
  if (!live || !mode?.options.some(({ value }) => value === MODES.unconfined)) return false;
  const isRestricted = rules
    .applyingTo(session)
    .some(({ rule }) => rule.effect === "ask" || (rule.effect === "deny" && rule.kind !== "read"));
  const isHooked = async (): Promise<unknown> => live.connection.trustHook?.(session.cwd, HOOK).catch(() => false);
  const asks = !rules.answersFor(session) || (isRestricted && !(await isHooked()));
  const wanted = asks ? MODES.asking : MODES.unconfined;
  if (mode.value !== wanted) await live.connection.setControl(live.sessionId, mode.id, wanted);
  return asks;
}

/** What Codex is about to do, from the input of its hook and, on the next line, its transcript's record of the call. */
export function callsOf(lines: string, home: string): Call[] {
  const [given = "", recorded] = lines.split("\n").filter(Boolean);
  const { tool_name: title, tool_input: input } = hookInput.parse(JSON.parse(given));
  if (title.startsWith("mcp__")) return [{ title, kind: "other", input }];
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
