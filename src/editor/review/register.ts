import * as vscode from "vscode";
import type { FileService } from "../../core/agent.ts";
import type { FileEdit } from "../../core/edits/edit.ts";
import type { ToolEntry } from "../../core/thread/entries.ts";
import type { Retention } from "../../host/review/prune.ts";
import type { Review } from "../../host/review/review.ts";
import { Reviews } from "../../host/review/reviews.ts";
import type { ShownHunk } from "../../host/review/shown-hunks.ts";
import type { Session } from "../../host/sessions/session.ts";
import type { Sessions } from "../../host/sessions/sessions.ts";
import { activeSession } from "../chat/active-session.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands, reportingErrors } from "../commands.ts";
import { EditDiffs } from "../edits/edit-diffs.ts";
import { Texts } from "../edits/texts.ts";
import { OpenDocuments } from "../files/open-documents.ts";
import type { HistoryFeature } from "../history/register.ts";
import { ChangeDiffs } from "./change-diffs.ts";
import { HunkCommands } from "./hunk-commands.ts";
import { HunkMarks } from "./hunk-marks.ts";
import { followDisk, followPerson } from "./person-edits.ts";
import { createQuestions } from "./questions.ts";
import { runUndo } from "./run-undo.ts";

interface Parts {
  context: vscode.ExtensionContext;
  sessions: Sessions;
  intents: Intents;
  history: Pick<HistoryFeature, "onDidDelete">;
}

/** What other features use. */
export interface ReviewFeature {
  files(session: Session): FileService;
  /** What a call would do to each real file. Empty if it reports no diff. */
  proposedEdits(session: Session, tool: ToolEntry): Promise<FileEdit[]>;
  /** Opens a call's diffs read-only. False if it has none. */
  openProposal(session: Session, tool: ToolEntry): Promise<boolean>;
  /** Brings files back to how they were before a prompt. False if that was cancelled, or failed and has said why. */
  restoreTo(session: Session, turnId: string): Promise<boolean>;
  /** Whether saving the document would overwrite a change on disk that is not merged into it. */
  diskIsNewer(document: vscode.TextDocument): Promise<boolean>;
}

export function registerReview({ context, sessions, intents, history }: Parts): ReviewFeature {
  const texts = new Texts(context);
  const documents = new OpenDocuments(context);
  const storage = vscode.Uri.joinPath(context.globalStorageUri, "checkpoints").fsPath;
  const reviews = new Reviews({ storage, documents, retention, questions: createQuestions(texts) });
  const edits = new EditDiffs(reviews, texts);
  const diffs = new ChangeDiffs(context, reviews, documents, texts);
  const hunks = new HunkCommands(reviews, documents, new HunkMarks(context, reviews, documents));
  context.subscriptions.push(
    reviews,
    sessions.onDidAdd((session) => reviews.of(session)),
    history.onDidDelete((id) => void reportingErrors(() => reviews.delete(id))),
    followDisk(reviews),
    ...followPerson(reviews, documents),
  );

  const active = (): Review => reviews.of(activeSession(sessions));
  const pathsOf = (review: Review, path?: string) => (path === undefined ? undefined : review.pathsOf(path));
  const keep = (review: Review, path?: string) => review.keep(pathsOf(review, path));
  const undo = (review: Review, path?: string) =>
    runUndo(review, "Undid", () => review.undo.files(pathsOf(review, path)));
  const undoLastTurn = (review: Review) => runUndo(review, "Undid", () => review.undo.lastTurn());
  const restore = (review: Review, turnId: string) => runUndo(review, "Undid", () => review.undo.since(turnId));
  const redo = (review: Review) => runUndo(review, "Redid", () => review.undo.redo());

  registerCommands(context, {
    reviewChanges: () => diffs.openAll(active()),
    compareChanges: (review: Review, path: string) => diffs.openFile(review, path),
    undoLastTurn: () => undoLastTurn(active()),
    redo: () => redo(active()),
    keepAll: () => keep(active()),
    undoAll: () => undo(active()),
    keepFile: (uri?: vscode.Uri) => hunks.decideFile("keep", uri),
    undoFile: (uri?: vscode.Uri) => hunks.decideFile("undo", uri),
    keepChange: asReview((shown?: ShownHunk) => hunks.decide("keep", shown)),
    undoChange: asReview((shown?: ShownHunk) => hunks.decide("undo", shown)),
    nextChange: () => hunks.go(1),
    previousChange: () => hunks.go(-1),
  });
  intents.handle({
    openEdit: ({ entry, edit }, session) => edits.openCard(session, entry, edit),
    openChanges: asReview(async ({ path }, session) => {
      if (path === undefined) return diffs.openAll(reviews.of(session));
      if (!(await hunks.openFile(path))) await diffs.openFile(reviews.of(session), path);
    }),
    keepChanges: asReview(({ path }, session) => keep(reviews.of(session), path)),
    undoChanges: asReview(({ path }, session) => undo(reviews.of(session), path)),
    restoreFiles: ({ turnId }, session) => restore(reviews.of(session), turnId),
    redoChanges: (_, session) => redo(reviews.of(session)),
    skipCheckpoint: (_, session) => reviews.of(session).tracker.skip(),
  });

  return {
    files: (session) => reviews.of(session).fileService(),
    proposedEdits: async (session, tool) => (await edits.proposalsOf(session, tool)).map(({ edit }) => edit),
    openProposal: (session, tool) => edits.openProposal(session, tool),
    restoreTo: async (session, turnId) => {
      const review = reviews.of(session);
      const restoring = () => runUndo(review, "Undid", () => review.undo.since(turnId), { quiet: true });
      return (await reportingErrors(restoring)) ?? false;
    },
    diskIsNewer: (document) => documents.diskIsNewer(document),
  };
}

/** Ticks the walkthrough's step, which does not hear of what a lens or a button in the chat runs. */
function asReview<Args extends unknown[], Result>(action: (...args: Args) => Result): (...args: Args) => Result {
  return (...args) => {
    void vscode.commands.executeCommand("setContext", "acpHost.changeReviewed", true);
    return action(...args);
  };
}

function retention(): Retention {
  const read = (key: string) => vscode.workspace.getConfiguration("acpHost.checkpoints").get(key) as number;
  return { days: read("maxAgeDays"), bytes: read("maxSizeMB") * 2 ** 20 };
}
