import * as vscode from "vscode";

/** The files that have unsaved edits in the editor. */
export class UnsavedFiles implements vscode.Disposable {
  /** Each file's time on disk when the editor last agreed with it. The editor's own check misses a change of equal size. */
  readonly #agreedAt = new WeakMap<vscode.TextDocument, PromiseLike<number | undefined>>();
  readonly #listeners: vscode.Disposable;

  constructor() {
    const note = (document: vscode.TextDocument): void => {
      if (document.uri.scheme === "file") this.#agreedAt.set(document, modifiedAt(document));
    };
    vscode.workspace.textDocuments.forEach(note);
    this.#listeners = vscode.Disposable.from(
      vscode.workspace.onDidOpenTextDocument(note),
      vscode.workspace.onDidSaveTextDocument(note),
      vscode.workspace.onDidChangeTextDocument(({ document }) => document.isDirty || note(document)),
    );
  }

  textOf(path: string): string | undefined {
    const { fsPath } = vscode.Uri.file(path);
    return dirtyFiles()
      .find(({ uri }) => uri.fsPath === fsPath)
      ?.getText();
  }

  /** Saves those that `isWanted` picks, and resolves to a note that names any that are left unsaved. */
  async save(isWanted: (path: string) => boolean): Promise<string | undefined> {
    const notes = await Promise.all(
      dirtyFiles()
        .filter(({ uri }) => isWanted(uri.fsPath))
        .map(async (document) => {
          const name = vscode.workspace.asRelativePath(document.uri);
          const [agreed, now] = await Promise.all([this.#agreedAt.get(document), modifiedAt(document)]);
          if (agreed !== undefined && now === undefined)
            return `${name} was left unsaved: it has been deleted on disk.`;
          if (now !== undefined && now !== agreed) return `${name} was left unsaved: its copy on disk is newer.`;
          return (await document.save()) || !document.isDirty ? undefined : `${name} could not be saved.`;
        }),
    );
    return notes.filter(Boolean).join(" ") || undefined;
  }

  dispose(): void {
    this.#listeners.dispose();
  }
}

function dirtyFiles(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");
}

function modifiedAt({ uri }: vscode.TextDocument): PromiseLike<number | undefined> {
  return vscode.workspace.fs.stat(uri).then(
    ({ mtime }) => mtime,
    () => undefined,
  );
}
