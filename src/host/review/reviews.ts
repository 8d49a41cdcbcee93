import { existsSync } from "node:fs";
import { mkdir, rm, stat, writeFile } from "node:fs/promises";
import { basename, join } from "node:path";
import { logged } from "../../base/log.ts";
import { Emitter } from "../../core/emitter.ts";
import { realPath } from "../../platform/real-path.ts";
import { type Documents, noDocuments } from "../files/documents.ts";
import { FileEvents } from "../files/file-events.ts";
import type { Session } from "../sessions/session.ts";
import { Changes } from "./changes.ts";
import { Checkpoints } from "./checkpoints.ts";
import { Copies } from "./copies.ts";
import type { Gap } from "./gap.ts";
import type { SnapshotSpacing } from "./limits.ts";
import { foldersIn, prune, type Retention } from "./prune.ts";
import { Review } from "./review.ts";
import { Turns } from "./turns.ts";
import { UndoNote } from "./undo-note.ts";
import type { UndoQuestions } from "./undo-questions.ts";

export interface ReviewsOptions {
  /** A folder of our own, for the checkpoints and copies of all sessions. */
  storage: string;
  questions: UndoQuestions;
  documents?: Documents | undefined;
  events?: FileEvents | undefined;
  /** Without it, nothing is pruned. */
  retention?: (() => Retention) | undefined;
  snapshotSpacing?: SnapshotSpacing | undefined;
}

const PRUNE_EVERY_MS = 24 * 60 * 60 * 1000;
/** Leaves the machine to the first prompt. */
const PRUNE_DELAY_MS = 60_000;

/** The review of each work that has a session open. It needs no editor. */
export class Reviews {
  readonly events: FileEvents;
  readonly documents: Documents;
  readonly #checkpoints: Checkpoints;
  readonly #sessionsFolder: string;
  readonly #byId = new Map<string, Review>();
  readonly #records = new Map<string, Changes>();
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;
  #pruneTimer: NodeJS.Timeout | undefined;

  constructor(private readonly options: ReviewsOptions) {
    this.documents = options.documents ?? noDocuments;
    this.events = options.events ?? new FileEvents();
    this.#checkpoints = new Checkpoints(options.storage);
    this.#sessionsFolder = join(options.storage, "sessions");
  }

  all(): Review[] {
    return [...this.#byId.values()];
  }

  /** Gives the review of the session's work, which its other open sessions have too. */
  join(session: Session, gap: Gap | undefined): Review {
    const review = this.#byId.get(session.work.id) ?? this.#add(session);
    review.join(session, gap);
    const starting = session.onDidChange(() => {
      // Not before the agent has been allowed to start, and not for a stored session that is only being read.
      if (!session.live) return;
      starting.dispose();
      void this.#checkpoints.warm(session.folders).catch((error) => session.warn(error));
      this.#pruneSoon();
    });
    return review;
  }

  async leave(session: Session, review: Review): Promise<void> {
    await review.settled();
    review.leave(session);
    if (!review.isInUse) {
      review.dispose();
      this.#records.delete(review.id);
      this.#byId.delete(review.id);
    }
    this.#changed.emit();
  }

  /** One side of a card's edit. A fork's cards name the work that it came from. */
  async copyOf(owner: string, id: string): Promise<string> {
    await this.#records.get(owner)?.loaded;
    return (this.#records.get(owner)?.copies ?? (await new Copies(this.#folderOf(owner)).open())).read(id).toString();
  }

  /** Deletes the checkpoints and copies of a work that has no session left. A folder's store goes with its last work. */
  async delete(workId: string): Promise<void> {
    await this.#byId.get(workId)?.settled();
    await rm(this.#folderOf(workId), { recursive: true, force: true });
    await rm(join(this.options.storage, "turns", `${workId}.json`), { force: true });
    for (const gitDir of await foldersIn(this.#checkpoints.root))
      if (existsSync(join(gitDir, "refs", "owners", workId))) await this.#checkpoints.release(gitDir, workId);
  }

  async prune(retention: Retention): Promise<void> {
    const folders = await Promise.all(this.all().flatMap(({ folders }) => folders.map(realPath)));
    const stores = folders.map((folder) => this.#checkpoints.store(folder).gitDir);
    const inUse = (): Set<string> => new Set([...stores, ...[...this.#byId.keys()].map((id) => this.#folderOf(id))]);
    await prune({ ...retention, sessionsFolder: this.#sessionsFolder, checkpoints: this.#checkpoints, inUse });
  }

  dispose(): Promise<void> {
    clearTimeout(this.#pruneTimer);
    for (const review of this.all()) review.dispose();
    return this.#checkpoints.dispose();
  }

  /** Gives a work's turns, also if it has no session open. */
  async turnsOf(workId: string): Promise<Turns> {
    return new Turns(await this.#changesOf(workId));
  }

  /** Makes the note on undone edits for a session that has joined. */
  undoNoteFor(session: Session): UndoNote {
    return new UndoNote(session, this.#records.get(session.work.id) as Changes, async () => {
      const source = session.saved.get("cameFrom");
      return source === undefined ? undefined : this.#changesOf(source);
    });
  }

  /** The record of a work with no session open is only for reading. */
  async #changesOf(workId: string): Promise<Changes> {
    const folder = this.#folderOf(workId);
    const onError = logged("The record of an earlier session could not be read");
    const changes = this.#records.get(workId) ?? new Changes(folder, folder, { onError });
    await changes.loaded;
    return changes;
  }

  #add(first: Session): Review {
    const review = new Review(first, {
      ...this.options,
      documents: this.documents,
      events: this.events,
      checkpoints: this.#checkpoints,
      all: () => this.all(),
      open: (listener) => {
        const changes = new Changes(this.#folderOf(first.work.id), first.cwd, listener, this.options.snapshotSpacing);
        this.#records.set(first.work.id, changes);
        return changes;
      },
    });
    this.#byId.set(review.id, review);
    review.onDidChange(() => this.#changed.emit());
    return review;
  }

  /** A method of its own, since a timer keeps alive all that is in scope where it is set. */
  #pruneSoon(): void {
    this.#pruneTimer ??= setTimeout(() => this.#pruneDaily().catch(logged("Pruning failed")), PRUNE_DELAY_MS).unref();
  }

  async #pruneDaily(): Promise<void> {
    const { storage, retention } = this.options;
    const marker = join(storage, "pruned");
    const last = await stat(marker).catch(() => undefined);
    if (!retention || Date.now() - (last?.mtimeMs ?? 0) < PRUNE_EVERY_MS) return;
    await mkdir(storage, { recursive: true, mode: 0o700 });
    await writeFile(marker, "");
    await this.prune(retention());
  }

  #folderOf(workId: string): string {
    if (basename(workId) !== workId || /^\.*$/.test(workId))
      throw new Error(`"${workId}" is not the id of a piece of work.`);
    return join(this.#sessionsFolder, workId);
  }
}
