import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { join, sep } from "node:path";
import { logged } from "../../base/log.ts";
import { Serial } from "../../base/serial.ts";
import { messageOf } from "../../core/errors.ts";
import { folded, isSameFile } from "../../platform/file-identity.ts";
import type { Git } from "../../platform/git.ts";
import { type Checkpoint, covers } from "../../platform/git-checkpoint.ts";
import { filesIn, kindOf, readFiles, type StoredFile } from "../../platform/git-objects.ts";
import { TreeTooLargeError } from "../../platform/git-scan.ts";
import { type CheckpointOptions, GitStore } from "../../platform/git-store.ts";
import { ProcessStartError } from "../../platform/process.ts";
import { realPath } from "../../platform/real-path.ts";
import { borrowedFor, noteStore } from "../worktrees/review-stores.ts";
import { ABSENT, type FileState } from "./file-state.ts";
import { TREE_LIMITS } from "./limits.ts";

export interface Taken {
  checkpoints: Checkpoint[];
  /** Why a folder has none. */
  problem?: string;
}

/** The git stores of all folders, which the sessions in a folder share. */
export class Checkpoints {
  readonly root: string;
  readonly #tooLarge = new Map<string, TreeTooLargeError>();
  readonly #warming = new Map<string, Promise<unknown>>();
  readonly #taking = new Serial();
  readonly #closed = new AbortController();

  constructor(
    private readonly storage: string,
    private readonly limits = TREE_LIMITS,
  ) {
    this.root = join(storage, "folders");
  }

  store(folder: string): GitStore {
    const name = createHash("sha256").update(folder).digest("hex").slice(0, 24);
    return new GitStore(join(this.root, name), folder, this.storage, this.limits, borrowedFor(folder));
  }

  git({ folder }: Checkpoint): Git {
    return this.store(folder).git();
  }

  /** Does the slow first checkpoint of each folder ahead of the first prompt. That prompt reports any failure. */
  async warm(folders: readonly string[]): Promise<void> {
    for (const folder of await Promise.all(folders.map(realPath))) {
      if (this.#closed.signal.aborted) return;
      if (!this.#warming.has(folder)) {
        const taking = this.#takeOne(folder, { signal: this.#closed.signal });
        this.#warming.set(folder, taking.catch(logged("A folder's first checkpoint failed")));
      }
      await this.#warming.get(folder);
    }
  }

  async take(folders: readonly string[], owner?: CheckpointOptions["owner"]): Promise<Taken> {
    const taken: Taken = { checkpoints: [] };
    for (const given of folders) {
      const take = async (): Promise<Checkpoint> => {
        const folder = await realPath(given);
        await this.#warming.get(folder);
        return this.#takeOne(folder, { owner });
      };
      try {
        taken.checkpoints.push(await this.#taking.run(take, given));
      } catch (error) {
        const noGit = error instanceof ProcessStartError && error.reason === "command";
        taken.problem = noGit ? "git is not on PATH" : messageOf(error);
      }
    }
    return taken;
  }

  /** A file as these checkpoints have it. Undefined if they know nothing of it. */
  async stateIn(checkpoints: readonly Checkpoint[], path: string): Promise<FileState | undefined> {
    const holder = coveringCheckpoint(checkpoints, path);
    if (holder) {
      const name = nameIn(holder, path) ?? "";
      const stored =
        (await filesIn(this.git(holder), holder.commit, [name])).get(name) ?? (await this.#respelt(holder, name));
      return withStates(this.git(holder), [stored], (next) => next());
    }
    const stamps = checkpoints.flatMap((each) => each.stamps.filter(([name]) => name === nameIn(each, path)));
    return stamps[0] && { kind: "uncopied", bytes: Buffer.from(stamps[0][1]) };
  }

  /** These two need no work tree, so the store stands in for it. */
  pruneStore(gitDir: string): Promise<void> {
    return new GitStore(gitDir, gitDir, this.storage, this.limits).prune();
  }

  release(gitDir: string, owner: string): Promise<void> {
    return new GitStore(gitDir, gitDir, this.storage, this.limits).release(owner);
  }

  /** Stops the first checkpoints. A turn's own are waited for, also one that its turn has given up on. */
  async dispose(): Promise<void> {
    this.#closed.abort();
    await Promise.all([...this.#warming.values(), this.#taking.idle()]);
  }

  /** Git keeps the spelling that it first saw, and on macOS composes accents. Taken for new, the file would be deleted by an undo. */
  async #respelt(checkpoint: Checkpoint, name: string): Promise<StoredFile | undefined> {
    const { folder, commit } = checkpoint;
    const otherCase = name === name.toLowerCase() ? name.toUpperCase() : name.toLowerCase();
    const spellings = [otherCase, name.normalize("NFC"), name.normalize("NFD")];
    if (!spellings.some((other) => other !== name && existsSync(join(folder, other)))) return undefined;
    const key = folded(name);
    for (const [other, stored] of await filesIn(this.git(checkpoint), commit))
      if (folded(other) === key && isSameFile(join(folder, other), join(folder, name))) return stored;
    return undefined;
  }

  async #takeOne(folder: string, options: CheckpointOptions): Promise<Checkpoint> {
    const known = this.#tooLarge.get(folder);
    if (known?.stillHolds) throw known;
    this.#tooLarge.delete(folder);
    if (!existsSync(folder)) throw new Error(`${folder} has been moved or deleted`);
    try {
      const store = this.store(folder);
      await noteStore(folder, store.gitDir);
      return await store.checkpoint(options);
    } catch (error) {
      if (error instanceof TreeTooLargeError) this.#tooLarge.set(folder, error);
      throw error;
    }
  }
}

/** Gives `use` a function that returns the state of each file in turn. They all come from one process. */
export async function withStates<T>(
  git: Git,
  files: readonly (StoredFile | undefined)[],
  use: (next: () => Promise<FileState>) => Promise<T>,
): Promise<T> {
  const contents = readFiles(
    git,
    files.filter((file) => file !== undefined),
  );
  let at = 0;
  return use(async () => {
    const file = files[at++];
    if (!file) return ABSENT;
    const { value, done } = await contents.next();
    if (done) throw new Error(`git did not give the object ${file.object}.`);
    return { kind: kindOf(file), bytes: value };
  }).finally(() => contents.return(undefined));
}

export function coveringCheckpoint(checkpoints: readonly Checkpoint[], path: string): Checkpoint | undefined {
  return checkpoints.find((each) => {
    const name = nameIn(each, path);
    return name !== undefined && covers(each, name);
  });
}

/** A real path is spelt as its folder's real path is, so comparing the text is enough. */
export function nameIn({ folder }: { folder: string }, path: string): string | undefined {
  const prefix = folder.endsWith(sep) ? folder : folder + sep;
  return path.startsWith(prefix) ? path.slice(prefix.length).replaceAll(sep, "/") : undefined;
}
