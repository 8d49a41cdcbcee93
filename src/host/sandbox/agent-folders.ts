import { readFile, readlink, realpath } from "node:fs/promises";
import { dirname, join } from "node:path";
import { type SharedSignIn, shellWord } from "../../platform/sandbox-job.ts";
import { type Copy, fitClaude, fitCodexRules, fitGemini, fitQwen } from "./fitted-settings.ts";
import { importsIn, namedInSettings } from "./named-files.ts";

type Variables = Readonly<Record<string, string | undefined>>;

/**
 * Where an agent keeps its sign-in, settings and sessions. In the sandbox it gets a folder of its own in place of the
 * person's, so nothing that it writes there is ever read by an agent outside.
 */
interface OwnFolder {
  /** The variable that moves the folder, its usual value below the home folder, and the folder's name below that. */
  variable: string;
  usual: string;
  below?: string;
  /** Its sign-in and settings, which it may rewrite as it starts. Each start copies them anew. */
  copied: string[];
  /** What it only reads. */
  linked?: string[];
  /** A sign-in whose token is replaced on use, so that a plain copy would sign the person out. */
  renewed?: string;
  /** Changes the copy, where the agent cannot be told what the sandbox needs as it starts. */
  fit?(copy: Copy): Promise<string[]>;
}

const SHARED = ["commands", "agents", "skills"];

/** By the agent's id in the registry. */
const FOLDERS: Record<string, OwnFolder[]> = {
  "claude-acp": [
    {
      variable: "CLAUDE_CONFIG_DIR",
      usual: ".claude",
      copied: ["settings.json", ".claude.json"],
      linked: [...SHARED, "CLAUDE.md", "rules", "hooks", "plugins", "output-styles"],
      renewed: ".credentials.json",
      fit: fitClaude,
    },
  ],
  "codex-acp": [
    {
      variable: "CODEX_HOME",
      usual: ".codex",
      copied: ["config.toml", "hooks.json", ".env"],
      linked: ["AGENTS.md", "AGENTS.override.md", "agents", "prompts", "rules", "skills"],
      renewed: "auth.json",
      fit: fitCodexRules,
    },
  ],
  gemini: [
    {
      variable: "GEMINI_CLI_HOME",
      usual: "",
      below: ".gemini",
      copied: ["settings.json", ".env", "oauth_creds.json", "google_accounts.json", "gemini-credentials.json"],
      linked: [...SHARED, "GEMINI.md", "policies", "extensions"],
      fit: fitGemini,
    },
  ],
  opencode: [
    { variable: "XDG_DATA_HOME", usual: ".local/share", below: "opencode", copied: [], renewed: "auth.json" },
    {
      variable: "XDG_CONFIG_HOME",
      usual: ".config",
      below: "opencode",
      copied: ["opencode.json", "opencode.jsonc", "config.json"],
      linked: [...SHARED, "AGENTS.md", "agent", "command", "plugin", "plugins", "skill", "tool", "tools"],
    },
  ],
  "qwen-code": [
    {
      variable: "QWEN_HOME",
      usual: ".qwen",
      copied: ["settings.json", ".env"],
      linked: [...SHARED, "QWEN.md", "extensions"],
      renewed: "oauth_creds.json",
      fit: fitQwen,
    },
  ],
};

function folderOf({ variable, usual, below = "" }: OwnFolder, env: Variables, home: string): string {
  return join(env[variable] || join(home, usual), below);
}

/** The folders of all the agents that we know, where they usually are and where `env` puts them. */
export function agentFolders(env: Variables, home: string): string[] {
  const all = Object.values(FOLDERS).flat();
  return [join(home, ".claude.json"), ...all.flatMap((each) => [folderOf(each, {}, home), folderOf(each, env, home)])];
}

export interface PrivateFolder {
  env: Record<string, string>;
  /** Lines of shell that fill it. They run inside the sandbox, where a link that the agent has left leads nowhere. */
  script: string[];
  visible: string[];
  signIns: SharedSignIn[];
  /** The text of its settings and its sign-in, which say who its provider is. */
  settings: string;
}

/** Sets an agent up in `root`, with the sign-in and the settings that it has outside. */
export async function privateFolder(
  known: string,
  env: Variables,
  { home, root, cwd }: Record<"home" | "root" | "cwd", string>,
): Promise<PrivateFolder> {
  const result: PrivateFolder = { env: {}, script: [], visible: [], signIns: [], settings: "" };
  for (const folder of FOLDERS[known] ?? []) {
    const { variable, copied, linked = [], renewed } = folder;
    result.env[variable] = join(root, variable.toLowerCase());
    const [theirs, ours] = [folderOf(folder, env, home), folderOf(folder, result.env, home)];
    result.script.push(`[ -d ${shellWord(ours)} ] || mkdir -p ${shellWord(ours)}`);
    if (renewed) {
      result.signIns.push({ original: join(theirs, renewed), copy: join(ours, renewed), stamp: `${root}.sign-in` });
      result.settings += await textOf(join(theirs, renewed));
    }
    // Claude's list of projects names no provider.
    const texts = copied.flatMap((name) => (name === ".claude.json" ? [] : textOf(join(theirs, name))));
    const settings = (await Promise.all(texts)).join("\n");
    result.settings += settings;
    const instructions = linked.flatMap((name) => (name.endsWith(".md") ? textOf(join(theirs, name)) : []));
    const imports = importsIn((await Promise.all(instructions)).join("\n"));
    const named = await namedInSettings(settings + imports, theirs, [...copied, ...linked, renewed]);
    for (const name of [...copied, ...linked, ...named]) {
      // Unless its folder has been moved, Claude keeps this one file beside it.
      const source = name === ".claude.json" && !env[variable] ? join(home, name) : join(theirs, name);
      result.visible.push(source);
      // Hiding a folder also hides the links in it, such as those to the person's dotfiles.
      const target = await targetOf(source);
      if (target) {
        result.visible.push(target);
        result.script.push(linkIfMissing(target, source));
      }
      const [from, to] = [shellWord(source), shellWord(join(ours, name))];
      const anew = `[ -e ${from} ] && rm -rf ${to} && ${copied.includes(name) ? "cp" : "ln -s"} ${from} ${to}`;
      result.script.push(named.includes(name) ? linkIfMissing(source, join(ours, name)) : anew);
    }
    result.script.push(...((await folder.fit?.({ theirs, ours, home, cwd, env })) ?? []));
    // Git has the person's identity there.
    if (variable === "XDG_CONFIG_HOME")
      result.script.push(`ln -sfn ${shellWord(join(dirname(theirs), "git"))} ${shellWord(join(dirname(ours), "git"))}`);
  }
  return result;
}

/** Undefined unless `path` is a link that leads somewhere. */
function targetOf(path: string): Promise<string | undefined> {
  return readlink(path)
    .then(() => realpath(path))
    .catch(() => undefined);
}

function linkIfMissing(target: string, link: string): string {
  return `[ -e ${shellWord(link)} ] || { mkdir -p ${shellWord(dirname(link))} && ln -sf ${shellWord(target)} ${shellWord(link)}; }`;
}

/** Most of an agent's files need not exist. */
function textOf(file: string): Promise<string> {
  return readFile(file, "utf8").catch(() => "");
}
