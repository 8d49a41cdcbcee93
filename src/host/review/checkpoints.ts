import { createHash } from "node:crypto";
import { join, sep } from "node:path";
import { messageOf } from "../../core/errors.ts";
import { type Checkpoint, covers } from "../../platform/git-checkpoint.ts";
import { TreeTooLargeError } from "../../platform/git-scan.ts";
import { type CheckpointOptions, GitStore, type StoredFile } from "../../platform/git-store.ts";
import { ProcessStartError } from "../../platform/process.ts";
import { realPath } from "../../platform/real-path.ts";
import { ABSENT, type FileState, UNKNOWN } from "./file-state.ts";
import { TREE_LIMITS } from "./limits.ts";

/** The git stores of all folders, which the sessions in a folder share. */
export class Checkpoints {
  readonly root: string;
  /** Finding that out is slow, so it is done once for each window. */
  readonly #tooLarge = new Map<string, Error>();
  readonly #warming = new Map<string, Promise<unknown>>();
  readonly #closed = new AbortController();

  constructor(
    private readonly storage: string,
    private readonly limits = TREE_LIMITS,
  ) {
    this.root = join(storage, "folders");
  }

  store(folder: string): GitStore {
    const name = createHash("sha256").update(folder).digest("hex").slice(0, 24);
    return new GitStore(join(this.root, name), folder, this.storage, this.limits);
  }

  /** Does the slow first checkpoint of each folder ahead of the first prompt. That prompt reports any failure. */
  async warm(folders: readonly string[]): Promise<void> {
    for (const folder of await Promise.all(folders.map(realPath))) {
      if (!this.#warming.has(folder))
        this.#warming.set(folder, this.#takeOne(folder, { signal: this.#closed.signal }).catch(messageOf));
      await this.#warming.get(folder);
    }
  }

  /** `problem` says why a folder has no checkpoint. */
  async take(folders: readonly string[], ref?: string): Promise<{ checkpoints: Checkpoint[]; problem?: string }> {
    const taken: Awaited<ReturnType<Checkpoints["take"]>> = { checkpoints: [] };
    for (const given of folders) {
      try {
        const folder = await realPath(given);
        await this.#warming.get(folder);
        taken.checkpoints.push(await this.#takeOne(folder, { ref }));
      } catch (error) {
        const noGit = error instanceof ProcessStartError && error.reason === "command";
        taken.problem = noGit ? "git is not on PATH" : messageOf(error);
      }
    }
    return taken;
  }

  /** A file as these checkpoints have it. */
  async stateIn(checkpoints: readonly Checkpoint[], path: string): Promise<FileState> {
    const holder = coveringCheckpoint(checkpoints, path);
    if (holder) {
      const stored = await this.store(holder.folder).find(holder, nameIn(holder, path));
      return (await this.statesOf(holder, [stored]))[0] ?? ABSENT;
    }
    const stamps = checkpoints.flatMap((each) => each.stamps.filter(([name]) => join(each.folder, name) === path));
    return stamps[0] ? { kind: "uncopied", bytes: Buffer.from(stamps[0][1]) } : UNKNOWN;
  }

  async statesOf({ folder }: Checkpoint, files: readonly (StoredFile | undefined)[]): Promise<FileState[]> {
    const contents = await this.store(folder).read(files.filter((file) => file !== undefined));
    return files.map((file) => {
      const bytes = file && contents.shift();
      if (!file || !bytes) return ABSENT;
      return { kind: file.mode === "120000" ? "link" : file.mode === "100755" ? "executable" : "file", bytes };
    });
  }

  /** These two need no work tree, so the store stands in for it. */
  pruneStore(gitDir: string): Promise<void> {
    return new GitStore(gitDir, gitDir, this.storage, this.limits).prune();
  }

  release(gitDir: string, owner: string): Promise<void> {
    return new GitStore(gitDir, gitDir, this.storage, this.limits).release(owner);
  }

  /** A turn's own checkpoints go on, since the turns end only as the window closes. */
  dispose(): void {
    this.#closed.abort();
  }

  async #takeOne(folder: string, options: CheckpointOptions): Promise<Checkpoint> {
    const known = this.#tooLarge.get(folder);
    if (known) throw known;
    try {
      return await this.store(folder).checkpoint(options);
    } catch (error) {
      if (error instanceof TreeTooLargeError) this.#tooLarge.set(folder, error);
      throw error;
    }
  }
}

/** A real path is spelt as its folder's real path is, so comparing the text is enough. */
export function coveringCheckpoint(checkpoints: readonly Checkpoint[], path: string): Checkpoint | undefined {
  return checkpoints.find((each) => path.startsWith(prefixOf(each)) && covers(each, nameIn(each, path)));
}

function nameIn(checkpoint: Checkpoint, path: string): string {
  return path.slice(prefixOf(checkpoint).length).replaceAll(sep, "/");
}

function prefixOf({ folder }: Checkpoint): string {
  return folder.endsWith(sep) ? folder : folder + sep;
}
