import { basename } from "node:path";
import * as vscode from "vscode";
import type { ChangedFile } from "../../core/review/messages.ts";
import { realOrGiven } from "../../host/files/paths.ts";
import type { Review } from "../../host/review/review.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import { textWithout } from "../../host/review/shown-hunks.ts";
import { showChanges, showDiff, type Texts } from "../edits/texts.ts";
import { decodeLike } from "../files/disk-text.ts";
import type { OpenDocuments } from "../files/open-documents.ts";

/** Opens what is still to review in diff editors. The left side follows each Keep and Undo. */
export class ChangeDiffs {
  constructor(
    context: vscode.ExtensionContext,
    private readonly reviews: Reviews,
    private readonly documents: OpenDocuments,
    private readonly texts: Texts,
  ) {
    texts.source("unreviewed", (sessionId, { fsPath }) => this.#leftSide(sessionId, fsPath));
    context.subscriptions.push(reviews.onDidChange(() => texts.refresh("unreviewed")));
  }

  async openAll(review: Review): Promise<void> {
    await review.changes.idle();
    const files = review.files();
    if (files.length === 0) return void vscode.window.showInformationMessage("This session has no changes to review.");
    const rows = await Promise.all(files.map((file) => this.#row(review, file)));
    await showChanges(`Changes by ${review.session.agentName}`, rows);
  }

  async openFile(review: Review, path: string): Promise<void> {
    const file = review.files().find((each) => each.path === path);
    if (!file) return;
    const [, left, right] = await this.#row(review, file);
    const empty = this.texts.hold(path, "");
    await showDiff(left ?? empty, right ?? empty, `${basename(path)} (changes by ${review.session.agentName})`);
  }

  async #row(review: Review, { path, status, from }: ChangedFile): Promise<(vscode.Uri | undefined)[]> {
    const uri = await this.documents.uriOf(path);
    const earlier = from ? await this.documents.uriOf(from.path) : uri;
    const left = status === "created" ? undefined : this.texts.uri(earlier.fsPath, "unreviewed", review.session.id);
    return [uri, left, status === "deleted" ? undefined : uri];
  }

  async #leftSide(sessionId: string, given: string): Promise<string> {
    const review = this.reviews.all().find(({ session }) => session.id === sessionId);
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(given)).then(undefined, () => undefined);
    const path = await realOrGiven(given);
    // A deleted file can still have an open document.
    const text = review?.changes.ledger.pending[path]?.after.kind === "absent" ? "" : (document?.getText() ?? "");
    if (!review) return text;
    return textWithout(review, path, text, (bytes) =>
      document ? decodeLike(document, bytes) : Buffer.from(bytes).toString(),
    );
  }
}
