import { basename } from "node:path";
import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import type { ChangedFile } from "../../core/review/messages.ts";
import { realOrGiven } from "../../host/files/paths.ts";
import type { Review } from "../../host/review/review.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import { hunksOnDisk, textWithout } from "../../host/review/shown-hunks.ts";
import { reportingErrors } from "../commands.ts";
import { showChanges, showDiff, type Texts } from "../edits/texts.ts";
import { decodeLike } from "../files/disk-text.ts";
import type { OpenDocuments } from "../files/open-documents.ts";
import { pickItem } from "../quick-input.ts";

/** The editor opens both sides of every file in a tab at once. */
const FILES_PER_TAB = 50;

/** Opens what is still to review in diff editors. The left side follows each Keep and Undo. */
export class ChangeDiffs {
  constructor(
    context: vscode.ExtensionContext,
    private readonly reviews: Reviews,
    private readonly documents: OpenDocuments,
    private readonly texts: Texts,
  ) {
    texts.source("unreviewed", (sessionId, { fsPath }) => this.#leftSide(sessionId, fsPath));
    let shown: ChangedFile[][] = [];
    const refresh = (): void => {
      const lists = reviews.all().map((review) => review.files());
      if (lists.some((list, at) => list !== shown[at])) texts.refresh("unreviewed");
      shown = lists;
    };
    context.subscriptions.push(reviews.onDidChange(refresh));
  }

  /** Opens the files whose names come after `after`, or as many of them as a tab holds. */
  async openAll(review: Review, after = ""): Promise<void> {
    if (review.files().length === 0) await review.changes.idle();
    const all = review.files();
    const first = all.findIndex(({ label }) => label > after);
    if (first < 0) return void vscode.window.showInformationMessage("This session has no changes to review.");
    const files = all.slice(first, first + FILES_PER_TAB);
    const [from, to, of] = [first + 1, first + files.length, all.length].map((count) => count.toLocaleString("en"));
    const part = files.length < all.length ? `, ${from} to ${to} of ${of}` : "";
    await showChanges(
      `Changes by ${review.session.agentName}${part}`,
      await Promise.all(files.map((file) => this.#row(review, file))),
    );
    if (first + files.length === all.length) return;
    void vscode.window
      .showInformationMessage(`Showing files ${from} to ${to} of ${of}.`, "Next Files")
      .then(async (next) => {
        if (next) await reportingErrors(() => this.openAll(review, files.at(-1)?.label));
      });
  }

  /** For the files that the list has no room for. */
  async pickFile(review: Review): Promise<string | undefined> {
    const items = review.files().map(({ path, label, status }) => ({ path, label: plain(label), description: status }));
    return (await pickItem(items, { title: "Open which changed file?" }))?.path;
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
    const path = await realOrGiven(given);
    // A deleted file can still have an open document. For one that is not text, opening fails.
    const isGone = review?.changes.fileAt(path)?.current.kind === "absent";
    const opening = isGone ? undefined : vscode.workspace.openTextDocument(vscode.Uri.file(given));
    const document = await opening?.then(undefined, () => undefined);
    const decode = (bytes: Uint8Array) => (document ? decodeLike(document, bytes) : Buffer.from(bytes).toString());
    const hunks = review && (await hunksOnDisk(review, path, decode));
    return hunks ? textWithout(hunks, document?.getText()) : (document?.getText() ?? "");
  }
}
