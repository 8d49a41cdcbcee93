import * as vscode from "vscode";
import { realOrGiven } from "../../host/files/paths.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import type { ShownHunk } from "../../host/review/shown-hunks.ts";
import { reviewColumn } from "../edits/texts.ts";
import type { OpenDocuments } from "../files/open-documents.ts";
import type { DocumentHunks } from "./document-hunks.ts";
import { runUndo } from "./run-undo.ts";

/** Moving through the marked changes, and keeping or undoing them, from an ordinary editor. */
export class HunkCommands {
  constructor(
    private readonly reviews: Reviews,
    private readonly documents: OpenDocuments,
    private readonly hunks: DocumentHunks,
  ) {}

  /** Acts on the given change, or else on the one at the cursor and then goes to the next. */
  async decide(decision: "keep" | "undo", given?: ShownHunk): Promise<void> {
    const shown = given ?? (await this.#atCursor());
    if (!shown) return this.go(1);
    const { review, path, id, twins = [] } = shown;
    if (decision === "keep")
      await Promise.all([shown, ...twins].map((each) => each.review.keep(each.review.pathsOf(each.path), each.id)));
    else if (!(await runUndo(review, "Undid", () => review.undo.files(review.pathsOf(path), id), { quiet: true })))
      return;
    if (!given) await this.go(1, true);
  }

  async decideFile(decision: "keep" | "undo", uri = vscode.window.activeTextEditor?.document.uri): Promise<void> {
    const path = uri && (await realOrGiven(uri.fsPath));
    for (const review of this.reviews.all()) {
      // An undo in one session can take the file off the next one's list.
      await review.changes.idle();
      const file = path === undefined ? undefined : review.changes.fileAt(path);
      if (!file || !review.changes.isListed(file)) continue;
      if (decision === "keep") await review.keep(review.pathsOf(file.path));
      else if (!(await runUndo(review, "Undid", () => review.undo.files(review.pathsOf(file.path))))) return;
    }
  }

  /** Goes to the next or the previous change, in this file or else in the next one that has any. */
  async go(direction: 1 | -1, fromHere = false): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const inOrder = <T>(items: T[]): T[] => (direction === 1 ? items : items.toReversed());
    if (editor) {
      const { line } = editor.selection.active;
      const lineOf = ({ start }: ShownHunk): number => Math.min(start, editor.document.lineCount - 1);
      const hunks = inOrder(await this.hunks.of(editor.document));
      const next = hunks.find((shown) => (lineOf(shown) - line) * direction >= (fromHere ? 0 : 1));
      if (next) return this.#reveal(editor.document, next);
    }
    const paths = inOrder([
      ...new Set(
        this.reviews
          .all()
          .flatMap((review) => review.files().flatMap(({ path, status }) => (status === "deleted" ? [] : path))),
      ),
    ]);
    const after = editor ? paths.indexOf(this.documents.pathOf(editor.document)) + 1 : 0;
    for (const path of [...paths.slice(after), ...paths.slice(0, after)])
      if (await this.openFile(path, direction)) return;
    vscode.window.setStatusBarMessage("No more changed lines to review.", 4000);
  }

  /** Opens a file at its first or its last change. False if it has no lines to mark, as a deleted or a binary one. */
  async openFile(path: string, direction: 1 | -1 = 1): Promise<boolean> {
    // It fails for what is gone or is not text.
    const document = await vscode.workspace
      .openTextDocument(await this.documents.uriOf(path))
      .then(undefined, () => undefined);
    const shown = document && (await this.hunks.of(document)).at(direction === 1 ? 0 : -1);
    if (document && shown) await this.#reveal(document, shown);
    return shown !== undefined;
  }

  async #reveal(document: vscode.TextDocument, { start }: ShownHunk): Promise<void> {
    const selection = document.validateRange(new vscode.Range(start, 0, start, 0));
    await vscode.window.showTextDocument(document, { selection, viewColumn: reviewColumn() });
  }

  async #atCursor(): Promise<ShownHunk | undefined> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return undefined;
    const { line } = editor.selection.active;
    const last = editor.document.lineCount - 1;
    const hunks = await this.hunks.of(editor.document);
    return hunks.find(({ start, end }) => Math.min(start, last) <= line && line < Math.max(end, start + 1));
  }
}
