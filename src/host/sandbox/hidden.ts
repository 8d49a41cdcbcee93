import { statSync } from "node:fs";
import { readdir } from "node:fs/promises";
import { homedir } from "node:os";
import { isAbsolute, join, relative } from "node:path";
import picomatch from "picomatch/posix.js";
import type { Rule } from "../../core/permissions/rule.ts";
import { Git } from "../../platform/git.ts";
import { repositoryAt } from "../../platform/git-repository.ts";
import { isInside } from "../../platform/real-path.ts";
import { DEPENDENCIES, isDependency } from "../worktrees/folders.ts";
import type { StoredRecord } from "../worktrees/record.ts";

const MOST_ENTRIES = 500_000;
const MATCHING = { dot: true, nonegate: true, nocase: true };

/** Below the home folder. */
const KEYS = [
  ...[".ssh", ".gnupg", ".password-store", ".local/share/keyrings", "Library/Keychains", ".vault-token"],
  ...[".aws", ".azure", ".config/gcloud", ".kube", ".docker", ".oci", ".terraform.d", ".config/doctl"],
  ...[".netrc", ".git-credentials", ".config/git/credentials", ".config/gh", ".config/glab-cli", ".pgpass"],
  ...[".npmrc", ".pypirc", ".cargo/credentials.toml", ".gem/credentials", ".bash_history", ".zsh_history"],
  ...[".copilot", ".config/github-copilot", ".cursor", ".config/goose", ".config/zed", ".jetbrains", ".pi"],
];

export function keysIn(home: string): string[] {
  return KEYS.map((name) => join(home, name));
}

/**
 * The files and folders that deny rules keep from being read, as they are now. A relative pattern is looked for in the
 * worktree and in the person's repository, since that has the same files. Dependencies are searched only if it names them.
 */
export async function deniedPaths(
  rules: readonly Rule[],
  tree: string,
  { repository, subfolder }: StoredRecord,
): Promise<string[]> {
  const found = new Set<string>();
  for (const pattern of deniedPatterns(rules)) {
    const anyDepth = isAnyDepth(pattern);
    const { base, glob } = picomatch.scan(anyDepth ? `**/${pattern}` : pattern, { unescape: true });
    const inBoth = (name: string): string[] => [tree, repository].map((top) => join(top, name));
    const folders = !pattern.startsWith("/")
      ? inBoth(join(anyDepth ? "" : subfolder, base))
      : isInside(base, repository)
        ? inBoth(relative(repository, base))
        : [base];
    for (const folder of folders)
      for (const each of glob && glob !== "**" ? await matchesIn(folder, glob, pattern) : [folder]) found.add(each);
  }
  return [...found];
}

/**
 * The person goes on working in their repository, so a denied file may appear or be replaced there at any time. The
 * worktree has the same files, so all of it is hidden but for its dependencies, unless it holds something `needed`.
 * So are the repository's other checkouts.
 */
export async function coverForProject(
  rules: readonly Rule[],
  { repository, subfolder }: StoredRecord,
  needed: readonly string[],
): Promise<{ hidden: string[]; visible: string[] }> {
  const patterns = deniedPatterns(rules).filter((each) => !each.startsWith("/") || isInside(each, repository));
  const unnamed = DEPENDENCIES.filter((name) => !patterns.some((each) => each.includes(name)));
  const dependenciesOf = (top: string): string[] =>
    ["", subfolder].flatMap((folder) => unnamed.map((name) => join(top, folder, name)));
  const checkouts = patterns.length > 0 ? await checkoutsOf(repository) : [];
  const isLost = (path: string): boolean =>
    isAbsolute(path) && !checkouts.flatMap(dependenciesOf).some((folder) => isInside(path, folder));
  const hidden = checkouts.filter((top) => !needed.some((path) => isLost(path) && isInside(path, top)));
  return { hidden, visible: hidden.flatMap(dependenciesOf) };
}

async function checkoutsOf(top: string): Promise<string[]> {
  const project = repositoryAt(top);
  const listed = project ? await Git.users(project).line(["worktree", "list", "--porcelain"]) : "";
  return [...new Set([top, ...(listed.match(/(?<=^worktree ).+/gm) ?? [])])];
}

/** A file or folder as it was when the sandbox hid it. One that is made later, or takes its place, is not hidden. */
export type Cover = [path: string, identity: string];

export function coversOf(paths: readonly string[]): Cover[] {
  return paths.flatMap((path): Cover[] => {
    try {
      const { ino, birthtimeMs } = statSync(path);
      return [[path, `${ino} ${birthtimeMs}`]];
    } catch {
      return []; // What we cannot look at, the agent cannot read.
    }
  });
}

/** The keys and denied files that there are now, and that a sandbox which began with `covers` does not hide. */
export async function notHidden(
  covers: readonly Cover[],
  rules: readonly Rule[],
  tree: string,
  record: StoredRecord,
): Promise<string[]> {
  const before = new Map(covers);
  const holding = coversOf([...before.keys()]).filter(([path, identity]) => before.get(path) === identity);
  const wanted = coversOf([...keysIn(homedir()), ...(await deniedPaths(rules, tree, record))]);
  return wanted.flatMap(([path]) => (holding.some(([cover]) => isInside(path, cover)) ? [] : path));
}

/** Tells by its name from the top whether a file of the repository is denied. Undefined if no rule could name one. */
export function deniedInRepository(
  rules: readonly Rule[],
  { repository, subfolder }: StoredRecord,
): ((name: string) => boolean) | undefined {
  const tests = deniedPatterns(rules).flatMap((pattern) => {
    const glob = isAnyDepth(pattern) ? `**/${pattern}` : pattern;
    const matches = picomatch([join(glob), join(glob, "**")], MATCHING);
    if (!isAbsolute(pattern)) return (name: string) => matches(isAnyDepth(pattern) ? name : relative(subfolder, name));
    const { base } = picomatch.scan(pattern, { unescape: true });
    const meets = isInside(base, repository) || isInside(repository, base);
    return meets ? (name: string) => matches(join(repository, name)) : [];
  });
  return tests.length > 0 ? (name) => tests.some((test) => test(name)) : undefined;
}

function isAnyDepth(pattern: string): boolean {
  return !pattern.includes("/") && pattern !== ".";
}

export function deniedPatterns(rules: readonly Rule[]): string[] {
  return rules.flatMap(({ effect, kind = "read", path }) =>
    effect === "deny" && kind === "read" && path !== undefined
      ? path.replace(/^~(?=\/|$)/, homedir()).replace(/(.)\/+$/, "$1")
      : [],
  );
}

async function matchesIn(top: string, glob: string, rule: string): Promise<string[]> {
  const matches = picomatch(glob, MATCHING);
  const depth = glob.includes("**") ? Number.POSITIVE_INFINITY : glob.split("/").length;
  const [found, folders] = [[] as string[], [""]];
  let seen = 0;
  for (const folder of folders) {
    // What we cannot list, the agent cannot either.
    const entries = await readdir(join(top, folder), { withFileTypes: true }).catch(() => []);
    seen += entries.length;
    if (seen > MOST_ENTRIES)
      throw new Error(`The sandbox cannot search all of ${top} for the deny rule "${rule}". Give the rule a folder.`);
    for (const entry of entries) {
      const name = join(folder, entry.name);
      const isSkipped = (entry.name === ".git" || isDependency(name)) && !glob.includes(entry.name);
      if (matches(name)) found.push(join(top, name));
      else if (entry.isDirectory() && !isSkipped && name.split("/").length < depth) folders.push(name);
    }
  }
  return found;
}
