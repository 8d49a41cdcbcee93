import { readFile } from "node:fs/promises";
import * as vscode from "vscode";
import { normalized } from "../../core/files/text-style.ts";

export async function decodeLike({ encoding }: vscode.TextDocument, bytes: Uint8Array): Promise<string> {
  return vscode.workspace.decode(bytes, { encoding });
}

/** Undefined if the file is gone, or is no longer text. */
export function diskText(document: vscode.TextDocument): Promise<string | undefined> {
  return readFile(document.uri.fsPath)
    .then((bytes) => decodeLike(document, bytes))
    .then(normalized, () => undefined);
}
