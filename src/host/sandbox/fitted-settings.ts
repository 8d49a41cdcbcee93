// Lines of shell that fit an agent's copy of its settings to the sandbox. Its own sandbox is turned off, since that cannot
// start inside ours. And as the person's rules see only what it asks, it asks about each command and edit that it would
// have allowed by itself. What it denies stays denied.

import { join } from "node:path";
import { isObject } from "../../core/json.ts";
import { shellWord } from "../../platform/sandbox-job.ts";
import { readJsoncFile } from "../agents/jsonc-file.ts";

export interface Copy {
  /** The person's folder for the agent, and the sandbox's. */
  theirs: string;
  ours: string;
  cwd: string;
  env: Readonly<Record<string, string | undefined>>;
}

/** Of its rules, one that denies wins over one that asks, and that over one that allows. */
export async function fitQwen({ theirs, ours }: Copy): Promise<string[]> {
  const settings = await settingsIn(theirs);
  const { ask = [], ...others } = objectOr(settings.permissions);
  const permissions = { ...others, ask: [ask, "Bash", "Edit"].flat() };
  const tools = { ...objectOr(settings.tools), executionSandbox: undefined };
  return ["export QWEN_SANDBOX=false", writeSettings(ours, { ...settings, permissions, tools })];
}

/** What the policies that Gemini CLI makes of these lists in `tools` weigh, on the scale of the person's own. */
const GEMINI_LISTS = { allowed: 300, core: 250 };
const ALLOW_TO_ASK = String.raw`s/^([[:space:]]*decision[[:space:]]*=[[:space:]]*.)allow/\1ask_user/`;

/** Its weightiest policy wins, so each that allows gives way to one that asks, with no denial between the two. */
export async function fitGemini({ theirs, ours, cwd, env }: Copy): Promise<string[]> {
  const settings = await settingsIn(theirs);
  const workspace = env.GEMINI_CLI_TRUST_WORKSPACE === "true" ? await settingsIn(join(cwd, ".gemini")) : {};
  const tools = { ...objectOr(settings.tools), ...objectOr(workspace.tools) };
  const policies = Object.entries(GEMINI_LISTS).flatMap(([list, weight]) =>
    [tools[list] ?? []].flat().map((entry) => askingPolicy(String(entry), weight + 1)),
  );
  const [from, to] = [shellWord(join(theirs, "policies")), shellWord(join(ours, "policies"))];
  return [
    "export GEMINI_SANDBOX=false",
    writeSettings(ours, { ...settings, security: { ...objectOr(settings.security), toolSandboxing: false } }),
    `rm -rf ${to} && mkdir ${to}`,
    `for file in ${from}/*.toml; do [ -f "$file" ] && sed -E '${ALLOW_TO_ASK}' "$file" >${to}/"\${file##*/}"; done`,
    ...(policies.length > 0 ? [write(join(ours, "policies", "acp-host.toml"), policies.join("\n"))] : []),
  ];
}

/** An entry names a tool, or a command's first words as in `run_shell_command(git)`. */
function askingPolicy(entry: string, priority: number): string {
  const [, tool = entry, words] = /^([\w-]+)\((.*)\)$/.exec(entry) ?? [];
  const toolName = tool === "ShellTool" ? "run_shell_command" : tool;
  const rule = { toolName, ...(toolName === "run_shell_command" && words && { commandPrefix: words }), priority };
  const fields = Object.entries(rule).map(([key, value]) => `${key} = ${JSON.stringify(value)}`);
  return ["[[rule]]", 'decision = "ask_user"', ...fields].join("\n");
}

async function settingsIn(folder: string): Promise<Record<string, unknown>> {
  return objectOr(await readJsoncFile(join(folder, "settings.json")));
}

function objectOr(value: unknown): Record<string, unknown> {
  return isObject(value) ? value : {};
}

function writeSettings(folder: string, settings: object): string {
  return write(join(folder, "settings.json"), JSON.stringify(settings));
}

function write(file: string, text: string): string {
  return `printf '%s\\n' ${shellWord(text)} >${shellWord(file)}`;
}
