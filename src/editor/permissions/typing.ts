import * as vscode from "vscode";
import type { Keyboard } from "../../host/permissions/keyboard.ts";

/** Tells the keyboard of typing in an editor or a commit message. An extension cannot see it in a terminal or a picker. */
export function watchTyping(keyboard: Keyboard): vscode.Disposable {
  return vscode.Disposable.from(
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      if (kind === vscode.TextEditorSelectionChangeKind.Keyboard) keyboard.typed();
    }),
    vscode.workspace.onDidChangeTextDocument(({ document }) => {
      // A file that is read again from the disk is not dirty.
      const isEdited = document === vscode.window.activeTextEditor?.document && document.isDirty;
      if (isEdited || document.uri.scheme === "vscode-scm") keyboard.typed();
    }),
  );
}
