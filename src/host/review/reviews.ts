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
import { handOver } from "./hand-over.ts";
import { foldersIn, prune, type Retention } from "./prune.ts";
import { Review } from "./review.ts";
import type { UndoQuestions } from "./undo-questions.ts";

export interface ReviewsOptions {
  /** A folder of our own, for the checkpoints and copies of all sessions. */
  storage: string;
  questions: UndoQuestions;
  documents?: Documents | undefined;
  events?: FileEvents | undefined;
  /** Without it, nothing is pruned. */
  retention?: (() => Retention) | undefined;
}

const PRUNE_EVERY_MS = 24 * 60 * 60 * 1000;
/** Leaves the machine to the first prompt. */
const PRUNE_DELAY_MS = 60_000;

/** The review of each open session. It needs no editor. */
export class Reviews {
  readonly events: FileEvents;
  readonly documents: Documents;
  readonly #checkpoints: Checkpoints;
  readonly #sessionsFolder: string;
  readonly #byId = new Map<string, Review>();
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

  of({ id }: Session): Review {
    const review = this.#byId.get(id);
    if (!review) throw new Error("This session is closed.");
    return review;
  }

  add(session: Session): Review {
    const review = new Review(session, {
      ...this.options,
      documents: this.documents,
      events: this.events,
      checkpoints: this.#checkpoints,
      changesOf: (id) => this.changesOf(id),
      onAgentWrote: (by, path) => this.#sayIfShared(by, path),
    });
    this.#byId.set(session.id, review);
    review.onDidChange(() => this.#changed.emit());
    const starting = session.onDidChange(() => {
      // Not before the agent has been allowed to start, and not for a stored session that is only being read.
      if (!session.live) return;
      starting.dispose();
      void this.#checkpoints.warm(session.folders).catch((error) => session.warn(error));
      this.#pruneSoon();
    });
    return review;
  }

  async remove({ session, changes, watch }: Review): Promise<void> {
    watch.dispose();
    await changes.idle();
    this.#byId.delete(session.id);
    this.#changed.emit();
  }

  /** For a session that goes on from another, and has had no turn yet. */
  handOver(from: Session, to: Session): Promise<void> {
    return handOver(this.of(from), this.of(to));
  }

  /** One side of a card's edit. A fork's cards name the session that it came from. */
  async copyOf(owner: string, id: string): Promise<string> {
    await this.#byId.get(owner)?.changes.loaded;
    return (this.#byId.get(owner)?.changes.copies ?? (await new Copies(this.#folderOf(owner)).open()))
      .read(id)
      .toString();
  }

  /** Deletes the checkpoints and copies of a session that is closed. A folder's store goes with its last session. */
  async delete(sessionId: string): Promise<void> {
    await this.#byId.get(sessionId)?.changes.idle();
    await rm(this.#folderOf(sessionId), { recursive: true, force: true });
    await rm(join(this.options.storage, "turns", `${sessionId}.json`), { force: true });
    for (const gitDir of await foldersIn(this.#checkpoints.root))
      if (existsSync(join(gitDir, "refs", "owners", sessionId))) await this.#checkpoints.release(gitDir, sessionId);
  }

  async prune(retention: Retention): Promise<void> {
    const folders = await Promise.all(this.all().flatMap(({ session }) => session.folders.map(realPath)));
    const stores = folders.map((folder) => this.#checkpoints.store(folder).gitDir);
    const inUse = (): Set<string> => new Set([...stores, ...[...this.#byId.keys()].map((id) => this.#folderOf(id))]);
    await prune({ ...retention, sessionsFolder: this.#sessionsFolder, checkpoints: this.#checkpoints, inUse });
  }

  dispose(): void {
    clearTimeout(this.#pruneTimer);
    this.#checkpoints.dispose();
    for (const { watch } of this.all()) watch.dispose();
  }

  /** Those of a session that is closed are only for reading. */
  async changesOf(sessionId: string): Promise<Changes> {
    const folder = this.#folderOf(sessionId);
    const onError = logged("The record of an earlier session could not be read");
    const changes = this.#byId.get(sessionId)?.changes ?? new Changes(folder, folder, { onError });
    await changes.loaded;
    return changes;
  }

  /** Once for each file and pair of turns. */
  #sayIfShared(review: Review, path: string): void {
    const turn = review.tracker.open;
    for (const other of this.all()) {
      const theirs = other.tracker.open;
      const key = `${theirs?.record.id} ${path}`;
      if (other === review || !turn || !theirs?.files.byAgent.has(path) || turn.shared.has(key)) continue;
      turn.shared.add(key);
      theirs.shared.add(`${turn.record.id} ${path}`);
      for (const [here, { session }] of [
        [review, other],
        [other, review],
      ] as const) {
        const title = `The session "${session.title}" (${session.agentName}) has also changed ${here.label(path)}.`;
        here.session.record({
          type: "notice",
          severity: "warning",
          title,
          detail: "Check that both changes still work.",
        });
      }
    }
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

  #folderOf(sessionId: string): string {
    if (basename(sessionId) !== sessionId || /^\.*$/.test(sessionId))
      throw new Error(`"${sessionId}" is not a session id.`);
    return join(this.#sessionsFolder, sessionId);
  }
}
