import * as vscode from "vscode";
import type { ToolLocation } from "../../core/thread/entries.ts";
import { fileColumn } from "../transcript/open-link.ts";

/** Changing the file under someone's hands would send their next keys to the wrong one. */
const QUIET_AFTER_TYPING_MS = 3000;

/** Shows the line that an agent is working on. */
export class Highlighter implements vscode.Disposable {
  #typedAt = 0;
  readonly #highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.rangeHighlightBackground"),
    border: "1px solid",
    borderColor: new vscode.ThemeColor("editor.rangeHighlightBorder"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });
  readonly #typing = vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
    const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
    if (kind === Keyboard || kind === Mouse) this.#typedAt = Date.now();
  });

  async show({ path, line }: ToolLocation): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(path));
    if (vscode.window.activeTextEditor && Date.now() - this.#typedAt < QUIET_AFTER_TYPING_MS) return;
    const editor = await vscode.window.showTextDocument(document, { viewColumn: fileColumn(), preserveFocus: true });
    this.clear();
    if (line === undefined) return;
    const { range } = document.lineAt(Math.max(0, Math.min(line, document.lineCount) - 1));
    editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    editor.setDecorations(this.#highlight, [range]);
  }

  clear(): void {
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(this.#highlight, []);
  }

  dispose(): void {
    this.#highlight.dispose();
    this.#typing.dispose();
  }
}
