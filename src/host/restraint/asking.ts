import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import type { AgentLaunch } from "../agents/catalog.ts";
import { CONFINED_CODEX } from "../sandbox/codex.ts";
import type { Confine } from "../sessions/services.ts";
import { withJsonVariable } from "./json-variable.ts";
import { askingVariables } from "./opencode.ts";
import { CODEX_RULES } from "./own-settings.ts";
import { describeFiles, homeIn, linesIn } from "./workspace-files.ts";

interface Start {
  launch: AgentLaunch;
  cwd: string;
  onlyReads?: boolean;
  confine?: Confine | undefined;
  timeoutMs: number;
  signal: AbortSignal;
}

/** What is added to a launch. `remove` deletes a file that the process needs for as long as it runs. */
interface Additions {
  args?: string[];
  env?: Record<string, string>;
  remove?(): Promise<void>;
}

const GEMINI_REVIEWER = `[[rule]]
toolName = ["run_shell_command", "write_file", "replace"]
decision = "deny"
priority = 999
`;

/** By the agent's id in the registry. Claude is told as its session opens. */
const ADDITIONS: Record<string, (start: Start) => Promise<Additions>> = {
  async "codex-acp"({ launch, cwd, onlyReads, confine }) {
    const env = { ...process.env, ...launch.env };
    if (!onlyReads) return confine ? { env: await withJsonVariable(env, "CODEX_CONFIG", CONFINED_CODEX) } : {};
    // It runs a command that one of its rules allows outside its sandbox, in any mode, and cannot be told to skip them.
    const own = await linesIn(join(env.CODEX_HOME ?? join(homeIn(env), ".codex"), "rules"), CODEX_RULES.show);
    if (own.length === 0 && !(await describeFiles([CODEX_RULES], cwd, homeIn(env)))) return {};
    return { env: await withJsonVariable(env, "CODEX_CONFIG", { features: { shell_tool: false } }) };
  },

  // The person's allow rules outweigh its plan mode, and only an administrator's policy outweighs those.
  async gemini({ onlyReads }) {
    if (!onlyReads) return {};
    const folder = await mkdtemp(join(tmpdir(), "acp-host-policy-"));
    const file = join(folder, "reviewer.toml");
    await writeFile(file, GEMINI_REVIEWER);
    return { args: ["--admin-policy", file], remove: () => rm(folder, { recursive: true, force: true }) };
  },

  // With OPENCODE_PERMISSION in its entry, the person has said themselves what it asks about in this editor.
  async opencode({ launch, onlyReads, ...start }) {
    const alwaysAsks = onlyReads || start.confine !== undefined;
    if (launch.env.OPENCODE_PERMISSION && !alwaysAsks) return {};
    return { env: await askingVariables(launch, { ...start, alwaysAsks }) };
  },

  // If its settings have it begin in `yolo`, it starts the workspace's MCP servers before a mode can be chosen.
  "qwen-code": async ({ launch }) =>
    launch.args.some((arg) => /^(-y|--yolo|--approval-mode)\b/.test(arg)) ? {} : { args: ["--approval-mode=default"] },
};

/** The launch with which an agent that we know asks before it acts, where choosing a mode is not enough for that. */
export async function madeToAsk(start: Start): Promise<{ launch: AgentLaunch; remove(): Promise<void> }> {
  const { launch } = start;
  const { args = [], env, remove = async () => {} } = (await ADDITIONS[launch.known ?? ""]?.(start)) ?? {};
  return { launch: { ...launch, args: [...launch.args, ...args], env: { ...launch.env, ...env } }, remove };
}
