import { join } from "node:path";
import type { FileService } from "../../core/agent.ts";
import { Emitter } from "../../core/emitter.ts";
import type { FileHistory } from "../../core/review/ledger.ts";
import { type Content, isInBase } from "../../core/review/lines.ts";
import type { ChangedFile, ChangeTotal } from "../../core/review/messages.ts";
import { type UnreviewedHunk, unreviewedHunks } from "../../core/review/unreviewed.ts";
import { isPrompt } from "../../core/thread/attempts.ts";
import { type Documents, followDisk } from "../files/documents.ts";
import type { FileEvents } from "../files/file-events.ts";
import { createFileService, type FileServiceOptions } from "../files/file-service.ts";
import type { Session } from "../sessions/session.ts";
import type { Turn } from "../sessions/turn.ts";
import type { Work } from "../work/work.ts";
import { type Side, sayIfBothChanged } from "./both-changed.ts";
import { Bounds } from "./bounds.ts";
import { type Brought, type BroughtIn, bringIn, type Change } from "./bring-in.ts";
import { type CardServices, Cards } from "./cards.ts";
import type { Changes, ChangesListener } from "./changes.ts";
import { type Checkpoints, coveringCheckpoint } from "./checkpoints.ts";
import { type FileState, isRegular, readState, readStateWhenFree } from "./file-state.ts";
import type { Gap } from "./gap.ts";
import { followGapCalls } from "./gap-calls.ts";
import { keepFiles, keepHunk } from "./keep.ts";
import { Presence } from "./presence.ts";
import { publishReview, totalOf } from "./slices.ts";
import { Tracker } from "./tracker.ts";
import { type TurnSummary, Turns } from "./turns.ts";
import { Uncommitted } from "./uncommitted.ts";
import { Undo, type UndoServices } from "./undo.ts";
import type { UndoQuestions } from "./undo-questions.ts";
import { Watch } from "./watch.ts";

export interface ReviewServices {
  /** Holds `turns/`. */
  storage: string;
  /** Opens the work's record. */
  open(listener: ChangesListener): Changes;
  checkpoints: Checkpoints;
  documents: Documents;
  events: FileEvents;
  questions: UndoQuestions;
  /** The reviews of this window. */
  all(): Review[];
}

/**
 * What one piece of work has changed, and the ways to keep or undo it. The sessions of that work share it. Other features
 * reach the record only through this class.
 */
export class Review {
  readonly work: Work;
  readonly folders: readonly string[];
  readonly turns: Turns;
  readonly undo: Undo;
  readonly uncommitted: Uncommitted;
  private readonly changes: Changes;
  private readonly tracker: Tracker;
  private readonly watch: Watch;
  readonly #bounds: Bounds;
  readonly #writing: UndoServices;
  readonly #sessions = new Set<Session>();
  /** The session that joined last, or whose turn began last. */
  #latest: Session;
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;

  constructor(
    first: Session,
    private readonly services: ReviewServices,
  ) {
    const { storage, checkpoints, documents, events, questions } = services;
    const { id } = first.work;
    this.work = first.work;
    this.folders = first.folders;
    this.#latest = first;
    const changes = services.open({
      onError: (error) => this.session.warn(error),
      onTurnChanged: (file, before) => this.#showInEditor(file, before),
    });
    const tracker = new Tracker(this, changes, checkpoints, new Presence(join(storage, "turns"), id));
    this.changes = changes;
    this.tracker = tracker;
    this.turns = new Turns(changes);
    this.watch = new Watch(id, changes, tracker, events);
    const onWritten = (written: { path: string; before: FileState | undefined; after: FileState }): void =>
      events.wrote({ ...written, by: { session: id } });
    this.#writing = { changes, tracker, documents, questions, onWritten };
    this.undo = new Undo(this, this.#writing);
    this.uncommitted = new Uncommitted(changes, tracker);
    changes.onDidChange(() => this.#publish());
    tracker.onDidChange(() => this.#publish());
    this.#bounds = new Bounds(changes, tracker, this.watch);
  }

  get id(): string {
    return this.work.id;
  }

  /** The session in whose chat there is something to say: the one at work, or else one in view, or else the latest. */
  get session(): Session {
    const sessions = [this.#latest, ...this.#sessions].filter(
      (session) => this.#sessions.has(session) && !session.isClosed,
    );
    return sessions.find(({ turn }) => turn) ?? sessions.find(({ visible }) => visible) ?? sessions[0] ?? this.#latest;
  }

  get isInUse(): boolean {
    return this.#sessions.size > 0;
  }

  /** Shows the changes in a session's chat, and takes its tool calls as evidence of who made them. */
  join(session: Session, gap: Gap | undefined): void {
    const { changes, tracker, watch } = this;
    const { documents } = this.services;
    const onChanged: CardServices["onChanged"] = (...change) => this.#agentWrote(...change);
    const cards = new Cards(session, { changes, tracker, watch, documents, onChanged });
    const onEntry = gap && followGapCalls(gap, changes, tracker);
    session.onEvent((event, [index = -1]) => {
      watch.agentSpoke();
      if (event.type === "notice" && event.rewind) this.#publish();
      onEntry?.(session.thread.entries[index]);
      cards.onEvent(event, index);
    });
    session.onDidChange(() => this.#sessions.has(session) && this.#bounds.followOwnWork([...this.#sessions]));
    this.#bounds.join(gap);
    this.#sessions.add(session);
    this.#latest = session;
    if (this.#sessions.size > 1) this.#publish();
  }

  leave(session: Session): void {
    this.#sessions.delete(session);
  }

  dispose(): void {
    this.watch.dispose();
  }

  beginTurn(turn: Turn): Promise<void> {
    this.#latest = this.session;
    return this.#bounds.begin(turn);
  }

  /** The running turn began in an earlier window. Resolves once its record is open again. */
  rejoinTurn(): Promise<void> {
    return this.#bounds.rejoin();
  }

  /** This is also called for a turn that was stopped before `beginTurn`. */
  endTurn(): Promise<void> {
    return this.#bounds.end();
  }

  /** The window ends and the agent goes on. If that wakes with no window, its work is told from what came before. */
  beforeGap(): void {
    void this.changes.inBackground((job) => this.tracker.beforeGap(job));
  }

  /** Lets a turn go on that waits for its checkpoint. */
  skipCheckpoint(): void {
    this.tracker.skip();
  }

  /** Resolves once all that has been asked of review so far is recorded and listed. */
  settled(): Promise<void> {
    return this.#bounds.settled();
  }

  /** Records what has changed on disk. During a turn, that takes a checkpoint now. */
  scan(): Promise<void> {
    return this.changes.run((job) => this.tracker.recordDisk(job));
  }

  /** These files or folders have changed on disk, or any may have. */
  refresh(paths?: readonly string[]): Promise<void> {
    return this.watch.refresh(paths);
  }

  /** Whether a write to this path matters here. */
  caresAbout(path: string): boolean {
    return this.watch.caresAbout(path);
  }

  /** The latest turn that has not been undone, even if it changed nothing. A question of ours, as for a draft, is none. */
  get lastTurn(): TurnSummary | undefined {
    const prompts = [...this.#sessions].flatMap(({ thread }) => thread.entries.filter(isPrompt));
    const ours = new Set(
      prompts.flatMap(({ id, purpose }) => (purpose === "aside" || purpose === "compact" ? id : [])),
    );
    const counts = (id: string): boolean => !ours.has(id) || this.turns.filesOf([id]).length > 0;
    return this.turns.all().findLast(({ id, isUndone }) => !isUndone && counts(id));
  }

  /** The names of the agents that have changed this file, or any. */
  agentsOf(path?: string): string[] {
    const names = this.turns.agentsOf(path);
    return names.length > 0 ? names : [this.session.agentName];
  }

  /** Tells of a path whether it is in the work's folders, and not ignored there. */
  async ordinaryFiles(): Promise<(path: string) => boolean> {
    const { checkpoints } = await this.services.checkpoints.take(this.folders);
    return (path) => coveringCheckpoint(checkpoints, path) !== undefined;
  }

  /** What is still to review. */
  files(): ChangedFile[] {
    return this.changes.list();
  }

  /** Undefined unless the file has changes to review. Its `revision` grows whenever those may have changed. */
  listed(given: string): { path: string; isGone: boolean; revision: number } | undefined {
    const file = this.changes.fileAt(given);
    if (!file || !this.changes.isListed(file)) return undefined;
    return { path: file.path, isGone: file.current.kind === "absent", revision: file.steps.length };
  }

  /** Gives a file without its unreviewed changes and with them, and the hunks between the two. */
  async unreviewed(path: string): Promise<{ before: Content; after: Content; hunks: UnreviewedHunk[] } | undefined> {
    const file = this.changes.fileAt(path);
    const weave = file && (await this.changes.weaves.of(file));
    return weave && { before: weave.content(isInBase), after: weave.content(), hunks: unreviewedHunks(weave) };
  }

  get total(): ChangeTotal {
    return totalOf(this.files());
  }

  label(path: string): string {
    return this.changes.label(path);
  }

  /** A renamed file is kept or undone at both its paths. */
  pathsOf(path: string): string[] {
    const from = this.files().find((file) => file.path === path)?.from;
    return from ? [from.path, path] : [path];
  }

  /** Accepts what is still to review in these files, or in all. With `hunk`, it accepts only that one. */
  async keep(paths?: readonly string[], hunk?: string): Promise<void> {
    const { changes } = this;
    if (hunk === undefined) return keepFiles(changes, paths);
    for (const file of changes.filesAt(paths)) await changes.run((job) => keepHunk(job, file, hunk));
  }

  /** Stops offering the work that a turn wiped. Undoing that turn still brings it back. */
  dismissWiped(): Promise<void> {
    const { changes } = this;
    const turn = changes.ledger.wiped?.turn.id;
    return changes.run((job) => void (turn && job.record({ type: "wiped", turn, paths: [] })));
  }

  get documents(): Documents {
    return this.services.documents;
  }

  /** Merges changes into files of another folder, as one turn to review. Undefined if cancelled, with nothing changed. */
  bringIn<File extends Change>(brought: Brought<File>): Promise<BroughtIn<File> | undefined> {
    return bringIn(this.work, brought, this.#writing);
  }

  /** Serves `fs/*` to the agent that is at work, and records its writes. */
  fileService(): FileService {
    const { changes, tracker } = this;
    const { documents, questions } = this.services;
    const track: FileServiceOptions["track"] = async (given, { bytes, carried }, write) => {
      const before = await readStateWhenFree(given);
      const kind = isRegular(before) ? before.kind : "file";
      const writing = write();
      // A write never waits for a checkpoint, and never fails because its record does.
      void changes.inBackground(async (job) => {
        const [{ status }] = await Promise.allSettled([writing]);
        if (status === "rejected") return;
        const [path, after] = [changes.names.of(given), { kind, bytes }];
        const unsaved = carried && isRegular(before) ? { kind, bytes: carried } : undefined;
        if (await tracker.turnFiles(job).wrote(job, path, before, after, unsaved))
          this.#agentWrote(path, before, after);
      });
      await writing;
    };
    return createFileService({ documents, askOverlap: questions.overlap, track });
  }

  #agentWrote(path: string, before: FileState, after: FileState): void {
    this.services.events.wrote({ path, before, after, by: { session: this.id } });
    const sideOf = ({ session, changes, tracker }: Review): Side => ({ session, changes, turn: tracker.open });
    for (const other of this.services.all()) if (other !== this) sayIfBothChanged(path, sideOf(this), sideOf(other));
  }

  /** Without the merge, saving a document that had unsaved edits would be a conflict. */
  async #showInEditor({ path, current }: FileHistory, before: FileHistory["current"]): Promise<void> {
    const { documents } = this.services;
    const { copies } = this.changes;
    void documents.reloaded(path);
    if (!isRegular(before) || !isRegular(current) || !(await documents.unsaved(path))) return;
    const now = readState(path);
    if (isRegular(now)) await followDisk(documents, path, { before: copies.read(before.id), after: now.bytes });
  }

  #publish(): void {
    publishReview([...this.#sessions], this.changes, this.tracker);
    this.#changed.emit();
  }
}
