import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { copyFile, mkdir, rename, rm, stat, utimes } from "node:fs/promises";
import { join, resolve } from "node:path";
import { fields, Git, joinFields } from "./git.ts";

const GITLINK = "160000";

export interface TreeChange {
  path: string;
  /** Undefined where the file is not there. */
  before: { mode: string; id: string } | undefined;
  after: { mode: string; id: string } | undefined;
}

/** One checked-out repository, with the person's configuration and filters but none of their hooks. */
export class Checkout {
  constructor(
    readonly top: string,
    /** A folder of our own, for temporary files. */
    private readonly scratch: string,
    private readonly signal?: AbortSignal,
  ) {}

  async run(args: string[], { index, input }: { index?: string; input?: string } = {}): Promise<Buffer> {
    return (await Git.writing(this.top, this.scratch, index, this.signal).run(args, input)).stdout;
  }

  async line(args: string[], options?: { index?: string; input?: string }): Promise<string> {
    return (await this.run(args, options)).toString().replace(/\r?\n$/, "");
  }

  async indexFile(): Promise<string> {
    return resolve(this.top, await this.line(["rev-parse", "--git-path", "index"]));
  }

  /** The submodules that are checked out. */
  async submodules(): Promise<string[]> {
    if (!existsSync(join(this.top, ".gitmodules"))) return [];
    const entries = fields(await this.run(["ls-files", "-z", "--stage"])).filter((entry) => entry.startsWith(GITLINK));
    const paths = entries.map((entry) => entry.slice(entry.indexOf("\t") + 1));
    return [...new Set(paths)].filter((path) => existsSync(join(this.top, path, ".git")));
  }

  /**
   * Stores every file that git does not ignore, and every one that `index` or the checkout tracks. Returns the tree, and
   * the repositories inside that it leaves out. With `keep`, `index` is brought up to date, which makes the next quick.
   */
  snapshot(index: string, { keep = false } = {}): Promise<{ tree: string; nested: string[] }> {
    return this.#withIndex(async (copy) => {
      if (existsSync(index)) await copyIndex(index, copy);
      const list = async (args: string[], from?: string): Promise<string[]> =>
        fields(await this.run(["ls-files", "-z", "--exclude-standard", ...args], from ? { index: from } : {}));
      await this.run(["add", "--update"], { index: copy });
      const [others, forced] = await Promise.all([
        list(["--others"], copy),
        keep ? list(["--cached", "--ignored"]) : [],
      ]);
      const added = [...others, ...forced.filter((path) => existsSync(join(this.top, path)))];
      const input = joinFields(added.filter((path) => !path.endsWith("/")));
      if (input)
        await this.run(["update-index", "-z", "--add", "--remove", "--replace", "--stdin"], { index: copy, input });
      const tree = await this.line(["write-tree"], { index: copy });
      if (keep) await rename(copy, index);
      return { tree, nested: others.filter((path) => path.endsWith("/")).map((path) => path.slice(0, -1)) };
    });
  }

  /** Makes a worktree at `head`, without a branch, whose files are those of `tree`. `index` becomes that of its files. */
  async addWorktree(folder: string, head: string, tree: string, index: string): Promise<void> {
    // Twice, for a path that is still registered and locked. The lock keeps `git worktree prune` away from it.
    await this.run(["worktree", "add", "--force", "--force", "--detach", "--no-checkout", "--lock", folder, head]);
    const made = new Checkout(folder, this.scratch, this.signal);
    await made.run(["read-tree", "-u", "--reset", tree]);
    await copyIndex(await made.indexFile(), index);
    await made.run(["read-tree", "--reset", head]);
  }

  /** Takes a worktree whose folder is gone off the repository's list. */
  async unregister(folder: string): Promise<void> {
    const listed = (await this.line(["worktree", "list", "--porcelain"])).split("\n");
    const isListed = listed.some((line) => line.startsWith("worktree ") && resolve(line.slice(9)) === folder);
    if (isListed && !existsSync(folder)) await this.run(["worktree", "remove", "--force", "--force", folder]);
  }

  /** Submodules are checkouts of their own, so their commits are left out. */
  async changes(from: string, to: string): Promise<TreeChange[]> {
    const parts = fields(await this.run(["diff-tree", "-r", "-z", "--no-renames", from, to]));
    const changes: TreeChange[] = [];
    for (let at = 0; at < parts.length; at += 2) {
      const [oldMode = "", newMode = "", oldId = "", newId = ""] = (parts[at] ?? "").slice(1).split(" ");
      const side = (mode: string, id: string): TreeChange["before"] =>
        mode === GITLINK || Number(mode) === 0 ? undefined : { mode, id };
      const change = { path: parts[at + 1] ?? "", before: side(oldMode, oldId), after: side(newMode, newId) };
      if (change.before || change.after) changes.push(change);
    }
    return changes;
  }

  /** Writes these files of a tree under `folder`, as a checkout would have them. */
  async extract(tree: string, paths: string[], folder: string): Promise<void> {
    if (paths.length === 0) return;
    await mkdir(folder, { recursive: true });
    await this.#withIndex(async (index) => {
      await this.run(["read-tree", tree], { index });
      await this.run(["checkout-index", "-f", "-z", "--stdin", `--prefix=${folder}/`], {
        index,
        input: joinFields(paths),
      });
    });
  }

  /** A tree with these entries in place of its own. A path without one is taken out. */
  async withEntries(tree: string, entries: { path: string; entry: TreeChange["before"] }[]): Promise<string> {
    if (entries.length === 0) return tree;
    const lines = entries.map(({ path, entry }) => `${entry?.mode ?? 0} ${entry?.id ?? tree}\t${path}`);
    return this.#withIndex(async (index) => {
      await this.run(["read-tree", tree], { index });
      await this.run(["update-index", "-z", "--replace", "--index-info"], { index, input: joinFields(lines) });
      return this.line(["write-tree"], { index });
    });
  }

  /** A new one each time, so that the lock file of a git that was killed stops nothing. */
  async #withIndex<T>(use: (index: string) => Promise<T>): Promise<T> {
    const index = join(this.scratch, `index-${randomUUID()}`);
    return use(index).finally(() => rm(index, { force: true }));
  }
}

/** Git trusts an entry only if its file is older than the index, so the copy must not be newer. */
async function copyIndex(from: string, to: string): Promise<void> {
  const seconds = Math.floor((await stat(from)).mtimeMs / 1000);
  await copyFile(from, to);
  await utimes(to, seconds, seconds);
}
