import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { mkdir, rm, writeFile } from "node:fs/promises";
import { join, posix } from "node:path";
import { logged } from "../../base/log.ts";
import { CopyBudget } from "../../platform/copy-budget.ts";
import { Git } from "../../platform/git.ts";
import { attach, cloneGitDir, resetIndex } from "../../platform/git-clone.ts";
import { headOf, type Repository, repositoryAt } from "../../platform/git-repository.ts";
import { isInside, realPath } from "../../platform/real-path.ts";
import { makePrivateFolder } from "../history/private-files.ts";
import { confineWorktree } from "../sandbox/git.ts";
import { copyFiles, withinCopy } from "./copy-files.ts";
import { statsOf } from "./folders.ts";
import { stampsOf } from "./left-out.ts";
import { WORKTREE_LIMITS } from "./limits.ts";
import { borrowedBy, gitOf, nameFromTop, submoduleDir } from "./parts.ts";
import { placeOf } from "./project.ts";
import { type Part, type WorktreeRecord, writeRecord } from "./record.ts";
import { Worktree } from "./worktree.ts";

export interface CreateOptions {
  signal?: AbortSignal;
  onProgress?(step: string): void;
  comparison?: WorktreeRecord["comparison"];
  /** All that runs in it then runs in the sandbox. */
  confined?: boolean;
  limits?: typeof WORKTREE_LIMITS;
}

/** Git ignores these, but without them the person's hooks would not run, and what they deny Claude would be allowed. */
const ALWAYS_INCLUDED = [".husky/_", ".claude/settings.local.json"];

/** A repository of the person's, with all that it has and does not ignore. */
interface Source {
  repository: Repository;
  part: Part;
  names: string[];
  submodules: string[];
  skipped: Set<string>;
}

/** Makes a worktree under `root` with the files of the project's repository as they are now. */
export async function createWorktree(root: string, project: string, options: CreateOptions = {}): Promise<Worktree> {
  const { source, ...place } = await placeOf(project);
  const home = join(await realPath(root), `wt-${randomBytes(4).toString("hex")}`);
  if (isInside(home, place.repository))
    throw new Error(
      `Worktrees go in ${root}, which is inside this repository. Choose another acpHost.worktrees.folder.`,
    );
  const worktree = new Worktree(home);
  await makePrivateFolder(root);
  await mkdir(home, { mode: 0o700 });
  await writeFile(worktree.files.incomplete, "");
  const record = { version: 2, ...place, createdAt: Date.now(), comparison: options.comparison } as const;
  await writeRecord(home, record);
  try {
    await writeRecord(home, { ...record, ...(await fill(worktree, source, options)) });
    options.signal?.throwIfAborted();
    await rm(worktree.files.incomplete);
    return worktree;
  } catch (error) {
    // Nobody has worked in it yet.
    await worktree.forget();
    throw error;
  }
}

async function fill(
  { home, files, store, cwd, record }: Worktree,
  repository: Repository,
  { signal, onProgress, confined, limits = WORKTREE_LIMITS }: CreateOptions,
): Promise<Pick<WorktreeRecord, "parts" | "baseline" | "files" | "work" | "leftOut" | "stamps">> {
  const budget = new CopyBudget(limits, signal);
  onProgress?.("Listing the files");
  const sources = await sourcesIn(repository, { path: "", gitDir: "" }, signal);
  onProgress?.("Copying the files");
  const cloning = async (): Promise<void> => {
    for (const [at, { repository, part, skipped }] of sources.entries()) {
      const gitDir = join(files.git, part.gitDir);
      await cloneGitDir(repository, { gitDir, borrowed: borrowedBy(files, at), head: part.start, budget });
      await attach(join(files.tree, part.path), gitDir);
      if (part.start) await resetIndex(gitOf(files, part, files.tree, signal), skipped);
    }
  };
  const names = sources.flatMap((source) => source.names);
  const advice = "Have git ignore what a worktree does not need.";
  const [sizes] = await both(copyFiles(repository.top, files.tree, names, { budget, advice }), cloning());
  for (const name of sources.flatMap(({ submodules }) => submodules))
    await mkdir(join(files.tree, name), { recursive: true });
  await mkdir(cwd, { recursive: true });

  const refreshing = async (): Promise<void> => {
    for (const { part } of sources)
      await gitOf(files, part, files.tree, signal)
        .run(["update-index", "-q", "--ignore-submodules", "--refresh"])
        .catch(logged("A new worktree's index was not refreshed"));
  };
  const toStore = [...sizes].flatMap(([name, size]) => (size > limits.fileBytes ? [] : name));
  const [baseline] = await both(store.begin(files.tree, toStore, borrowedBy(files, 0), signal), refreshing());

  onProgress?.("Copying what .worktreeinclude names");
  const named = new Set([
    ...(await includedIn(repository, record.subfolder, signal)),
    ...(await alwaysIncludedIn(repository, record.subfolder, signal)),
  ]);
  const included = await copyFiles(
    repository.top,
    files.tree,
    [...named].filter((name) => !statsOf(join(files.tree, name))),
    {
      budget,
      advice: "Name less in .worktreeinclude, and install dependencies with acpHost.worktrees.setupCommand.",
      retarget: withinCopy(repository.top, files.tree),
    },
  );
  const parts = sources.map(({ part }) => part);
  if (confined) await confineWorktree(home, files, parts);
  const isAllStored = !confined && included.size === 0 && toStore.length === sizes.size;
  const { tree, leftOut } = isAllStored ? { tree: baseline, leftOut: [] } : await store.take(files.tree, baseline);
  const stamps = [...(await stampsOf(files.tree, leftOut))];
  return { parts, baseline: tree, files: tree, work: tree, leftOut, stamps };
}

/** The repository, and after it each submodule that is checked out. */
async function sourcesIn(repository: Repository, place: Omit<Part, "start">, signal?: AbortSignal): Promise<Source[]> {
  const git = Git.users(repository, signal);
  const [start, tracked, untracked] = await Promise.all([
    headOf(repository),
    git.list(["ls-files", "-z", "-t", "--stage"]),
    git.list(["ls-files", "-z", "--others", "--exclude-standard"]),
  ]);
  const namesOf = (entries: string[]): Set<string> =>
    new Set(entries.map((each) => each.slice(each.indexOf("\t") + 1)));
  const submodules = [...namesOf(tracked.filter((entry) => entry.startsWith("160000", 2)))].filter((name) =>
    statsOf(join(repository.top, name))?.isDirectory(),
  );
  const fromTop = (name: string): string => nameFromTop(place, name);
  const sources = [
    {
      repository,
      part: { ...place, start },
      names: [...namesOf(tracked), ...untracked].map(fromTop),
      submodules: submodules.map(fromTop),
      skipped: namesOf(tracked.filter((entry) => entry.startsWith("S"))),
    },
  ];
  for (const name of submodules) {
    const inner = repositoryAt(join(repository.top, name));
    const gitDir = inner && (await submoduleDir(repository, place.gitDir, name));
    if (inner && gitDir) sources.push(...(await sourcesIn(inner, { path: fromTop(name), gitDir }, signal)));
  }
  return sources;
}

/** The untracked files that a `.worktreeinclude` names, at the top of the repository or in the project. */
async function includedIn(repository: Repository, subfolder: string, signal?: AbortSignal): Promise<string[]> {
  const folder = ["", subfolder].find((each) => existsSync(join(repository.top, each, ".worktreeinclude")));
  if (folder === undefined) return [];
  const named = ["ls-files", "-z", "--others", "--ignored", "--exclude-per-directory=.worktreeinclude"];
  return Git.users(repository, signal).list([...named, "--", `:(literal)${folder || "."}`]);
}

async function alwaysIncludedIn(repository: Repository, subfolder: string, signal?: AbortSignal): Promise<string[]> {
  const paths = ["", subfolder]
    .flatMap((folder) => ALWAYS_INCLUDED.map((name) => posix.join(folder, name)))
    .flatMap((name) => (existsSync(join(repository.top, name)) ? `:(literal)${name}` : []));
  return paths.length > 0 ? Git.users(repository, signal).list(["ls-files", "-z", "--others", "--", ...paths]) : [];
}

/** Waits for both even if one fails, so that nothing is still written once the folder is removed. */
async function both<A, B>(a: Promise<A>, b: Promise<B>): Promise<[A, B]> {
  await Promise.allSettled([a, b]);
  return Promise.all([a, b]);
}
