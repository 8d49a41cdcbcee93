import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, mkdir, writeFile } from "node:fs/promises";
import { dirname, join, relative } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { fields } from "../../platform/git.ts";
import { Checkout } from "../../platform/git-worktree.ts";
import { isInside, realPath } from "../../platform/real-path.ts";

import { makePrivateFolder } from "../history/private-files.ts";
import { filesIn, type Part, type WorktreeRecord, writeRecord } from "./record.ts";
import { Worktree } from "./worktree.ts";

export interface CreateOptions {
  signal?: AbortSignal;
  onProgress?(step: string): void;
  comparison?: WorktreeRecord["comparison"];
}

/** Makes a worktree under `root` with the files of the project's repository as they are now. */
export async function createWorktree(root: string, project: string, options: CreateOptions = {}): Promise<Worktree> {
  const { signal, onProgress, comparison } = options;
  await makePrivateFolder(root);
  const repository = await repositoryOf(new Checkout(project, root, signal));
  const home = join(await realPath(root), `wt-${randomBytes(4).toString("hex")}`);
  if (isInside(home, repository))
    throw new Error(
      `Worktrees go in ${root}, which is inside this repository. Choose another acpHost.worktrees.folder.`,
    );
  const files = filesIn(home);
  await mkdir(home, { mode: 0o700 });
  await mkdir(files.scratch);
  await writeFile(files.incomplete, "");
  const subfolder = relative(repository, await realPath(project));
  const record = { repository, project, subfolder, createdAt: Date.now(), parts: [], applied: [], comparison };
  await writeRecord(home, record);
  const worktree = new Worktree(home);
  try {
    onProgress?.("Reading your changes");
    const parts = await partsOf(repository, "", files.scratch, signal);
    onProgress?.("Checking out the files");
    await worktree.begin(parts, signal);
    onProgress?.("Copying what .worktreeinclude names");
    for (const folder of new Set(["", subfolder]))
      await copyIncluded(new Checkout(repository, files.scratch, signal), folder, files.tree);
    signal?.throwIfAborted();
    return worktree;
  } catch (error) {
    // Nobody has worked in it yet.
    await worktree.forget();
    throw error;
  }
}

async function repositoryOf(project: Checkout): Promise<string> {
  const top = await project.line(["rev-parse", "--show-toplevel"]).catch((error) => {
    if (!/not a git repository/.test(messageOf(error))) throw error;
    throw new Error(
      `A worktree needs a git repository, and ${project.top} is in none. Run git init and make a commit.`,
    );
  });
  if ((await project.line(["rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--"])) === "")
    throw new Error("A worktree starts from a commit, and this branch has none yet. Make a first commit.");
  return realPath(top);
}

async function partsOf(repository: string, path: string, scratch: string, signal?: AbortSignal): Promise<Part[]> {
  const checkout = new Checkout(join(repository, path), scratch, signal);
  const [start, { tree }, submodules] = await Promise.all([
    checkout.line(["rev-parse", "HEAD"]),
    checkout.indexFile().then((index) => checkout.snapshot(index)),
    checkout.submodules(),
  ]);
  const parts = [{ path, start, baseline: tree, head: start, files: tree }];
  for (const name of submodules)
    parts.push(...(await partsOf(repository, path ? `${path}/${name}` : name, scratch, signal)));
  return parts;
}

/** Of the files that `.worktreeinclude` names, those that git ignores. The others are there already. */
async function copyIncluded(source: Checkout, folder: string, tree: string): Promise<void> {
  if (!existsSync(join(source.top, folder, ".worktreeinclude"))) return;
  const named = ["ls-files", "-z", "--others", "--ignored", "--exclude-per-directory=.worktreeinclude"];
  for (const path of fields(await source.run([...named, "--", `:(literal)${folder || "."}`]))) {
    const [from, to] = [join(source.top, path), join(tree, path)];
    if (existsSync(to) || !existsSync(from)) continue;
    await mkdir(dirname(to), { recursive: true });
    // A link is copied as what it leads to, or writing to it would change the original.
    await cp(from, to, { recursive: true, dereference: true, force: false });
  }
}
