import { join } from "node:path";
import type { FileService } from "../../core/agent.ts";
import { Emitter } from "../../core/emitter.ts";
import type { Hunk } from "../../core/review/hunks.ts";
import type { ChangedFile } from "../../core/review/messages.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import { isInside } from "../../platform/real-path.ts";
import { Cards } from "../edits/cards.ts";
import type { Documents } from "../files/documents.ts";
import { createFileService } from "../files/file-service.ts";
import type { Session } from "../sessions/session.ts";
import type { Turn } from "../sessions/turn.ts";
import { labelOf, listChangedFiles } from "./changed-files.ts";
import { Changes } from "./changes.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { isRegular, readState } from "./file-state.ts";
import type { PendingFile } from "./ledger.ts";
import type { Others } from "./others.ts";
import { UndoNote } from "./tell-agent.ts";
import { Tracker } from "./tracker.ts";
import { isUndoable, Undo, type UndoQuestions } from "./undo.ts";

export interface ReviewServices {
  /** Holds a folder for each session. */
  sessionsFolder: string;
  checkpoints: Checkpoints;
  documents: Documents;
  questions: UndoQuestions;
  others: Others;
}

const FILES_SHOWN = 300;

/** What one session has changed, and the ways to keep or undo it. */
export class Review {
  readonly changes: Changes;
  readonly tracker: Tracker;
  readonly undo: Undo;
  readonly #note: UndoNote;
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;

  constructor(
    readonly session: Session,
    private readonly services: ReviewServices,
  ) {
    const { checkpoints, documents, questions, others } = services;
    const changes = new Changes(join(services.sessionsFolder, session.id), session.cwd, (error) => session.warn(error));
    const tracker = new Tracker(session, changes, checkpoints, documents);
    this.changes = changes;
    this.tracker = tracker;
    this.undo = new Undo(session, changes, {
      documents,
      questions,
      onWritten: (path, before, after) => others.personChanged(path, before, after),
      othersSince: (since, paths) => others.since(this, since, paths),
    });
    const onChanged = others.agentChanged.bind(others, this);
    const cards = new Cards(session, { changes, tracker, documents, onChanged });

    session.onEvent((event, [index = -1]) => cards.onEvent(event, index));
    this.#note = new UndoNote(changes);
    tracker.onDidEndTurn((turn) => others.turnEnded(this, turn));
    changes.onDidChange(() => this.#publish());
    tracker.onDidChange(() => this.#publish());
    void tracker.recover().then(() => this.refresh());
  }

  beginTurn(turn: Turn): Promise<void> {
    return this.tracker.begin(turn);
  }

  addNote(turn: Turn): void {
    this.#note.addTo(turn);
  }

  /** Also called for a turn that was stopped before it began here. */
  endTurn(_turn: Turn, end: TurnEndEntry): Promise<void> {
    this.#note.turnEnded(end);
    return this.tracker.end();
  }

  /** What is still to review. */
  files(): ChangedFile[] {
    return listChangedFiles(this.changes.ledger.pending, this.changes.cwd);
  }

  label(path: string): string {
    return labelOf(path, this.changes.cwd);
  }

  /** A renamed file is kept or undone at both its paths. */
  pathsOf(path: string): string[] {
    const from = this.files().find((file) => file.path === path)?.from;
    return from ? [from.path, path] : [path];
  }

  /** Accepts what is still to review in these files, or in all. */
  keep(paths?: readonly string[]): Promise<void> {
    const { pending, cancelledOut } = this.changes.ledger;
    const chosen = paths ?? Object.keys({ ...pending, ...cancelledOut });
    return this.changes.run(() => {
      for (const path of chosen) this.changes.pending.keep(path);
    });
  }

  /** `file` is the pending file as it was when the hunk was shown. If it has changed since, nothing happens. */
  keepHunk(path: string, file: PendingFile, hunk: Hunk): Promise<void> {
    return this.changes.run(async () => {
      if (this.changes.ledger.pending[path] === file) await this.changes.pending.keepHunk(path, file, hunk);
    });
  }

  /** These files or folders have changed on disk, or any may have. */
  async refresh(paths?: readonly string[]): Promise<void> {
    const { changes, tracker } = this;
    if (tracker.turn) return tracker.syncSoon();
    const pending = Object.keys(changes.ledger.pending).filter(
      (path) => paths?.some((changed) => isInside(path, changed)) ?? true,
    );
    if (pending.length === 0) return;
    await changes.inBackground(async () => {
      for (const path of pending) await changes.pending.refresh(path);
    });
  }

  /** `fs/*` for this session's agent. */
  fileService(): FileService {
    const { changes, tracker } = this;
    const track = async (path: string, carried: Buffer | undefined, write: () => Promise<void>): Promise<void> => {
      const running = tracker.turn;
      const before = await readState(path);
      const writing = write();
      // A write never waits for a checkpoint, and never fails because its record does.
      void changes.inBackground(async () => {
        if (
          await writing.then(
            () => false,
            () => true,
          )
        )
          return;
        const turn = running ?? tracker.lateTurn();
        await turn.wrote(
          path,
          before,
          carried && isRegular(before) ? { kind: before.kind, bytes: carried } : undefined,
        );
      });
      await writing;
    };
    return createFileService({
      documents: this.services.documents,
      askOverlap: this.services.questions.overlap,
      track,
    });
  }

  #publish(): void {
    const { session, tracker } = this;
    const { turns, undos } = this.changes.ledger;
    const files = this.files();
    const total = { files: files.length, added: 0, removed: 0 };
    for (const { added, removed } of files) {
      total.added += added;
      total.removed += removed;
    }
    const { waiting, limitation } = tracker;
    // An older undo can still be redone, by the command.
    const redo = undos.findLast(({ at }) => at >= (turns.at(-1)?.startedAt ?? 0))?.label;
    const review = { files: files.slice(0, FILES_SHOWN), total, redo, waiting, limitation };
    const restorable = turns.slice(0, turns.findLastIndex(isUndoable) + 1).map(({ id }) => id);
    session.view.set("review", review);
    session.view.set("restorable", restorable);
    this.#changed.emit();
  }
}
