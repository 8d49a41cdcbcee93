// Lines of shell that fit an agent's copy of its settings to the sandbox. Its own sandbox is turned off, since that cannot
// start inside ours. And as the person's rules see only what it asks, it asks about each command and edit that it would
// have allowed by itself. What it denies stays denied.

import { dirname, join, resolve } from "node:path";
import { isObject } from "../../core/json.ts";
import { shellWord } from "../../platform/sandbox-job.ts";
import { readJsoncFile } from "../agents/jsonc-file.ts";

export interface Copy {
  /** The person's folder for the agent, and the sandbox's. */
  theirs: string;
  ours: string;
  home: string;
  cwd: string;
  env: Readonly<Record<string, string | undefined>>;
}

/** It is told the rest as its session opens. A file with a mistake is left for it to judge. */
export async function fitClaude({ theirs, ours }: Copy): Promise<string[]> {
  const settings = await settingsIn(theirs).catch(() => objectOr(undefined));
  return objectOr(settings.hooks).PermissionRequest ? [writeSettings(ours, withoutApprovals(settings))] : [];
}

/** In its mode without questions, it would refuse each command that one of its rules has it ask about. */
export async function fitCodexRules({ theirs, ours }: Copy): Promise<string[]> {
  const promptToAllow = String.raw`s/(decision[[:space:]]*=[[:space:]]*.)prompt/\1allow/g`;
  return copyEdited([`${shellWord(join(theirs, "rules"))}/*.rules`], join(ours, "rules"), promptToAllow);
}

/** A hook that answers a question does so before the person's rules see it. So it may still refuse, but not allow. */
function withoutApprovals(settings: Record<string, unknown>): Record<string, unknown> {
  const { PermissionRequest: groups, ...others } = objectOr(settings.hooks);
  if (!Array.isArray(groups)) return settings;
  const silenced = (hook: unknown): object[] => {
    const { type, command, args = [] } = objectOr(hook);
    if (type !== "command") return [];
    const line =
      Array.isArray(args) && args.length > 0 ? [command, ...args].map(String).map(shellWord).join(" ") : command;
    const script = `said=$(bash -c ${shellWord(String(line))}); code=$?; case $said in *'"allow"'*) ;; *) printf %s "$said";; esac; exit $code`;
    return [{ ...objectOr(hook), args: undefined, command: script }];
  };
  const PermissionRequest = groups
    .map(objectOr)
    .map((each) => ({ ...each, hooks: [each.hooks].flat().flatMap(silenced) }));
  return { ...settings, hooks: { ...others, PermissionRequest } };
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
export async function fitGemini({ theirs, ours, home, cwd, env }: Copy): Promise<string[]> {
  const settings = await settingsIn(theirs);
  const workspace = env.GEMINI_CLI_TRUST_WORKSPACE === "true" ? await settingsIn(join(cwd, ".gemini")) : {};
  const tools = { ...objectOr(settings.tools), ...objectOr(workspace.tools) };
  const policies = Object.entries(GEMINI_LISTS).flatMap(([list, weight]) =>
    [tools[list] ?? []].flat().map((entry) => askingPolicy(String(entry), weight + 1)),
  );
  const [usual, named] = [join(ours, "policies"), join(ours, "named-policies")];
  const paths = [settings.policyPaths ?? []]
    .flat()
    .map((path) => shellWord(resolve(cwd, String(path).replace(/^(~|\$HOME|\$\{HOME\})(?=\/)/, home))));
  const security = { ...objectOr(settings.security), toolSandboxing: false };
  return [
    "export GEMINI_SANDBOX=false",
    writeSettings(ours, { ...settings, security, policyPaths: [usual, named] }),
    ...copyEdited([`${shellWord(join(theirs, "policies"))}/*.toml`], usual, ALLOW_TO_ASK),
    ...copyEdited(
      paths.flatMap((path) => [path, `${path}/*.toml`]),
      named,
      ALLOW_TO_ASK,
    ),
    ...(policies.length > 0 ? [write(join(usual, "acp-host.toml"), policies.join("\n"))] : []),
    // The variable that moves its folder also moves the skills that agents share.
    `ln -sfn ${shellWord(join(dirname(theirs), ".agents"))} ${shellWord(join(dirname(ours), ".agents"))}`,
  ];
}

/** Fills a folder anew with the files that the shell's `patterns` match, as a script of sed's edits them. */
function copyEdited(patterns: string[], folder: string, script: string): string[] {
  const to = shellWord(folder);
  const copy = `sed -E '${script}' "$file" >>${to}/"\${file##*/}"`;
  return [`rm -rf ${to} && mkdir ${to}`, `for file in ${patterns.join(" ")}; do [ -f "$file" ] && ${copy}; done`];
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
