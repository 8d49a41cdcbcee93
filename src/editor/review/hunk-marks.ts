import * as vscode from "vscode";
import { codeBlock } from "../../core/escaping.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import { hunksIn, type ShownHunk } from "../../host/review/shown-hunks.ts";
import { decodeLike } from "../files/disk-text.ts";
import type { OpenDocuments } from "../files/open-documents.ts";
import { LensCommands } from "./lens-commands.ts";

const REDRAW_DELAY_MS = 50;
const HOVER_CHARACTERS = 5000;

const color = (id: string): vscode.ThemeColor => new vscode.ThemeColor(id);

/** Marks the changes that are still to review in ordinary editors, with Keep and Undo above each. */
export class HunkMarks implements vscode.CodeLensProvider {
  readonly #added = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: color("diffEditor.insertedLineBackground"),
    // High-contrast themes have no such background.
    borderColor: color("editorGutter.addedBackground"),
    borderStyle: "solid",
    borderWidth: "0 0 0 2px",
    overviewRulerColor: color("editorOverviewRuler.addedForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  readonly #removedAbove = removalMark("1px 0 0 0");
  readonly #removedBelow = removalMark("0 0 1px 0");
  readonly #commands = new LensCommands();
  readonly #lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.#lensesChanged.event;
  #cache = new WeakMap<vscode.TextDocument, { version: number; hunks: Promise<ShownHunk[]> }>();
  #timer: NodeJS.Timeout | undefined;
  #anyPending = false;

  constructor(
    context: vscode.ExtensionContext,
    private readonly reviews: Reviews,
    private readonly documents: OpenDocuments,
  ) {
    const redraw = (): void => void (this.#anyPending && this.#redrawSoon());
    context.subscriptions.push(
      this.#added,
      this.#removedAbove,
      this.#removedBelow,
      this.#commands,
      this.#lensesChanged,
      vscode.languages.registerCodeLensProvider({ scheme: "file" }, this),
      vscode.window.onDidChangeVisibleTextEditors(redraw),
      vscode.window.onDidChangeActiveTextEditor(redraw),
      vscode.workspace.onDidChangeTextDocument(redraw),
      reviews.onDidChange(() => {
        const hadPending = this.#anyPending;
        const pending = new Set(reviews.all().flatMap(({ changes }) => Object.values(changes.ledger.pending)));
        this.#anyPending = pending.size > 0;
        if (!hadPending && !this.#anyPending) return;
        this.#commands.keepOnly(pending);
        this.#cache = new WeakMap();
        this.#lensesChanged.fire();
        this.#redrawSoon();
      }),
    );
  }

  /** Those of every session, from the top. */
  hunksOf(document: vscode.TextDocument): Promise<ShownHunk[]> {
    const cached = this.#cache.get(document);
    if (cached?.version === document.version) return cached.hunks;
    const hunks = this.#anyPending && document.uri.scheme === "file" ? this.#find(document) : Promise.resolve([]);
    this.#cache.set(document, { version: document.version, hunks });
    return hunks;
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    return (await this.hunksOf(document)).flatMap((shown) => {
      const { file, hunk, review, path } = shown;
      const calling = (name: string, ...args: unknown[]): string =>
        this.#commands.idOf(file, JSON.stringify([name, hunk]), () => vscode.commands.executeCommand(name, ...args));
      const range = document.validateRange(new vscode.Range(shown.start, 0, shown.start, 0));
      const counts = `+${hunk.newEnd - hunk.newStart} −${hunk.oldEnd - hunk.oldStart}`;
      const tooltip = `Changed by ${review.session.agentName}. Open the diff.`;
      return [
        { title: "$(check) Keep", command: calling("acpHost.keepChange", shown) },
        { title: "$(discard) Undo", command: calling("acpHost.undoChange", shown) },
        { title: counts, tooltip, command: calling("acpHost.compareChanges", review, path) },
      ].map((command) => new vscode.CodeLens(range, command));
    });
  }

  async #find(document: vscode.TextDocument): Promise<ShownHunk[]> {
    const path = await this.documents.pathOf(document);
    const found = this.reviews
      .all()
      .filter(({ changes }) => changes.ledger.pending[path])
      // Copies that are gone, or that the editor cannot read as text, leave nothing to mark.
      .map((review) =>
        hunksIn(review, path, document.getText(), (bytes) => decodeLike(document, bytes)).catch(() => []),
      );
    return (await Promise.all(found)).flat().sort((a, b) => a.start - b.start);
  }

  #redrawSoon(): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.#redraw();
    }, REDRAW_DELAY_MS);
  }

  async #redraw(): Promise<void> {
    const active = vscode.window.activeTextEditor;
    const hasChanges = active !== undefined && (await this.hunksOf(active.document)).length > 0;
    await vscode.commands.executeCommand("setContext", "acpHost.editorHasChanges", hasChanges);
    const changedPaths: string[] = [];
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      // A menu's `resourcePath` is the one on a desktop, and the other in a remote window.
      if ((await this.hunksOf(document)).length > 0) changedPaths.push(document.uri.fsPath, document.uri.path);
      // The sides of a diff editor have no column, and marks of their own.
      const hunks = editor.viewColumn === undefined ? [] : await this.hunksOf(document);
      const mark = (shown: ShownHunk): vscode.DecorationOptions => ({
        range: document.validateRange(new vscode.Range(shown.start, 0, Math.max(shown.start, shown.end - 1), Infinity)),
        hoverMessage: hoverOf(shown, document.languageId),
      });
      const removals = hunks.filter(({ start, end }) => start === end);
      editor.setDecorations(this.#added, hunks.filter(({ start, end }) => start < end).map(mark));
      editor.setDecorations(this.#removedAbove, removals.filter(({ start }) => start < document.lineCount).map(mark));
      editor.setDecorations(this.#removedBelow, removals.filter(({ start }) => start >= document.lineCount).map(mark));
    }
    await vscode.commands.executeCommand("setContext", "acpHost.changedPaths", changedPaths);
  }
}

function removalMark(borderWidth: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: color("editorGutter.deletedBackground"),
    borderStyle: "solid",
    borderWidth,
    overviewRulerColor: color("editorOverviewRuler.deletedForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
}

function hoverOf({ oldText, review }: ShownHunk, language: string): vscode.MarkdownString {
  const { agentName } = review.session;
  if (oldText === "") return new vscode.MarkdownString().appendText(`Added by ${agentName}.`);
  const text =
    oldText.length > HOVER_CHARACTERS ? `${oldText.slice(0, HOVER_CHARACTERS)}…` : oldText.replace(/\n$/, "");
  const heading = new vscode.MarkdownString().appendText(`Before ${agentName} changed it:`);
  return heading.appendMarkdown(`\n${codeBlock(text, language)}`);
}
