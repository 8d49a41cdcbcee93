import { basename } from "node:path";
import * as vscode from "vscode";
import type { ComposerSlices } from "../../core/composer/messages.ts";
import { Emitter } from "../../core/emitter.ts";
import { withLines } from "../../host/composer/chips.ts";
import { linesOf } from "./editor-attachments.ts";

/** The file that the person was in last, for as long as it is in view. A chat that has the focus is no text editor. */
export class ActiveFile implements vscode.Disposable {
  editor: vscode.TextEditor | undefined;
  offer: ComposerSlices["activeFile"] | undefined;
  readonly #changes = new Emitter();
  readonly onDidChangeOffer = this.#changes.on;
  readonly #listeners = vscode.Disposable.from(
    vscode.window.onDidChangeActiveTextEditor(() => this.#update()),
    vscode.window.onDidChangeVisibleTextEditors(() => this.#update()),
    vscode.window.onDidChangeTextEditorSelection(() => this.#update()),
  );

  constructor() {
    this.#update();
  }

  dispose(): void {
    this.#listeners.dispose();
  }

  #update(): void {
    const { activeTextEditor, visibleTextEditors } = vscode.window;
    this.editor = [activeTextEditor, this.editor, ...visibleTextEditors].find(
      (editor) => editor && visibleTextEditors.includes(editor) && /^(file|untitled)$/.test(editor.document.uri.scheme),
    );
    const offer = this.editor && offerOf(this.editor);
    if (offer?.detail === this.offer?.detail) return;
    this.offer = offer;
    this.#changes.emit();
  }
}

function offerOf({ document, selection }: vscode.TextEditor): ComposerSlices["activeFile"] {
  const detail = selection.isEmpty ? document.fileName : withLines(document.fileName, ...linesOf(selection));
  return { label: basename(detail), detail };
}
