import { mkdir } from "node:fs/promises";
import { homedir } from "node:os";
import { dirname, isAbsolute, join, relative } from "node:path";
import type { Rule } from "../../core/permissions/rule.ts";
import type { ProcessOptions } from "../../platform/process.ts";
import { mergeEnvironments, searchVariables } from "../../platform/process-command.ts";
import { asInput, type SandboxJob, shellWord } from "../../platform/sandbox-job.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import type { ProxySettings } from "../agents/proxy.ts";
import { expandValues } from "../agents/variables.ts";
import { isCurrent } from "../worktrees/record.ts";
import type { Worktree } from "../worktrees/worktree.ts";
import { agentFolders, privateFolder } from "./agent-folders.ts";
import { inheritedVariables, isProxyVariable, scratchVariables } from "./environment.ts";
import { gitScript, gitsOwnFiles } from "./git.ts";
import { type Cover, coverForProject, coversOf, deniedPaths, keysIn } from "./hidden.ts";
import { ownPrefixes, providerHosts } from "./providers.ts";
import { runnerOptions } from "./runner.ts";

/** What the sandbox needs of the editor. */
export interface SandboxParts {
  /** Our own script, `sandbox.js`. */
  runner: string;
  /** The folder of the runtime, if that is installed. */
  runtime(): Promise<string | undefined>;
  /** The folders in which we and the editor store things, and those within them that hold only programs. */
  storage: { hidden: string[]; visible: string[] };
  allowedHosts(): string[];
  allowHost(entry: string): PromiseLike<void>;
  proxy(): ProxySettings;
  /** How long a host waits for an answer. Tests give their own. */
  patienceMs?: number;
}

export interface Confining {
  worktree: Worktree;
  rules: readonly Rule[];
  /** The variables in the entries of all agents, which may put their folders elsewhere. */
  entries: Record<string, string>[];
  listenerFile: string;
  /** Only for the agent's own process. A command gets neither its keys nor its folder. */
  agent?: { id: string; launch: AgentLaunch } | undefined;
}

/** The runtime reads these as a pattern, and has no way to quote them. */
const WILDCARD = /[*?[\]]/g;

/** How to start a program inside a worktree's sandbox, the hosts that it reaches, and what is hidden. */
export async function confine(
  parts: SandboxParts,
  { worktree, rules, entries, listenerFile, agent }: Confining,
  options: ProcessOptions,
): Promise<{ options: ProcessOptions; providers: string[]; allowed: string[]; covers: Cover[] }> {
  const [editors, { storage }] = [process.env, parts];
  const { files, record } = worktree;
  const given = mergeEnvironments([
    inheritedVariables(editors, agent ? ownPrefixes(agent.launch) : []),
    options.env ?? {},
  ]);
  const home = homedir();
  // Only the person's own entry may move the home folder. A command's variables are the agent's to choose.
  const [settled, agentsHome] = agent ? [{ ...editors, ...given }, given.HOME ?? home] : [editors, home];
  const runner = await runnerOptions(parts, settled);
  if (!isCurrent(record)) throw new Error("This worktree is only half there, so nothing was started.");

  const temporary = join(files.sandbox, "tmp");
  const root = join(files.sandbox, "agents", Buffer.from(agent?.id ?? "").toString("hex"));
  const own = await privateFolder(agent?.launch.known ?? "", settled, { home: agentsHome, root, cwd: worktree.cwd });
  const toSignIns = own.signIns.flatMap(({ copy }) => foldersBetween(root, dirname(copy)));
  const scratch = [temporary, ...(agent ? [root] : []), ...toSignIns];
  // A writable folder cannot be moved. So no link can take the place of one that we use from outside.
  const writable = [files.tree, ...foldersBetween(files.tree, worktree.cwd), files.git, ...scratch];
  for (const folder of scratch) await mkdir(folder, { recursive: true });
  const pinned = gitsOwnFiles(files, record.parts);
  const unusable = [...writable, ...pinned].find((path) => path.match(WILDCARD));
  if (unusable) throw new Error(`The sandbox cannot protect ${unusable}, since its path has one of * ? [ ].`);

  const denied = await deniedPaths(rules, files.tree, record);
  const needed = [home, runner.command, runner.cwd, ...(agent ? [options.command, ...(options.args ?? [])] : [])];
  const project = await coverForProject(rules, record, needed);
  const covered = [...keysIn(home), ...denied, ...project.hidden];
  const moved = await Promise.all(entries.map((each) => expandValues(each, { folder: record.project })));
  const providers = agent ? providerHosts(agent.launch.known, given, own.settings) : [];
  const allowed = parts.allowedHosts();
  const env = { ...given, ...searchVariables(given), ...scratchVariables(temporary), ...own.env };
  // The reference agent's store is in our storage.
  const args = (options.args ?? []).map((arg) => (agent && arg === agent.launch.store ? root : arg));
  const job: SandboxJob = {
    script: [...exportsOf(env), ...own.script, ...gitScript(files, record.parts, denied), start(options, args)].join(
      "\n",
    ),
    writable,
    // The runtime would allow the others, which programs outside use too.
    readOnly: [...pinned, "/tmp/claude", "/private/tmp/claude", join(home, ".npm", "_logs")],
    hidden: [
      ...covered,
      ...keysIn(agentsHome),
      ...new Set([editors, settled, ...moved].flatMap((each) => agentFolders(each, each.HOME ?? home))),
      ...storage.hidden,
      dirname(worktree.home),
    ]
      .filter((path) => isAbsolute(path))
      .map((path) => path.replace(WILDCARD, "?")),
    visible: [files.borrowed, ...storage.visible, ...own.visible, ...project.visible],
    temporary,
    hosts: [...providers, ...allowed],
    signIns: own.signIns,
    hasHook: agent?.launch.known === "codex-acp",
    listenerFile,
  };
  return { options: { ...runner, input: asInput(job) }, providers, allowed, covers: coversOf(covered) };
}

/** From the one below `top` down to `folder`. */
function foldersBetween(top: string, folder: string): string[] {
  const names = relative(top, folder).split("/").filter(Boolean);
  return names.map((_, at) => join(top, ...names.slice(0, at + 1)));
}

/** The runtime sets the proxy's variables, to a proxy of its own that goes on to the editor's. */
function exportsOf(env: Record<string, string>): string[] {
  return Object.entries(env)
    .filter(([name]) => /^[a-z_]\w*$/i.test(name) && !isProxyVariable(name))
    .map(([name, value]) => `export ${name}=${shellWord(value)}`);
}

function start({ command, cwd = ".", shell }: ProcessOptions, args: string[]): string {
  const words = shell ? ["bash", "-c", [command, ...args].join(" ")] : [command, ...args];
  return `cd ${shellWord(cwd)} && exec -- ${words.map(shellWord).join(" ")}`;
}
