// The person's rules see only what an agent asks. In the sandbox a question costs them nothing, so the agent's copy of
// its settings allows no command or edit by itself, and still denies all that it did. Each function gives lines of
// shell that change that copy.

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
export async function qwenAsking({ theirs, ours }: Copy): Promise<string[]> {
  const settings = objectOr(await readJsoncFile(join(theirs, "settings.json")));
  const permissions = objectOr(settings.permissions);
  const ask = [permissions.ask ?? [], "Bash", "Edit"].flat();
  return [write(join(ours, "settings.json"), JSON.stringify({ ...settings, permissions: { ...permissions, ask } }))];
}

/** What the policies that Gemini CLI makes of these lists in `tools` weigh, on the scale of the person's own. */
const GEMINI_LISTS = { allowed: 300, core: 250 };
const ALLOW_TO_ASK = String.raw`s/^([[:space:]]*decision[[:space:]]*=[[:space:]]*.)allow/\1ask_user/`;

/** Its weightiest policy wins, so each that allows gives way to one that asks, with no denial between the two. */
export async function geminiAsking({ theirs, ours, cwd, env }: Copy): Promise<string[]> {
  const folders = env.GEMINI_CLI_TRUST_WORKSPACE === "true" ? [theirs, join(cwd, ".gemini")] : [theirs];
  const all = await Promise.all(folders.map((folder) => readJsoncFile(join(folder, "settings.json"))));
  const [own, workspace] = all.map((settings) => objectOr(objectOr(settings).tools));
  const rules = Object.entries(GEMINI_LISTS).flatMap(([list, weight]) =>
    [workspace?.[list] ?? own?.[list] ?? []].flat().map((entry) => askingPolicy(String(entry), weight + 1)),
  );
  const [from, to] = [shellWord(join(theirs, "policies")), shellWord(join(ours, "policies"))];
  return [
    `rm -rf ${to} && mkdir ${to}`,
    `for file in ${from}/*.toml; do [ -f "$file" ] && sed -E '${ALLOW_TO_ASK}' "$file" >${to}/"\${file##*/}"; done`,
    ...(rules.length > 0 ? [write(join(ours, "policies", "acp-host.toml"), rules.join("\n"))] : []),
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

const objectOr = (value: unknown): Record<string, unknown> => (isObject(value) ? value : {});

const write = (file: string, text: string): string => `printf '%s\\n' ${shellWord(text)} >${shellWord(file)}`;
