import { join } from "node:path";
import type { FileService } from "../../core/agent.ts";
import { Emitter } from "../../core/emitter.ts";
import type { FileHistory } from "../../core/review/ledger.ts";
import type { ChangedFile, ChangeTotal } from "../../core/review/messages.ts";
import { leftTurns } from "../../core/thread/attempts.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import { Cards } from "../edits/cards.ts";
import { type Documents, followDisk } from "../files/documents.ts";
import type { FileEvents } from "../files/file-events.ts";
import { createFileService, type FileServiceOptions } from "../files/file-service.ts";
import type { Session } from "../sessions/session.ts";
import type { Turn } from "../sessions/turn.ts";
import { type Brought, bringIn } from "./bring-in.ts";
import { Changes } from "./changes.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { type FileState, isRegular, readState, readStateWhenFree } from "./file-state.ts";
import { Presence } from "./presence.ts";
import type { Skipped } from "./restore.ts";
import { recoverWrites } from "./restore.ts";
import { Tracker } from "./tracker.ts";
import { Undo, type UndoServices } from "./undo.ts";
import { UndoNote } from "./undo-note.ts";
import type { UndoQuestions } from "./undo-questions.ts";
import { Watch } from "./watch.ts";

export interface ReviewServices {
  /** Holds `sessions/`, with a folder for each, and `turns/`. */
  storage: string;
  checkpoints: Checkpoints;
  documents: Documents;
  events: FileEvents;
  questions: UndoQuestions;
  /** Those of any session, open or not. */
  changesOf(sessionId: string): Promise<Changes>;
  onAgentWrote(review: Review, path: string): void;
}

const FILES_SHOWN = 300;

/** What one session has changed, and the ways to keep or undo it. */
export class Review {
  readonly changes: Changes;
  readonly tracker: Tracker;
  readonly watch: Watch;
  readonly undo: Undo;
  readonly #writing: UndoServices;
  readonly #note: UndoNote;
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;

  constructor(
    readonly session: Session,
    private readonly services: ReviewServices,
  ) {
    const { storage, checkpoints, documents, events, questions } = services;
    const { id } = session;
    const changes = new Changes(join(storage, "sessions", id), session.cwd, {
      onError: (error) => session.warn(error),
      onTurnChanged: (file, before) => this.#showInEditor(file, before),
    });
    const tracker = new Tracker(session, changes, checkpoints, new Presence(join(storage, "turns"), id));
    const watch = new Watch(id, changes, tracker, events);
    this.changes = changes;
    this.tracker = tracker;
    this.watch = watch;
    const onWritten = (written: { path: string; before: FileState | undefined; after: FileState }): void =>
      events.wrote({ ...written, by: { session: id } });
    this.#writing = { changes, tracker, documents, questions, onWritten };
    this.undo = new Undo(session, this.#writing);
    this.#note = new UndoNote(session, changes, async () => {
      const source = session.saved.get("cameFrom");
      return source === undefined ? undefined : services.changesOf(source);
    });
    const cards = new Cards(session, {
      changes,
      tracker,
      watch,
      documents,
      onChanged: (...change) => this.#agentWrote(...change),
    });

    session.onEvent((event, [index = -1]) => {
      watch.agentSpoke();
      if (event.type === "notice" && event.rewind) this.#publish();
      cards.onEvent(event, index);
    });
    changes.onDidChange(() => this.#publish());
    tracker.onDidChange(() => this.#publish());
    void changes.inBackground(async () => {
      await recoverWrites(changes).finally(() => tracker.recover());
      if (changes.ledger.turns.length > 0)
        await tracker.catchUp([...changes.ledger.files.values()].filter(({ state }) => state === "open"));
    });
  }

  beginTurn(turn: Turn): Promise<void> {
    this.watch.turnBegan();
    return this.tracker.begin(turn);
  }

  addNote(turn: Turn): Promise<void> {
    return this.#note.addTo(turn);
  }

  /** Also called for a turn that was stopped before it began here. */
  endTurn(_turn: Turn, end: TurnEndEntry): Promise<void> {
    this.watch.turnEnded();
    this.#note.turnEnded(end);
    return this.tracker.end();
  }

  /** What is still to review. */
  files(): ChangedFile[] {
    return this.changes.list();
  }

  get total(): ChangeTotal {
    const total = { files: this.files().length, added: 0, removed: 0 };
    for (const { added, removed } of this.files()) {
      total.added += added;
      total.removed += removed;
    }
    return total;
  }

  label(path: string): string {
    return this.changes.label(path);
  }

  /** A renamed file is kept or undone at both its paths. */
  pathsOf(path: string): string[] {
    const from = this.files().find((file) => file.path === path)?.from;
    return from ? [from.path, path] : [path];
  }

  /** Accepts what is still to review in these files, or in all; or with `hunk`, that one. */
  keep(paths?: readonly string[], hunk?: string): Promise<void> {
    const { changes } = this;
    // What the person saw, and not what a running turn has changed by the time this is its turn.
    const chosen = paths ?? this.files().flatMap(({ path, from }) => (from ? [from.path, path] : path));
    const listed = chosen.flatMap((path) => changes.fileAt(path) ?? []);
    // Changes that a later turn took back would be listed again once that turn is undone.
    const cancelled = paths
      ? []
      : [...changes.ledger.files.values()].filter((file) => !changes.isListed(file) && endsInTurn(file));
    const shown = [...listed, ...cancelled].map((file) => ({ file, version: file.current }));
    return changes.run(() => {
      const moved = hunk ? [] : shown.filter(({ file, version }) => file.current !== version);
      for (const { file, version } of moved) changes.record({ type: "keep", paths: [file.path], upTo: version });
      const rest = shown.filter(({ file, version }) => hunk || file.current === version);
      if (rest.length > 0) changes.record({ type: "keep", paths: rest.map(({ file }) => file.path), hunk });
    });
  }

  /** Merges changes into files of another folder, as one turn to review. Undefined if cancelled, with nothing changed. */
  bringIn(brought: Brought): Promise<{ skipped: Skipped[] } | undefined> {
    return bringIn(this.session, brought, this.#writing);
  }

  /** Whether nothing is left of a turn that `bringIn` made. Await `changes.loaded` first. */
  wasTakenBack(id: string): boolean {
    const { ledger } = this.changes;
    return ledger.turns.some((turn) => turn.id === id && ledger.isTakenBack(turn));
  }

  /** `fs/*` for this session's agent. */
  fileService(): FileService {
    const { changes, tracker } = this;
    const { documents, questions } = this.services;
    const track: FileServiceOptions["track"] = async (given, { bytes, carried }, write) => {
      const before = await readStateWhenFree(given);
      const kind = isRegular(before) ? before.kind : "file";
      const writing = write();
      // A write never waits for a checkpoint, and never fails because its record does.
      void changes.inBackground(async () => {
        const [{ status }] = await Promise.allSettled([writing]);
        if (status === "rejected") return;
        const [path, after] = [changes.names.of(given), { kind, bytes }];
        const unsaved = carried && isRegular(before) ? { kind, bytes: carried } : undefined;
        if (await tracker.turnFiles().wrote(path, before, after, unsaved)) this.#agentWrote(path, before, after);
      });
      await writing;
    };
    return createFileService({ documents, askOverlap: questions.overlap, track });
  }

  #agentWrote(path: string, before: FileState, after: FileState): void {
    this.services.events.wrote({ path, before, after, by: { session: this.session.id } });
    this.services.onAgentWrote(this, path);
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
    const { session, total } = this;
    const { ledger, progress } = this.changes;
    const { turns, lastUndo } = ledger;
    const { waiting, limitation } = this.tracker;
    // An older undo can still be redone, by the command. A rewind has a way back of its own, with its conversation.
    const isLatest = lastUndo && lastUndo.at >= (turns.at(-1)?.at ?? 0);
    const left = isLatest ? leftTurns(session.thread.entries) : undefined;
    const isRewind = lastUndo?.turns.some((id) => left?.has(id));
    const redo = isLatest && !isRewind ? lastUndo.label : undefined;
    session.view.set("review", {
      files: this.files().slice(0, FILES_SHOWN),
      total,
      progress,
      redo,
      waiting,
      limitation,
    });
    session.view.set(
      "changingTurns",
      turns.flatMap(({ id, files }) => (files.size > 0 ? id : [])),
    );
    this.#changed.emit();
  }
}

function endsInTurn({ steps }: FileHistory): boolean {
  const last = steps.at(-1);
  return last?.type === "change" && last.author.turn !== undefined;
}
