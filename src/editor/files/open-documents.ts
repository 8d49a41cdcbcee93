import * as vscode from "vscode";
import { logged } from "../../base/log.ts";
import type { Documents, UnsavedDocument } from "../../host/files/documents.ts";
import type { FileEvents } from "../../host/files/file-events.ts";
import { folded, isSameFile, realPathNow, speltIn } from "../../host/files/paths.ts";
import { leaveBases, takeBases, type UnsavedBase } from "../../host/files/unsaved-bases.ts";
import { FollowedDocument } from "./followed-document.ts";

/** The editor's text documents, by the file that each shows. */
export class OpenDocuments implements Documents {
  readonly #followed = new Map<vscode.TextDocument, FollowedDocument>();
  readonly #byName = new Map<string, FollowedDocument[]>();
  /** Resolves once the documents that the window before left unsaved are back. */
  readonly #restored: Promise<unknown>;
  /** What the unsaved edits built on before the latest rename, which makes new documents of them. */
  #beforeRename: UnsavedBase[] = [];

  /** Each save of a file that `isFollowed` goes to `events`. */
  constructor(context: vscode.ExtensionContext, events: FileEvents, isFollowed: (path: string) => boolean) {
    const { workspace } = vscode;
    for (const document of workspace.textDocuments) this.#add(document);
    const left = vscode.Uri.joinPath(context.storageUri ?? context.globalStorageUri, "unsaved.json").fsPath;
    this.#restored = Promise.all(
      takeBases(left).map((each) => this.#restore(each).catch(logged("A document is gone"))),
    );
    context.subscriptions.push(
      { dispose: () => leaveBases(left, this.#bases()) },
      workspace.onWillRenameFiles(() => {
        this.#beforeRename = this.#bases();
      }),
      workspace.onDidOpenTextDocument((document) => this.#add(document)),
      // It also fires, with an opening after it, when only the language changes.
      workspace.onDidCloseTextDocument((document) => document.isClosed && this.#remove(document)),
      workspace.onDidChangeTextDocument((event) => {
        const followed = this.#followed.get(event.document);
        followed?.changed(event);
        if (event.contentChanges.length === 0) for (const each of this.#beforeRename) followed?.takeUp(each);
      }),
      workspace.onWillSaveTextDocument((event) => this.#followed.get(event.document)?.willSave(event)),
      workspace.onDidSaveTextDocument((document) => {
        const followed = this.#followed.get(document);
        const tell = followed && isFollowed(followed.path) ? events.wrote.bind(events) : undefined;
        void followed?.didSave(tell).catch(logged("A save could not be followed"));
      }),
    );
  }

  /** The real path. */
  pathOf(document: vscode.TextDocument): string {
    return this.#followed.get(document)?.path ?? realPathNow(document.uri.fsPath);
  }

  async diskIsNewer(document: vscode.TextDocument): Promise<boolean> {
    await this.#restored;
    return (await this.#followed.get(document)?.diskIsNewer()) ?? false;
  }

  /** The document of a real path, if the editor has one. */
  find(path: string): vscode.TextDocument | undefined {
    return this.#at(path)[0]?.document;
  }

  /** The address under which the editor knows a real path. */
  async uriOf(path: string): Promise<vscode.Uri> {
    const folders = vscode.workspace.workspaceFolders?.map(({ uri }) => uri.fsPath) ?? [];
    return this.find(path)?.uri ?? vscode.Uri.file(await speltIn(folders, path));
  }

  async unsaved(path: string): Promise<UnsavedDocument | undefined> {
    await this.#restored;
    for (const followed of this.#at(path)) if (await followed.isUnsaved()) return followed.snapshot();
    return undefined;
  }

  async open(path: string): Promise<UnsavedDocument | undefined> {
    const opening = vscode.workspace.openTextDocument(await this.uriOf(path));
    const document = await Promise.resolve(opening).catch(logged("A file could not be opened as text"));
    return (await this.unsaved(path)) ?? (document && this.#followed.get(document)?.snapshot());
  }

  /** The editor itself reloads a document when it comes into view. */
  async reloaded(path: string): Promise<void> {
    const isInView = ({ document }: FollowedDocument): boolean =>
      vscode.window.visibleTextEditors.some((editor) => editor.document === document);
    await this.#at(path).find(isInView)?.reload();
  }

  /** The editor may not have got to it yet. Opening it brings its unsaved text back. */
  async #restore(left: UnsavedBase): Promise<void> {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(left.path));
    this.#followed.get(document)?.takeUp(left);
  }

  #bases(): UnsavedBase[] {
    return [...this.#followed.values()].flatMap((each) => each.leave() ?? []);
  }

  #at(path: string): FollowedDocument[] {
    return this.#byName.get(folded(path))?.filter((each) => isSameFile(each.path, path)) ?? [];
  }

  #add(document: vscode.TextDocument): void {
    if (document.uri.scheme !== "file" || this.#followed.has(document)) return;
    const followed = new FollowedDocument(document);
    const key = folded(followed.path);
    this.#followed.set(document, followed);
    this.#byName.set(key, [...(this.#byName.get(key) ?? []), followed]);
  }

  #remove(document: vscode.TextDocument): void {
    const key = folded(this.pathOf(document));
    const others = this.#byName.get(key)?.filter((each) => each.document !== document) ?? [];
    if (others.length > 0) this.#byName.set(key, others);
    else this.#byName.delete(key);
    this.#followed.delete(document);
  }
}
