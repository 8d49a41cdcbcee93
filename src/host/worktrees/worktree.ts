import { existsSync } from "node:fs";
import { mkdir, rename, writeFile } from "node:fs/promises";
import { join, relative } from "node:path";
import { logged } from "../../base/log.ts";
import { Serial } from "../../base/serial.ts";
import { attach } from "../../platform/git-clone.ts";
import { filesIn as storedFilesIn } from "../../platform/git-objects.ts";
import { Snapshots } from "../../platform/git-snapshots.ts";
import { lockJournal } from "../../platform/journal-lock.ts";
import type { ProcessOptions } from "../../platform/process.ts";
import { isInside } from "../../platform/real-path.ts";
import { whenFree } from "../../platform/write-file.ts";
import { isDependency, isRealFolder, removeFolder, removeNamed, statsOf } from "./folders.ts";
import { stampsOf } from "./left-out.ts";
import { WORKTREE_LIMITS } from "./limits.ts";
import { migrate, removeFirstFormat } from "./migrate.ts";
import { notWork } from "./not-work.ts";
import { placeOf } from "./project.ts";
import {
  type Files,
  filesIn,
  isCurrent,
  readRecord,
  type StoredRecord,
  type WorktreeRecord,
  writeRecord,
} from "./record.ts";
import { removeStores } from "./review-stores.ts";
import { type Leave, noteWorking, whoIsWorking } from "./working.ts";

const LOCK_WAIT_MS = 60_000;
const jobs = new Serial();

/** Stores a change to the record. Only a job that holds the worktree's lock has one. */
export type Update = (change: Partial<WorktreeRecord>) => Promise<WorktreeRecord>;

/**
 * One worktree of ours. It needs nothing of the person's repository once it is made. Each step leaves a state that the
 * next can go on from, so the editor may be killed at any of them.
 */
export class Worktree {
  readonly files: Files;
  readonly store: Snapshots;

  constructor(
    readonly home: string,
    /** Starts a program in its sandbox. That needs a session, and gives nothing if it is not confined. */
    readonly confine?: (options: ProcessOptions) => Promise<ProcessOptions> | undefined,
  ) {
    this.files = filesIn(home);
    this.store = new Snapshots(this.files.store, WORKTREE_LIMITS);
  }

  /** Read each time, since another window may have changed it. */
  get record(): StoredRecord {
    const record = readRecord(this.home);
    if (!record) throw new Error("This session's worktree has been deleted for good. Start a new session.");
    return record;
  }

  get cwd(): string {
    return join(this.files.tree, this.record.subfolder);
  }

  /** The branch that its work was last put on. */
  get branch(): string | undefined {
    const { record } = this;
    return isCurrent(record) ? record.branch?.name : undefined;
  }

  get exists(): boolean {
    const { tree, incomplete } = this.files;
    return isRealFolder(tree) && existsSync(join(tree, ".git")) && !existsSync(incomplete);
  }

  /** Where its ignored files are, whether it is there or deleted. */
  get top(): string {
    return this.exists ? this.files.tree : this.files.kept;
  }

  /** Runs a job alone, across windows. It first finishes what a killed one began. The trees on record stay meanwhile. */
  locked<T>(job: (record: WorktreeRecord, update: Update) => T | Promise<T>): Promise<T> {
    return this.#alone(async () => {
      await migrate(this.home, this.store);
      await this.#finishRemoval();
      return job(this.#current, (change) => this.#update(change));
    });
  }

  /** Like `locked`, once the files are stored as they are now. */
  stored<T>(job: (record: WorktreeRecord, update: Update) => T | Promise<T>): Promise<T> {
    return this.locked(async (record, update) =>
      job(this.exists ? await this.#store(this.files.tree) : record, update),
    );
  }

  checkpoint(): Promise<WorktreeRecord> {
    return this.stored((record) => record);
  }

  /** Until the function that it gives is called, no window applies or deletes this worktree. */
  enter(who: string): Promise<Leave> {
    return this.locked(async ({ beforeCommand }, update) => {
      if (beforeCommand) await update({ beforeCommand: undefined });
      return noteWorking(this.files.working, who);
    });
  }

  async requireRest(): Promise<void> {
    const who = await whoIsWorking(this.files.working);
    if (who !== undefined) throw new Error(`${who} is still working in this worktree. Wait, or stop it.`);
  }

  /** Runs a command of ours. What it writes is no part of the work, unless somebody else works here meanwhile. */
  async asCommand<T>(who: string, run: () => Promise<T>): Promise<T> {
    const { tree, working } = this.files;
    const { earlier, leave } = await this.stored(async ({ work, leftOut }, update) => {
      await update({ beforeCommand: (await whoIsWorking(working)) === undefined ? work : undefined });
      return { earlier: await stampsOf(tree, leftOut), leave: await noteWorking(working, who) };
    });
    const account = async ({ beforeCommand, files, leftOut, stamps }: WorktreeRecord): Promise<void> => {
      if (!beforeCommand || !this.exists) return;
      const written = [...(await stampsOf(tree, leftOut))].filter(([name, stamp]) => earlier.get(name) !== stamp);
      const commands = { before: beforeCommand, after: files };
      await this.#update({ commands, beforeCommand: undefined, stamps: [...new Map([...stamps, ...written])] });
      await this.#store(tree);
    };
    return run().finally(() => this.stored(account).finally(leave));
  }

  /** Frees the disk. `restore` brings all back but for installed dependencies. */
  remove(): Promise<void> {
    return this.locked(async () => {
      if (!this.exists) return;
      await this.requireRest();
      // Moved first, so that nothing that writes by path can change a file once it is stored.
      await whenFree(() => rename(this.files.tree, this.files.leaving));
      await this.#finishRemoval();
    });
  }

  restore(signal?: AbortSignal): Promise<void> {
    return this.locked(async ({ files, parts, subfolder }) => {
      if (this.exists) return;
      const { tree, kept, git } = this.files;
      await this.store.write(files, kept, undefined, signal);
      // One that was deleted by hand has lost its `.git` files. The top's is written last, and so stands for all.
      for (const { path, gitDir } of existsSync(join(kept, ".git")) ? [] : parts.toReversed())
        if (isRealFolder(join(kept, path))) await attach(join(kept, path), join(git, gitDir));
      await mkdir(join(kept, subfolder), { recursive: true });
      // What is left of one that was deleted by hand, or was put in its place, may be somebody's work.
      if (statsOf(tree)) await rename(tree, `${tree}-${Date.now()}`);
      await whenFree(() => rename(kept, tree));
    });
  }

  /** For a project that has moved, or was cloned again. `folder` is anywhere in its repository. */
  async moveTo(folder: string): Promise<void> {
    const { repository, subfolder: chosen } = await placeOf(folder);
    if (isInside(repository, this.home) || isInside(this.home, repository))
      throw new Error(`${folder} cannot be the project, since its repository has the worktree's own files.`);
    await this.#alone(() => {
      const { record } = this;
      return writeRecord(this.home, {
        ...record,
        repository,
        project: join(folder, relative(chosen, record.subfolder)),
      });
    });
  }

  /** Deletes the worktree with all that is stored of it. */
  async forget(): Promise<void> {
    await this.#alone(async () => {
      await this.requireRest();
      await writeFile(this.files.incomplete, "");
      await removeFirstFormat(this.home);
      await removeStores(this.files);
      // The record goes last, so that what a kill leaves is still listed.
      const { record, incomplete, ...folders } = this.files;
      for (const folder of Object.values(folders)) await removeFolder(folder);
    });
    await removeFolder(this.home);
  }

  /** False if its making or its deletion for good was cut short. */
  get isWhole(): boolean {
    const { record } = this;
    return record.version === 1 ? record.parts.length > 0 : isCurrent(record) && !existsSync(this.files.incomplete);
  }

  get #current(): WorktreeRecord {
    const { record } = this;
    if (isCurrent(record) && this.isWhole) return record;
    throw new Error("This worktree is only half there, and holds no work. Delete it for good in Manage Worktrees.");
  }

  async #update(change: Partial<WorktreeRecord>): Promise<WorktreeRecord> {
    const [old, record] = [this.#current, { ...this.#current, ...change }];
    if (JSON.stringify(old) !== JSON.stringify(record)) await writeRecord(this.home, record);
    return record;
  }

  async #store(top: string): Promise<WorktreeRecord> {
    const { store } = this;
    const old = this.#current;
    const { tree: files, leftOut } = await store.take(top, old.baseline);
    const work = await store.withFiles(files, await notWork(store.git, top, { ...old, files, leftOut }));
    const record = await this.#update({ files, leftOut, work });
    const { baseline, commands, beforeCommand } = record;
    const trees = [baseline, files, work, commands?.before, commands?.after, beforeCommand];
    if (files !== old.files)
      await store
        .keepOnly(trees.filter((tree) => tree !== undefined))
        .catch(logged("A worktree's store was not pruned"));
    return record;
  }

  /** Only what the store has, or a package manager makes again, is deleted. Whatever else is there stays in `kept`. */
  async #finishRemoval(): Promise<void> {
    const { tree, leaving, kept } = this.files;
    if (!isRealFolder(leaving)) return;
    const { files, leftOut } = await this.#store(leaving).catch(async (error) => {
      await rename(leaving, tree);
      throw error;
    });
    // From a Bring It Back that was given up, before somebody made the folder again by hand.
    if (statsOf(kept)) await rename(kept, `${tree}-${Date.now()}`);
    await whenFree(() => rename(leaving, kept));
    const stored = await storedFilesIn(this.store.git, files);
    await removeNamed(kept, [...stored.keys(), ...leftOut.filter(isDependency)]);
  }

  #alone<T>(job: () => Promise<T>): Promise<T> {
    return jobs.run(async () => {
      if (!this.record || !isRealFolder(this.home)) throw new Error(`${this.home} is not a worktree of ACP Host.`);
      const unlock = await lockJournal(this.files.record, { waitMs: LOCK_WAIT_MS, onLost: () => {} });
      if (!unlock) throw new Error("Another window is busy with this worktree. Try again in a moment.");
      return job().finally(unlock);
    }, this.home);
  }
}
