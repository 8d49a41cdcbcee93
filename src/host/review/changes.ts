import { relative, sep } from "node:path";
import { logged } from "../../base/log.ts";
import { Serial } from "../../base/serial.ts";
import { Emitter } from "../../core/emitter.ts";
import { messageOf } from "../../core/errors.ts";
import { type FileHistory, Ledger } from "../../core/review/ledger.ts";
import { isInBase } from "../../core/review/lines.ts";
import { type EditedRename, type Listed, listChangedFiles } from "../../core/review/list.ts";
import type { ChangedFile, Progress } from "../../core/review/messages.ts";
import { type Author, type EventOf, type RecordEvent, sameVersion, type Version } from "../../core/review/record.ts";
import { summarize } from "../../core/review/unreviewed.ts";
import { FileNames } from "../../platform/file-identity.ts";
import { isInside, realPath } from "../../platform/real-path.ts";
import { Copies } from "./copies.ts";
import { findEditedRenames } from "./edited-renames.ts";
import { type FileState, isRegular } from "./file-state.ts";
import type { SnapshotSpacing } from "./limits.ts";
import { permissionsAt, StartModes } from "./modes.ts";
import { breathe } from "./pace.ts";
import { RecordFile } from "./record-file.ts";
import { Snapshots } from "./snapshots.ts";
import { Staging } from "./staging.ts";
import { fingerprintOf, Weaves } from "./weaves.ts";

const PROGRESS_MS = 400;
const UNSAVED_BYTES = 32 * 2 ** 20;

export interface ChangesListener {
  onError(error: unknown): void;
  /** A job has recorded a turn's changes to this file. The file was `before` when the first of them was made. */
  onTurnChanged?(file: FileHistory, before: Version): Promise<void>;
}

/** The right to add to a record. Only `Changes.run` gives one out, and to one caller at a time. */
export interface Job {
  readonly changes: Changes;
  record(event: RecordEvent): void;
  /** Records that a file went from `before` to `state`, unless those are the same. */
  change(path: string, before: Version, state: FileState, author: Author): Version;
  /** A job saves when it ends. It calls this if it must not go on until what it has recorded is safe. */
  save(durable?: boolean): Promise<void>;
}

/** One work's record and copies, and the list that follows from them. Anyone may read them, and only a job writes. */
export class Changes {
  readonly ledger = new Ledger();
  readonly copies: Copies;
  readonly weaves: Weaves;
  readonly startModes: StartModes;
  readonly staging: Staging;
  /** A path in the record is the name that this gives. */
  readonly names = new FileNames();
  /** The real path of the work's folder. */
  cwd: string;
  readonly loaded: Promise<void>;
  progress: Progress | undefined;
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;
  readonly #file: RecordFile;
  readonly #serial = new Serial();
  readonly #listed = new Map<FileHistory, Listed>();
  /** The files whose place on the list is out of date. */
  readonly #stale = new Set<FileHistory>();
  readonly #turnChanged = new Map<FileHistory, Version>();
  #editedRenames = new Map<string, EditedRename>();
  #list: ChangedFile[] | undefined;
  /** Why nothing may be written here. */
  #refusal: unknown;
  #warned: unknown;
  readonly #job: Job = {
    changes: this,
    record: (event) => this.#record(event),
    change: (path, before, state, author) => {
      const after = this.copies.keep(state, before);
      if (!sameVersion(before, after)) this.#record({ type: "change", path, before, after, author });
      return after;
    },
    save: (durable) => this.#save(durable),
  };

  constructor(
    folder: string,
    cwd: string,
    private readonly listener: ChangesListener,
    spacing?: SnapshotSpacing,
  ) {
    this.cwd = cwd;
    this.copies = new Copies(folder);
    this.weaves = new Weaves(this.copies, new Snapshots(folder, spacing));
    this.startModes = new StartModes(folder);
    this.staging = new Staging(folder);
    this.#file = new RecordFile(folder, this.copies);
    this.loaded = this.#serial.run(() => this.#load());
  }

  /** Runs a job after the earlier ones. What it recorded is then saved and listed. */
  run<T>(work: (job: Job) => T | Promise<T>): Promise<T> {
    return this.#serial.run(async () => {
      if (this.#refusal) throw this.#refusal;
      try {
        return await work(this.#job);
      } finally {
        await this.#save().catch((error) => this.#warn(error));
        await this.#relist();
      }
    });
  }

  /** Like `run`, for work that nobody waits on: a failure shows in the chat. */
  async inBackground(work: (job: Job) => unknown): Promise<void> {
    await this.run(work).catch((error) => this.#warn(error));
  }

  /** Shows a warning in the chat. */
  say(text: string): void {
    this.listener.onError(new Error(text));
  }

  idle(): Promise<void> {
    return this.#serial.idle();
  }

  fileAt(path: string): FileHistory | undefined {
    return this.ledger.files.get(this.names.find(path) ?? path);
  }

  /** Gives the histories of these paths, or of all that is listed. A renamed file is listed at both its paths. */
  filesAt(paths?: readonly string[]): FileHistory[] {
    const chosen = paths ?? this.list().flatMap(({ path, from }) => (from ? [from.path, path] : path));
    return chosen.flatMap((path) => this.fileAt(path) ?? []);
  }

  /** What is still to review. */
  list(): ChangedFile[] {
    this.#list ??= listChangedFiles([...this.#listed.values()], this.#editedRenames);
    return this.#list;
  }

  isListed(file: FileHistory): boolean {
    return this.#listed.has(file);
  }

  /** The path from the work's folder with forward slashes, or the whole path if it lies elsewhere. */
  label(path: string): string {
    const {
      cwd,
      ledger: { broughtTo },
    } = this;
    if (path.startsWith(cwd + sep)) return path.slice(cwd.length + 1).replaceAll(sep, "/");
    if (isInside(path, cwd)) return relative(cwd, path).replaceAll(sep, "/");
    return broughtTo && isInside(path, broughtTo)
      ? `workspace/${relative(broughtTo, path).replaceAll(sep, "/")}`
      : path;
  }

  /** Works through many files without holding up the window, and shows how far it is if that takes a while. */
  async each<T>(doing: Progress["doing"], items: readonly T[], work: (item: T) => unknown): Promise<void> {
    let reportedAt = performance.now();
    try {
      for (const [done, item] of items.entries()) {
        await work(item);
        await breathe();
        if (this.copies.unsavedBytes > UNSAVED_BYTES) await this.copies.save();
        if (performance.now() - reportedAt < PROGRESS_MS || items.length === 1) continue;
        reportedAt = performance.now();
        this.progress = { doing, done, total: items.length };
        this.#changed.emit();
      }
    } finally {
      if (this.progress) {
        this.progress = undefined;
        this.#changed.emit();
      }
    }
  }

  /** Copies go first, since events name them. */
  async #save(durable = false): Promise<void> {
    await this.copies.save(durable);
    if (this.#file.hasUnsaved) await this.#file.save(durable);
  }

  #record(given: RecordEvent): void {
    const event = given.type === "change" ? this.#withPermissions(given) : given;
    this.#file.append(event);
    for (const file of this.ledger.apply(event)) {
      this.#stale.add(file);
      if (event.type === "change" && event.author.turn && !this.#turnChanged.has(file))
        this.#turnChanged.set(file, event.before);
    }
  }

  /** A turn's first change to a file says which permissions the turn found. */
  #withPermissions(event: EventOf<"change">): EventOf<"change"> {
    const { open, files } = this.ledger;
    const { path, before, author } = event;
    const file = files.get(path);
    if (!open || author.turn !== open.id || !isRegular(before) || (file && open.files.has(file))) return event;
    // What is brought in from a worktree is recorded before it is written.
    const permissions = open.broughtTo ? permissionsAt(path, open.broughtTo) : this.startModes.of(open, path);
    return { ...event, permissions };
  }

  async #relist(): Promise<void> {
    const stale = [...this.#stale];
    this.#stale.clear();
    let mayBeRenamed = false;
    await this.each("Listing", stale, async (file) => {
      const listed = file.state === "open" ? await this.#describe(file) : undefined;
      mayBeRenamed ||= Boolean(listed?.fingerprint ?? this.#listed.get(file)?.fingerprint);
      if (listed) this.#listed.set(file, listed);
      else this.#listed.delete(file);
      const before = this.#turnChanged.get(file);
      this.#turnChanged.delete(file);
      if (before)
        await this.listener.onTurnChanged?.(file, before).catch(logged("A document could not follow its file"));
    }).catch((error) => this.#warn(error));
    if (mayBeRenamed)
      this.#editedRenames =
        (await findEditedRenames(this.#listed, this.weaves).catch(logged("Renames could not be found"))) ?? new Map();
    if (stale.length > 0) this.#list = undefined;
    this.#changed.emit();
  }

  async #describe(file: FileHistory): Promise<Listed | undefined> {
    const weave = await this.weaves.of(file);
    const summary = summarize(weave);
    if (!summary) return undefined;
    const { status, uncopied } = summary;
    const listed: Listed = { ...summary, path: file.path, label: this.label(file.path) };
    if (status === "created" && !uncopied) listed.fingerprint = file.current.id;
    if (status === "deleted" && !uncopied) listed.fingerprint = fingerprintOf(weave.content(isInBase));
    return listed;
  }

  /** A full disk fails every job, and once is enough to hear of it. */
  #warn(error: unknown): void {
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    if (cause !== this.#warned) this.say(`Changes may not be undoable. ${messageOf(error)}`);
    this.#warned = cause;
  }

  async #load(): Promise<void> {
    try {
      this.cwd = await realPath(this.cwd);
      await this.copies.open();
      for (const event of await this.#file.read((problem) => this.#warn(problem))) this.ledger.apply(event);
    } catch (error) {
      this.#refusal = error;
      this.#warn(error);
    }
    for (const [path, file] of this.ledger.files) {
      this.names.add(path);
      this.#stale.add(file);
    }
  }
}
