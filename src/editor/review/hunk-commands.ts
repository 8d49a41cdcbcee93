import * as vscode from "vscode";
import { realOrGiven } from "../../host/files/paths.ts";
import type { PlacedHunk } from "../../host/review/placed-hunks.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import { reviewColumn } from "../edits/texts.ts";
import type { OpenDocuments } from "../files/open-documents.ts";
import type { ChangeDiffs } from "./change-diffs.ts";
import type { DocumentHunks } from "./document-hunks.ts";
import { isReviewTab, type ReviewTab } from "./review-tab.ts";
import { runUndo } from "./run-undo.ts";

/** Moving through the marked changes, and keeping or undoing them, from an ordinary editor or a diff. */
export class HunkCommands {
  constructor(
    private readonly reviews: Reviews,
    private readonly documents: OpenDocuments,
    private readonly hunks: DocumentHunks,
    private readonly diffs: ChangeDiffs,
    private readonly tab: ReviewTab,
  ) {}

  /** Acts on the given change, or else on the one at the cursor and then goes to the next. A menu gives its file. */
  async decide(decision: "keep" | "undo", argument?: PlacedHunk | vscode.Uri): Promise<void> {
    const given = argument instanceof vscode.Uri ? undefined : argument;
    const order = this.#files();
    const shown = given ?? (await this.#atCursor());
    if (!shown) return this.go(1);
    const { review, path, id, twins = [] } = shown;
    if (decision === "keep")
      await Promise.all([shown, ...twins].map((each) => each.review.keep(each.review.pathsOf(each.path), each.id)));
    else if (!(await runUndo(review, "Undid", () => review.undo.files(review.pathsOf(path), id), { quiet: true })))
      return;
    if (given) return;
    // The Review tab moves on by itself when a file leaves it.
    if (view() === "tab" && !this.#files().includes(path)) return this.tab.settled();
    await this.go(1, true, order);
  }

  /** Acts on a whole file, and if that is the one in front, goes to the next. */
  async decideFile(decision: "keep" | "undo", given?: vscode.Uri): Promise<void> {
    const active = vscode.window.activeTextEditor?.document.uri;
    // The Review tab's buttons pass the tab itself, and mean the file in it that has the cursor.
    const isFromTab = given?.scheme === "multi-diff-editor";
    if (isFromTab && view() !== "tab") throw new Error("Put the cursor in a file of the Review tab first.");
    const uri = given instanceof vscode.Uri && !isFromTab ? given : active;
    const path = uri && (await realOrGiven(uri.fsPath));
    const order = this.#files();
    for (const review of this.reviews.all()) {
      // An undo in one session can take the file off the next one's list.
      await review.settled();
      const file = path === undefined ? undefined : review.listed(path);
      if (!file) continue;
      if (decision === "keep") await review.keep(review.pathsOf(file.path));
      else if (!(await runUndo(review, "Undid", () => review.undo.files(review.pathsOf(file.path))))) return;
    }
    if (path === undefined || uri?.fsPath !== active?.fsPath || !order.includes(path)) return;
    await (view() === "tab" ? this.tab.settled() : this.#goToFile(1, path, order));
  }

  /** Goes to the next or the previous change, in this file or else in the next one of `order` that has any. */
  async go(direction: 1 | -1, fromHere = false, order = this.#files()): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    if (editor) {
      const { line } = editor.selection.active;
      const lineOf = ({ start }: PlacedHunk): number => Math.min(start, editor.document.lineCount - 1);
      const hunks = await this.hunks.of(editor.document);
      const isAhead = (shown: PlacedHunk): boolean => (lineOf(shown) - line) * direction >= (fromHere ? 0 : 1);
      const next = direction === 1 ? hunks.find(isAhead) : hunks.findLast(isAhead);
      if (next) {
        editor.selection = new vscode.Selection(lineOf(next), 0, lineOf(next), 0);
        return editor.revealRange(editor.selection, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
      }
    }
    await this.#goToFile(direction, editor && (await realOrGiven(editor.document.uri.fsPath)), order);
  }

  async #goToFile(direction: 1 | -1, from: string | undefined, order: readonly string[]): Promise<void> {
    const paths = direction === 1 ? order : order.toReversed();
    const after = paths.indexOf(from ?? "") + 1;
    const left = new Set(this.#files());
    const inDiff = view() !== "file";
    for (const path of [...paths.slice(after), ...paths.slice(0, after)])
      if (left.has(path) && (await this.openFile(path, direction, inDiff))) return;
    vscode.window.setStatusBarMessage("No more changed lines to review.", 4000);
  }

  #files(): string[] {
    return [...new Set(this.reviews.all().flatMap((review) => review.files().map(({ path }) => path)))];
  }

  /** Opens a file at its first or its last change. False if it has no lines to mark, as a deleted or a binary one. */
  async openFile(path: string, direction: 1 | -1 = 1, inDiff = false): Promise<boolean> {
    const review = this.reviews.all().find((each) => each.files().some((file) => file.path === path));
    const isGone = review?.listed(path)?.isGone;
    // Opening fails for what is not text.
    const opening = isGone ? undefined : vscode.workspace.openTextDocument(await this.documents.uriOf(path));
    const document = await opening?.then(undefined, () => undefined);
    const shown = document && (await this.hunks.of(document)).at(direction === 1 ? 0 : -1);
    const selection = shown && document.validateRange(new vscode.Range(shown.start, 0, shown.start, 0));
    // A renamed file has no marks, so only its diff shows how it was edited.
    const isUnmarked = shown?.renamedFrom && shown.added + shown.removed > 0;
    if ((inDiff || isUnmarked) && review && (selection || isGone))
      await this.diffs.openFile(shown?.review ?? review, path, selection);
    else if (selection) await vscode.window.showTextDocument(document, { selection, viewColumn: reviewColumn() });
    else return false;
    return true;
  }

  async #atCursor(): Promise<PlacedHunk | undefined> {
    const editor = vscode.window.activeTextEditor;
    if (!editor) return undefined;
    const { line } = editor.selection.active;
    const last = editor.document.lineCount - 1;
    const hunks = await this.hunks.of(editor.document);
    return hunks.find(({ start, end }) => Math.min(start, last) <= line && line < Math.max(end, start + 1));
  }
}

function view(): "file" | "diff" | "tab" {
  const { activeTab } = vscode.window.tabGroups.activeTabGroup;
  return isReviewTab(activeTab) ? "tab" : activeTab?.input instanceof vscode.TabInputTextDiff ? "diff" : "file";
}
