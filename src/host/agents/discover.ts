import { homedir } from "node:os";
import { posix, win32 } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { isObject } from "../../core/json.ts";
import { findCommand } from "../../platform/process.ts";
import { type AgentEntry, findMistake } from "./entry.ts";
import { readJsoncFile } from "./jsonc-file.ts";
import { WELL_KNOWN } from "./well-known.ts";

/** An agent that is on this computer already, or set up in another client. */
export interface FoundAgent {
  id: string;
  /** "PATH", or the other client's name. */
  source: string;
  entry: AgentEntry;
}

export interface Discovery {
  found: FoundAgent[];
  /** What could not be read, and why. */
  problems: string[];
}

export async function findOnPath(): Promise<FoundAgent[]> {
  const paths = await Promise.all(WELL_KNOWN.map(({ command }) => findCommand(command)));
  const found = WELL_KNOWN.filter((_, index) => paths[index]);
  // By name, not by path: a version manager moves the path with each update.
  return found.map(({ id, name, command, args }) => ({ id, source: "PATH", entry: { name, command, args } }));
}

/** The settings file of each other client, by the client's name. */
export function otherClientsFiles(
  platform = process.platform,
  env = process.env,
  home = homedir(),
): Record<string, string> {
  const { join } = platform === "win32" ? win32 : posix;
  const zed =
    platform === "win32"
      ? join(env.APPDATA || join(home, "AppData", "Roaming"), "Zed")
      : join((platform === "linux" && env.XDG_CONFIG_HOME) || join(home, ".config"), "zed");
  return { Zed: join(zed, "settings.json"), JetBrains: join(home, ".jetbrains", "acp.json") };
}

/** `acpClientAgents` is the user's setting `acp.agents`, of the extension ACP Client. */
export async function findInOtherClients(acpClientAgents: unknown, files = otherClientsFiles()): Promise<Discovery> {
  const discovery: Discovery = { found: [], problems: [] };
  for (const [client, path] of Object.entries(files)) {
    const settings = await readJsoncFile(path).catch((error) => void discovery.problems.push(messageOf(error)));
    if (isObject(settings)) collect(client, settings.agent_servers, discovery);
  }
  collect("ACP Client", acpClientAgents, discovery);
  return discovery;
}

/** Zed once had these built in, under names of its own, and took only `env` for them. */
const ZED_BUILT_IN = new Map([
  ["claude", "claude-acp"],
  ["codex", "codex-acp"],
  ["gemini", "gemini"],
]);

function collect(source: string, agents: unknown, { found, problems }: Discovery): void {
  for (const [name, written] of Object.entries(isObject(agents) ? agents : {})) {
    const agent = isObject(written) ? withFlatCommand(written) : {};
    const { type, command, args = [], env = {} } = agent;
    const hasVariables = isObject(env) && Object.keys(env).length > 0;
    // Zed also keeps preferences for its own agents here, with nothing to start.
    if (type !== "registry" && command === undefined && !hasVariables) continue;
    const registry = type === "registry" ? name : command === undefined ? ZED_BUILT_IN.get(name) : undefined;
    const start = registry ? { registry } : command === undefined ? {} : { command, args };
    const entry: unknown = { name, ...start, env };
    const mistake = findMistake(entry);
    if (mistake) problems.push(`The agent "${name}" of ${source} cannot be imported: ${mistake}.`);
    else found.push({ id: name, source, entry: entry as AgentEntry });
  }
}

/** Zed's older form is `"command": {"path", "args", "env"}`. */
export function withFlatCommand(entry: Record<string, unknown>): Record<string, unknown> {
  if (!isObject(entry.command)) return entry;
  const { path, args, env } = entry.command;
  return { ...entry, command: path, ...(args != null && { args }), ...(env != null && { env }) };
}
