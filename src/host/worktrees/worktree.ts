import { existsSync } from "node:fs";
import { mkdir, rename, rm, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { Serial } from "../../base/serial.ts";
import { fields } from "../../platform/git.ts";
import { Checkout } from "../../platform/git-worktree.ts";
import { lockJournal } from "../../platform/journal-lock.ts";
import { whenFree } from "../../platform/write-file.ts";
import { bringBack, isRealFolder, removeFolder, setAside } from "./folders.ts";
import { filesIn, type Part, readRecord, type WorktreeRecord, writeRecord } from "./record.ts";

const LOCK_WAIT_MS = 60_000;
const jobs = new Serial();

/**
 * One worktree of ours. Its checkpoints are trees in the person's repository, held by refs of our own. Each step leaves
 * a state that the next can go on from, so the editor may be killed at any of them.
 */
export class Worktree {
  readonly files: ReturnType<typeof filesIn>;

  constructor(readonly home: string) {
    this.files = filesIn(home);
  }

  /** Read each time, since another window may have changed it. */
  get record(): WorktreeRecord {
    const record = readRecord(this.home);
    if (!record) throw new Error("This session's worktree has been deleted for good. Start a new session.");
    return record;
  }

  get cwd(): string {
    return join(this.files.tree, this.record.subfolder);
  }

  get exists(): boolean {
    const { tree, incomplete } = this.files;
    return isRealFolder(tree) && existsSync(join(tree, ".git")) && !existsSync(incomplete);
  }

  /** A part of the person's own repository. */
  source({ path }: Pick<Part, "path">, signal?: AbortSignal): Checkout {
    return new Checkout(join(this.record.repository, path), this.files.scratch, signal);
  }

  begin(parts: Part[], signal?: AbortSignal): Promise<void> {
    return this.#locked(async () => {
      await this.#write({ parts });
      await this.#checkOut(signal);
    });
  }

  /** Stores the files as they are now, if they are there. Gives the parts, and the repositories that were made inside. */
  checkpoint(): Promise<{ parts: Part[]; nested: string[] }> {
    return this.#locked(async () => {
      const nested = this.exists ? await this.#store(this.files.tree) : [];
      return { parts: this.record.parts, nested };
    });
  }

  update(change: (record: WorktreeRecord) => Partial<WorktreeRecord>): Promise<void> {
    return this.#locked(() => this.#write(change(this.record)));
  }

  /** Frees the disk. `restore` brings all back but for installed dependencies. */
  remove(): Promise<void> {
    return this.#locked(async () => {
      const { tree, leaving } = this.files;
      if (this.exists) {
        // Moved first, so that nothing that writes by path can change a file once it is stored.
        await whenFree(() => rename(tree, leaving));
        await this.#store(leaving).catch(async (error) => {
          await rename(leaving, tree);
          throw error;
        });
      }
      await this.#finishRemoval();
      await this.#unregister();
    });
  }

  restore(signal?: AbortSignal): Promise<void> {
    return this.#locked(async () => {
      if (this.exists) return;
      const { tree, incomplete } = this.files;
      // What is left of one that was deleted by hand, or was put in its place, may be somebody's work.
      if (!existsSync(incomplete) && existsSync(tree)) await rename(tree, `${tree}-${Date.now()}`);
      await writeFile(incomplete, "");
      await removeFolder(tree);
      await this.#checkOut(signal);
      await bringBack(this.files.kept, tree);
    });
  }

  /** Deletes the worktree with all that is stored of it. */
  async forget(): Promise<void> {
    await this.#locked(async () => {
      await writeFile(this.files.incomplete, "");
      await removeFolder(this.files.tree);
      await this.#unregister();
      for (const part of this.#reachable()) {
        const refs = await this.source(part).line(["for-each-ref", "--format=delete %(refname)", this.#refs]);
        if (refs) await this.source(part).run(["update-ref", "--stdin"], { input: `${refs}\n` });
      }
    });
    await removeFolder(this.home);
  }

  get #refs(): string {
    return `refs/acp-host/${basename(this.home)}`;
  }

  #index(part: number): string {
    return join(this.home, `index-${part}`);
  }

  /** If its making was killed, the repository may have refs although no part is on record. */
  #reachable(): Pick<Part, "path">[] {
    const { parts, repository } = this.record;
    return (parts.length > 0 ? parts : [{ path: "" }]).filter(({ path }) => existsSync(join(repository, path, ".git")));
  }

  async #checkOut(signal?: AbortSignal): Promise<void> {
    for (const [at, part] of this.record.parts.entries())
      await this.source(part, signal).addWorktree(
        join(this.files.tree, part.path),
        part.head,
        part.files,
        this.#index(at),
      );
    await mkdir(this.cwd, { recursive: true });
    await rm(this.files.incomplete);
  }

  async #store(top: string): Promise<string[]> {
    const [parts, nested]: [Part[], string[]] = [[], []];
    for (const [at, part] of this.record.parts.entries()) {
      const checkout = new Checkout(join(top, part.path), this.files.scratch);
      // A submodule that was taken out stays as it last was.
      if (!existsSync(join(checkout.top, ".git"))) parts.push(part);
      else {
        const found = await checkout.snapshot(this.#index(at), { keep: true });
        const head = await checkout.line(["rev-list", "--max-count=1", "--ignore-missing", "HEAD", "--"]);
        parts.push({ ...part, head: head || part.head, files: found.tree });
        nested.push(...found.nested.map((path) => join(part.path, path)));
      }
    }
    await this.#write({ parts });
    return nested;
  }

  /** What git does not store is moved aside, and only then is anything deleted. */
  async #finishRemoval(): Promise<void> {
    const { leaving, kept, scratch } = this.files;
    if (!isRealFolder(leaving)) return;
    const unstored = await this.#store(leaving);
    for (const [at, { path }] of this.record.parts.entries()) {
      if (!existsSync(join(leaving, path, ".git"))) {
        if (existsSync(join(leaving, path))) unstored.push(path);
        continue;
      }
      const checkout = new Checkout(join(leaving, path), scratch);
      const list = ["ls-files", "-z", "--others", "--ignored", "--exclude-standard", "--directory"];
      const ignored = fields(await checkout.run(list, { index: this.#index(at) }));
      const inner = (await checkout.submodules()).map((name) => join(path, name));
      const isPart = (name: string): boolean => this.record.parts.some((part) => join(part.path) === name);
      unstored.push(...ignored.map((name) => join(path, name)), ...inner.filter((name) => !isPart(name)));
    }
    await setAside(leaving, unstored, kept);
    const trash = join(scratch, `trash-${Date.now()}`);
    await whenFree(() => rename(leaving, trash));
    await removeFolder(trash);
  }

  async #unregister(): Promise<void> {
    for (const part of this.#reachable().toReversed())
      await this.source(part).unregister(join(this.files.tree, part.path));
  }

  /** A ref for each object that the record names comes first, or `git gc` could take it. */
  async #write(change: Partial<WorktreeRecord>): Promise<void> {
    const [old, record] = [this.record, { ...this.record, ...change }];
    const idsOf = ({ parts, applied }: WorktreeRecord, at: number): string[] => {
      const { path, ...ids } = parts[at] ?? {};
      return [...new Set([...Object.values<string>(ids), ...applied.flatMap(({ trees }) => trees[at] ?? [])])];
    };
    const changeRefs = async (
      from: WorktreeRecord,
      to: WorktreeRecord,
      line: (id: string) => string,
    ): Promise<void> => {
      for (const [at, part] of record.parts.entries()) {
        const input = idsOf(to, at)
          .flatMap((id) => (idsOf(from, at).includes(id) ? [] : line(id)))
          .join("");
        if (input) await this.source(part).run(["update-ref", "--stdin"], { input });
      }
    };
    await changeRefs(old, record, (id) => `update ${this.#refs}/${id} ${id}\n`);
    await writeRecord(this.home, record);
    await changeRefs(record, old, (id) => `delete ${this.#refs}/${id}\n`);
  }

  /** One job at a time, across windows. It first finishes what a killed one began. */
  #locked<T>(job: () => Promise<T>): Promise<T> {
    return jobs.run(async () => {
      if (!isRealFolder(this.home) || !this.record) throw new Error(`${this.home} is not a worktree of ACP Host.`);
      const unlock = await lockJournal(this.files.record, { waitMs: LOCK_WAIT_MS, onLost: () => {} });
      if (!unlock) throw new Error("Another window is busy with this worktree. Try again in a moment.");
      try {
        await mkdir(this.files.scratch, { recursive: true });
        await this.#finishRemoval();
        if (this.exists) await bringBack(this.files.kept, this.files.tree);
        return await job();
      } finally {
        await unlock();
      }
    }, this.home);
  }
}
