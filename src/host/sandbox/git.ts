import { existsSync } from "node:fs";
import { appendFile, mkdir, writeFile } from "node:fs/promises";
import { devNull } from "node:os";
import { join } from "node:path";
import { type Confinement, confinementFile } from "../../platform/confined.ts";
import { Git } from "../../platform/git.ts";
import { alternatesOf } from "../../platform/git-borrow.ts";
import { settingsOf } from "../../platform/git-clone.ts";
import { indexOf } from "../../platform/git-index.ts";
import { configText, type Setting } from "../../platform/git-init.ts";
import { objectsAmong } from "../../platform/git-objects.ts";
import { repositoryAt } from "../../platform/git-repository.ts";
import { shellWord } from "../../platform/sandbox-job.ts";
import { writePrivateFile } from "../history/private-files.ts";
import { gitOf, nameFromTop } from "../worktrees/parts.ts";
import type { Files, Part, WorktreeRecord } from "../worktrees/record.ts";

/** In a git directory: the settings that git has only inside the sandbox. */
const INSIDE = "config.sandbox";
const NAMES_PROGRAM = /^(filter\..+\.(clean|smudge|process)|diff\..+\.(textconv|command)|diff\.external)$/;
/** These run nothing of the folder that they are started in. */
const KNOWN_PROGRAM = /^"?([^\s"]*\/)?git-(lfs|crypt)"? /;

/** The settings whose program may be, or may load, a file that the agent can write. */
function programsAmong(settings: readonly Setting[]): [key: string, value: string][] {
  return [...new Map(settings)].flatMap(([key, value]) =>
    value && NAMES_PROGRAM.test(key) && !KNOWN_PROGRAM.test(value) ? [[key, value]] : [],
  );
}

function filtersAmong(settings: readonly Setting[]): string[] {
  const keys = programsAmong(settings).map(([key]) => key);
  return [...new Set(keys.flatMap((key) => /^(filter\..+)\.\w+$/.exec(key)?.[1] ?? []))];
}

/** With these, git fails on a file that needs such a filter, rather than run it on a confined agent's files. */
export async function refusingFilters(git: Git): Promise<string[]> {
  return filtersAmong(await settingsOf(git)).flatMap((filter) =>
    ["clean=", "smudge=", "process=", "required=true"].map((setting) => `${filter}.${setting}`),
  );
}

/**
 * Makes a new worktree a confined one. Outside the sandbox, its git then runs no hook and no program of the project's,
 * and does not look into a repository that the agent has put there. Inside, hooks and filters work as they did.
 */
export async function confineWorktree(home: string, files: Files, parts: readonly Part[]): Promise<void> {
  for (const part of parts) {
    const [top, gitDir] = [join(files.tree, part.path), join(files.git, part.gitDir)];
    const git = Git.users({ top, gitDir }).on(top);
    const settings = await settingsOf(git);
    const had = new Map(settings);
    for (const folder of ["hooks", "info"]) await mkdir(join(gitDir, folder), { recursive: true });
    // Git takes its settings from the folder that this file names, so the agent must find the name taken.
    await writeFile(join(gitDir, "commondir"), ".\n");
    await writeFile(join(gitDir, "config.worktree"), "");
    // This file outweighs `diff.ignoreSubmodules`. Without one, git would read it from a commit of the agent's.
    const modules = join(top, ".gitmodules");
    if (!existsSync(modules)) {
      await writeFile(modules, "", { flag: "wx" });
      await appendFile(join(gitDir, "info", "exclude"), "\n/.gitmodules\n");
    }
    const ignoring = (await git.list(["config", "-z", "--name-only", "--list", "-f", modules])).filter((key) =>
      /^submodule\..+\.ignore$/.test(key),
    );
    const required = filtersAmong(settings).map((filter) => `${filter}.required`);
    const outside: Setting[] = [
      ["core.hooksPath", devNull],
      ["core.fsmonitor", ""],
      ["diff.ignoreSubmodules", "dirty"],
      ["submodule.recurse", "false"],
      ["fetch.recurseSubmodules", "false"],
      ...ignoring.map((key): Setting => [key, "dirty"]),
      ...programsAmong(settings).map(([key]): Setting => [key, key.endsWith("textconv") ? "cat" : ""]),
      ...required.map((key): Setting => [key, "false"]),
    ];
    const inside: Setting[] = [
      ["core.hooksPath", had.get("core.hookspath") ?? join(gitDir, "hooks")],
      // The keys are hidden.
      ["commit.gpgSign", "false"],
      ["tag.gpgSign", "false"],
      ...programsAmong(settings),
      ...required.flatMap((key): Setting[] => (had.has(key) ? [[key, had.get(key)]] : [])),
    ];
    await appendFile(join(gitDir, "config"), configText(outside));
    await writeFile(join(gitDir, INSIDE), configText(inside));
  }
  const confinement: Confinement = { version: 1, repositories: parts.map(({ path }) => path) };
  await mkdir(files.sandbox, { mode: 0o700 });
  await writePrivateFile(confinementFile(home), JSON.stringify(confinement));
}

/** All that decides what git runs in a worktree. The sandbox keeps it as it is. */
export function gitsOwnFiles(files: Files, parts: readonly Part[]): string[] {
  return parts.flatMap(({ path, gitDir }) => [
    ...[".git", ".gitmodules"].map((name) => join(files.tree, path, name)),
    ...["config", "config.worktree", INSIDE, "commondir", "hooks", "info", alternatesOf("")].map((name) =>
      join(files.git, gitDir, name),
    ),
  ]);
}

/** Lines of shell that give git its settings inside the sandbox. `hidden` files must not pass for new, changed or deleted. */
export function gitScript(files: Files, parts: readonly Part[], hidden: readonly string[]): string[] {
  const namesIn = (part: Part): string[] => namesBelow(join(files.tree, part.path), hidden);
  const lines = parts.flatMap((part) => {
    const [top, gitDir] = [join(files.tree, part.path), join(files.git, part.gitDir)];
    const names = namesIn(part).map(shellWord);
    const git = `git --literal-pathspecs -C ${shellWord(top)}`;
    const skip = `${git} ls-files -z -- ${names.join(" ")} | ${git} update-index -z --skip-worktree --stdin`;
    return [
      settingLine(`includeIf.gitdir:${gitDir}.path=${join(gitDir, INSIDE)}`),
      ...(names.length > 0 ? [`(${skip}) </dev/null &>/dev/null`] : []),
    ];
  });
  return [...lines, ...excludingScript(files, parts.flatMap(namesIn))];
}

/**
 * The files whose text git has, which cannot be hidden: those that were ever committed, and, since the worktree has all
 * of the project's objects, those that are staged or stashed there, or in a commit that was amended.
 */
export async function committedNames(
  files: Files,
  { repository, parts }: WorktreeRecord,
  isWanted: (name: string) => boolean,
  signal: AbortSignal,
): Promise<string[]> {
  const found = new Set<string>();
  for (const part of parts) {
    const [git, project] = [
      gitOf(files, part, files.tree, signal).on(files.git),
      repositoryAt(join(repository, part.path)),
    ];
    const theirs = project && Git.users(project, signal);
    const stored = [
      ...(await addedIn(git, [])),
      ...(theirs ? await addedIn(theirs, ["--reflog", "--not", "--branches", "--remotes"]) : []),
      ...(theirs ? await indexOf(theirs) : []),
    ].filter(([name]) => isWanted(nameFromTop(part, name)));
    const had = await objectsAmong(
      git,
      stored.map(([, { object }]) => object),
    );
    for (const [name, { object }] of stored) if (had.has(object)) found.add(nameFromTop(part, name));
  }
  return [...found].sort();
}

async function addedIn(git: Git, range: string[]): Promise<[name: string, file: { object: string }][]> {
  const added = [
    "--root",
    "--diff-filter=A",
    "--no-renames",
    "--no-show-signature",
    "--raw",
    "--no-abbrev",
    "--format=",
  ];
  const output = await git.list(["log", "-z", ...added, "--all", ...range, "--"]);
  return output.flatMap((name, at) => (at % 2 ? [[name, { object: output[at - 1]?.split(" ")[3] ?? "" }]] : []));
}

function namesBelow(top: string, paths: readonly string[]): string[] {
  return paths.flatMap((path) => (path.startsWith(`${top}/`) ? path.slice(top.length + 1) : []));
}

/**
 * A hidden file is a device, on which `git add -A` fails, so it is added to what the person's git ignores. It also
 * counts as binary, so that an everyday `git log -p` does not print one that was committed.
 */
function excludingScript({ sandbox }: Files, names: readonly string[]): string[] {
  if (names.length === 0) return [];
  const patterns = names.map((name) => `/${name.replace(/[*?[\\]/g, "\\$&").replace(/[ \t\r\n]/g, "[[:space:]]")}`);
  const adding = (key: string, usual: string, lines: string[]): string[] => {
    const file = join(sandbox, "tmp", `git-${usual}`);
    const theirs = `$(git config --type=path ${key} || echo "\${XDG_CONFIG_HOME:-$HOME/.config}/git/${usual}")`;
    const text = `cat "${theirs}"; printf '\\n%s' ${lines.map(shellWord).join(" ")}`;
    return [`(${text}) </dev/null 2>/dev/null >${shellWord(file)}`, settingLine(`${key}=${file}`)];
  };
  const binary = patterns.flatMap((pattern) => [`${pattern} -diff`, `${pattern}/** -diff`]);
  return [...adding("core.excludesFile", "ignore", patterns), ...adding("core.attributesFile", "attributes", binary)];
}

function settingLine(setting: string): string {
  return `export GIT_CONFIG_PARAMETERS="\${GIT_CONFIG_PARAMETERS:+$GIT_CONFIG_PARAMETERS }"${shellWord(shellWord(setting))}`;
}
