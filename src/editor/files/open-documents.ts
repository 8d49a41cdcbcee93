import { utimes } from "node:fs/promises";
import * as vscode from "vscode";
import { normalized } from "../../core/files/text-style.ts";
import { findHunks, splitLines } from "../../core/review/hunks.ts";
import type { Documents, UnsavedDocument } from "../../host/files/documents.ts";
import { realOrGiven, speltIn } from "../../host/files/paths.ts";
import { decodeLike, diskText } from "./disk-text.ts";
import { reload } from "./reload.ts";

/** The editor's text documents, and for each the text on disk that its unsaved edits build on. */
export class OpenDocuments implements Documents {
  readonly #bases = new WeakMap<vscode.TextDocument, string>();
  readonly #paths = new WeakMap<vscode.TextDocument, Promise<string>>();
  readonly #reloads = new WeakMap<vscode.TextDocument, Promise<void>>();
  /** Those whose unsaved text holds a newer disk text than the editor knows of. */
  readonly #merged = new WeakSet<vscode.TextDocument>();

  constructor(context: vscode.ExtensionContext) {
    const noteClean = (document: vscode.TextDocument): void => {
      if (document.uri.scheme !== "file" || document.isDirty) return;
      this.#bases.set(document, document.getText());
      this.#merged.delete(document);
    };
    vscode.workspace.textDocuments.forEach(noteClean);
    context.subscriptions.push(
      vscode.workspace.onDidOpenTextDocument(noteClean),
      // After every other listener, which may still want the earlier base.
      vscode.workspace.onDidSaveTextDocument((document) => queueMicrotask(() => noteClean(document))),
      vscode.workspace.onDidChangeTextDocument((event) => this.#noteIfReloaded(event)),
      vscode.workspace.onWillSaveTextDocument((event) => {
        if (this.#merged.has(event.document)) event.waitUntil(this.#avoidSaveConflict(event.document));
      }),
    );
  }

  pathOf(document: vscode.TextDocument): Promise<string> {
    const path = this.#paths.get(document) ?? realOrGiven(document.uri.fsPath);
    this.#paths.set(document, path);
    return path;
  }

  baseOf(document: vscode.TextDocument): string | undefined {
    return this.#bases.get(document);
  }

  /** Whether saving the document would overwrite a change on disk that is not merged into it. */
  async diskIsNewer(document: vscode.TextDocument): Promise<boolean> {
    const base = this.#bases.get(document);
    return base !== undefined && (await diskText(document)) !== normalized(base);
  }

  /** The address under which the editor knows a real path. */
  async uriOf(path: string): Promise<vscode.Uri> {
    const folders = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
    return (await this.#find(path))?.uri ?? vscode.Uri.file(await speltIn(folders, path));
  }

  async unsaved(path: string): Promise<UnsavedDocument | undefined> {
    const document = await this.#find(path, ({ isDirty }) => isDirty);
    if (!document) return undefined;
    const { version } = document;
    return {
      text: document.getText(),
      base: this.#bases.get(document),
      decode: (bytes) => decodeLike(document, bytes),
      replace: async (text, base) => {
        if (document.version !== version || !(await replaceText(document, text))) return false;
        this.#bases.set(document, base);
        this.#merged.add(document);
        return true;
      },
    };
  }

  /** The editor itself reloads a document when it comes into view. */
  async reloaded(path: string): Promise<void> {
    const inView = new Set(vscode.window.visibleTextEditors.map(({ document }) => document));
    const document = await this.#find(path, (each) => inView.has(each) && !each.isDirty);
    if (!document) return;
    const reloading = Promise.resolve(this.#reloads.get(document)).then(() => reload(document));
    this.#reloads.set(document, reloading);
    await reloading;
  }

  async #find(path: string, wanted = (_: vscode.TextDocument) => true): Promise<vscode.TextDocument | undefined> {
    for (const document of vscode.workspace.textDocuments)
      if (document.uri.scheme === "file" && wanted(document) && (await this.pathOf(document)) === path) return document;
    return undefined;
  }

  /** The first key that the person types is reported before the document counts as dirty, so only the disk can tell. */
  async #noteIfReloaded({ document, contentChanges }: vscode.TextDocumentChangeEvent): Promise<void> {
    if (document.uri.scheme !== "file" || document.isDirty || contentChanges.length === 0) return;
    const text = document.getText();
    if (normalized(text) === (await diskText(document))) this.#bases.set(document, text);
  }

  /**
   * The editor refuses to save over a file that is newer than the one it read, and has no way to be told that the
   * change is merged. So the file is made to look old, for the moment until it is saved.
   */
  async #avoidSaveConflict(document: vscode.TextDocument): Promise<void> {
    if (!(await this.diskIsNewer(document))) await utimes(document.uri.fsPath, new Date(), 1);
  }
}

/** Touches only the lines that differ, so that the cursor stays where it is. */
async function replaceText(document: vscode.TextDocument, text: string): Promise<boolean> {
  const lines = splitLines(text);
  const edit = new vscode.WorkspaceEdit();
  for (const { oldStart, oldEnd, newStart, newEnd } of findHunks(splitLines(normalized(document.getText())), lines)) {
    const range = document.validateRange(new vscode.Range(oldStart, 0, oldEnd, 0));
    edit.replace(document.uri, range, lines.slice(newStart, newEnd).join(""));
  }
  return edit.size === 0 || vscode.workspace.applyEdit(edit);
}
