import * as vscode from "vscode";
import type { OpenSessions } from "../../host/features.ts";
import type { Retention } from "../../host/review/prune.ts";
import type { Review } from "../../host/review/review.ts";
import { Reviews } from "../../host/review/reviews.ts";
import type { ShownHunk } from "../../host/review/shown-hunks.ts";
import { activeSession } from "../chat/active-session.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands, reportingErrors } from "../commands.ts";
import { EditDiffs } from "../edits/edit-diffs.ts";
import { Texts } from "../edits/texts.ts";
import { OpenDocuments } from "../files/open-documents.ts";
import { ChangeDiffs } from "./change-diffs.ts";
import { HunkCommands } from "./hunk-commands.ts";
import { HunkMarks } from "./hunk-marks.ts";
import { followDisk, followPerson } from "./person-edits.ts";
import { createQuestions } from "./questions.ts";
import { runUndo } from "./run-undo.ts";

export interface ReviewServices {
  reviews: Reviews;
  documents: OpenDocuments;
  texts: Texts;
  edits: EditDiffs;
}

interface Parts extends ReviewServices {
  context: vscode.ExtensionContext;
  sessions: OpenSessions;
  intents: Intents;
}

export function createReviewServices(context: vscode.ExtensionContext): ReviewServices {
  const texts = new Texts(context);
  const documents = new OpenDocuments(context);
  const storage = vscode.Uri.joinPath(context.globalStorageUri, "checkpoints").fsPath;
  const reviews = new Reviews({ storage, documents, retention, questions: createQuestions(texts) });
  return { reviews, documents, texts, edits: new EditDiffs(reviews, texts) };
}

/** For a prompt that is edited and sent again. False if it was cancelled, or failed and has said why. */
export async function restoreFiles(review: Review, turnId: string): Promise<boolean> {
  const restoring = () => runUndo(review, "Undid", () => review.undo.since(turnId), { quiet: true });
  return (await reportingErrors(restoring)) ?? false;
}

export function registerReview({ context, sessions, intents, reviews, documents, texts, edits }: Parts): void {
  const diffs = new ChangeDiffs(context, reviews, documents, texts);
  const hunks = new HunkCommands(reviews, documents, new HunkMarks(context, reviews, documents));
  context.subscriptions.push(reviews, followDisk(reviews), ...followPerson(reviews, documents));

  const active = (): Review => activeSession(sessions).features.review;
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
      if (path === undefined) return diffs.openAll(session.features.review);
      if (!(await hunks.openFile(path))) await diffs.openFile(session.features.review, path);
    }),
    keepChanges: asReview(({ path }, session) => keep(session.features.review, path)),
    undoChanges: asReview(({ path }, session) => undo(session.features.review, path)),
    restoreFiles: ({ turnId }, session) => restore(session.features.review, turnId),
    redoChanges: (_, session) => redo(session.features.review),
    skipCheckpoint: (_, session) => session.features.review.tracker.skip(),
  });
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
