import { existsSync } from "node:fs";
import { mkdir, readdir, readFile, rm, writeFile } from "node:fs/promises";
import path from "node:path";
import { lock } from "proper-lockfile";
import writeFileAtomic from "write-file-atomic";
import { fields, joinFields, runGit } from "./git.ts";
import type { Checkpoint } from "./git-checkpoint.ts";
import { type Git, scanFolder, type TreeLimits } from "./git-scan.ts";
import { isInside } from "./real-path.ts";

/** A file in a checkpoint. `mode` is git's: 100644, 100755 or 120000. */
export interface StoredFile {
  mode: string;
  object: string;
}

export interface CheckpointOptions {
  /** `OWNER/NAME`. The checkpoint is safe from `prune` until this ref is used again, or its owner is released. */
  ref?: string | undefined;
  signal?: AbortSignal;
}

const DAMAGED = /index file smaller|corrupt|bad object|bad tree|invalid object|not a git repository/;
const ATTRIBUTES = "* -text -filter -ident -working-tree-encoding\n";
const CONFIG = {
  "core.looseCompression": "1",
  "core.longpaths": "true",
  "core.logAllRefUpdates": "false",
  "user.name": "ACP Host",
  "user.email": "checkpoints@acp-host.invalid",
};
const DEPENDENCY_FOLDERS = [
  ...["node_modules", "bower_components", ".pnpm-store", ".venv", "venv", "__pycache__", ".tox"],
  ...["vendor", "target", "Pods", ".gradle", ".terraform"],
];
/** A running turn may need the copies of the last hour. */
const PRUNE = ["prune", "--expire=1.hour.ago"];
/** Long enough to wait out another window's first checkpoint. */
const LOCK_RETRIES = { retries: 1500, minTimeout: 20, maxTimeout: 200 };

/** The checkpoints of one folder, in a git directory of their own. Several windows may share it. */
export class GitStore {
  constructor(
    readonly gitDir: string,
    readonly folder: string,
    /** Never recorded, even if it lies in the folder. */
    private readonly storage: string,
    private readonly limits: TreeLimits,
  ) {}

  checkpoint({ ref, signal }: CheckpointOptions = {}): Promise<Checkpoint> {
    return this.locked(async () => {
      const git = this.git(signal);
      const checkpoint = await this.record(git).catch(async (error: Error) => {
        // What a finished turn needs is not kept here, so starting over costs only time.
        if (DAMAGED.test(error.message)) await this.empty();
        // Git gives up on a file that changes while it reads it.
        else if (!error.message.startsWith("git update-index")) throw error;
        return this.record(git);
      });
      if (ref) await this.writeRef(`owners/${ref}`, checkpoint.commit);
      return checkpoint;
    });
  }

  /** The files that differ, each as `from` has it. */
  async changes(from: Checkpoint, to: Checkpoint): Promise<Map<string, StoredFile | undefined>> {
    const changes = new Map<string, StoredFile | undefined>();
    if (from.commit === to.commit) return changes;
    const output = fields((await this.git()(["diff-tree", "-r", "-z", from.commit, to.commit])).stdout);
    for (let at = 0; at < output.length; at += 2) {
      const [mode = "", , object = ""] = (output[at] as string).slice(1).split(" ");
      changes.set(output[at + 1] as string, mode === "000000" ? undefined : { mode, object });
    }
    return changes;
  }

  async find({ commit }: Checkpoint, name: string): Promise<StoredFile | undefined> {
    const { stdout } = await this.git()(["--literal-pathspecs", "ls-tree", "-z", commit, "--", name]);
    const [mode = "", type, object = ""] = stdout.toString().split(/\s/, 3);
    return type === "blob" ? { mode, object } : undefined;
  }

  async read(files: readonly StoredFile[]): Promise<Buffer[]> {
    if (files.length === 0) return [];
    const { stdout } = await this.git()(["cat-file", "--batch"], files.map(({ object }) => `${object}\n`).join(""));
    let at = 0;
    return files.map(({ object }) => {
      const start = stdout.indexOf("\n", at) + 1;
      const size = Number(stdout.toString("latin1", at, start).split(" ")[2]);
      if (Number.isNaN(size)) throw new Error(`The checkpoint store has lost object ${object}.`);
      at = start + size + 1;
      return stdout.subarray(start, start + size);
    });
  }

  /** Drops an owner's checkpoints. The store goes with its last owner. */
  release(owner: string): Promise<void> {
    return this.locked(async () => {
      const owners = path.join(this.gitDir, "refs", "owners");
      await rm(path.join(owners, owner), { recursive: true, force: true });
      if ((await readdir(owners).catch(() => [])).length === 0) await rm(this.gitDir, { recursive: true });
      else await this.git()(PRUNE);
    });
  }

  /** Removes the copies that are in no owner's checkpoint. */
  prune(): Promise<void> {
    return this.locked(async () => void (await this.git()(PRUNE)));
  }

  private git(signal?: AbortSignal): Git {
    return (args, input) => runGit({ gitDir: this.gitDir, workTree: this.folder }, args, { input, signal });
  }

  private async locked<T>(work: () => Promise<T>): Promise<T> {
    await mkdir(path.dirname(this.gitDir), { recursive: true, mode: 0o700 });
    // Should the lock be lost, git's own still keeps the index whole.
    const unlock = await lock(this.gitDir, { realpath: false, retries: LOCK_RETRIES, onCompromised: () => {} });
    try {
      await mkdir(this.gitDir, { recursive: true, mode: 0o700 });
      // Left by a git that was killed.
      await rm(path.join(this.gitDir, "index.lock"), { force: true });
      return await work();
    } finally {
      await unlock().catch(() => {});
    }
  }

  private async empty(): Promise<void> {
    await rm(this.gitDir, { recursive: true, force: true });
    await mkdir(this.gitDir, { mode: 0o700 });
  }

  private async prepare(git: Git): Promise<void> {
    const info = path.join(this.gitDir, "info");
    if (!existsSync(path.join(info, "attributes"))) {
      await git(["init", "--quiet", "--template="]);
      const config = Object.entries(CONFIG).map(([key, value]) => `[${key.replace(".", "]\n")} = ${value}\n`);
      await writeFile(path.join(this.gitDir, "config"), config.join(""), { flag: "a" });
      await writeFile(path.join(this.gitDir, "HEAD"), "ref: refs/heads/latest\n");
      await mkdir(info, { recursive: true });
      await writeFile(path.join(info, "attributes"), ATTRIBUTES);
    }
    await writeFile(path.join(info, "exclude"), await this.excludes());
  }

  private async excludes(): Promise<string> {
    const patterns = existsSync(path.join(this.folder, ".gitignore"))
      ? []
      : DEPENDENCY_FOLDERS.map((name) => `${name}/`);
    patterns.push(await readFile(path.join(this.folder, ".git", "info", "exclude"), "utf8").catch(() => ""));
    if (isInside(this.storage, this.folder)) {
      const name = path.relative(this.folder, this.storage).replaceAll(path.sep, "/");
      patterns.push(`/${name.replace(/[*?[\\]/g, "\\$&")}/`);
    }
    return `${patterns.join("\n")}\n`;
  }

  private async record(git: Git): Promise<Checkpoint> {
    await this.prepare(git);
    let scan = await scanFolder(git, this.folder, this.limits);
    const latest = await readFile(path.join(this.gitDir, "refs", "heads", "latest"), "utf8").catch(() => "");
    if (latest && scan.add.some((name) => path.posix.basename(name) === ".gitignore")) {
      // Git goes on recording a file that it has, even once it is ignored.
      const ignored = await git(["ls-files", "-z", "--cached", "--ignored", "--exclude-standard"]);
      await this.forget(git, fields(ignored.stdout));
      scan = await scanFolder(git, this.folder, this.limits);
    }
    await this.forget(git, scan.remove);
    if (scan.add.length > 0) {
      const { stderr } = await git(
        ["update-index", "--add", "--remove", "--replace", "-z", "--stdin"],
        joinFields(scan.add),
      );
      for (const [, name] of stderr.matchAll(/^Ignoring path (.*)$/gm)) scan.leftOut.add(name as string);
    }

    let commit = latest.trim();
    if (!commit || scan.staged || scan.add.length > 0 || scan.remove.length > 0) {
      const tree = (await git(["write-tree"])).stdout.toString().trim();
      commit = (await git(["commit-tree", "-m", "Checkpoint", tree])).stdout.toString().trim();
      await this.writeRef("heads/latest", commit);
    }
    return { folder: this.folder, commit, leftOut: [...scan.leftOut], stamps: [...scan.stamps] };
  }

  private async forget(git: Git, names: string[]): Promise<void> {
    if (names.length > 0) await git(["update-index", "--force-remove", "-z", "--stdin"], joinFields(names));
  }

  /** The same as `git update-ref`, without the cost of a process. */
  private async writeRef(name: string, commit: string): Promise<void> {
    const file = path.join(this.gitDir, "refs", name);
    await mkdir(path.dirname(file), { recursive: true });
    await writeFileAtomic(file, `${commit}\n`, { fsync: false });
  }
}
