import * as vscode from "vscode";

export function unsavedText(path: string): string | undefined {
  const { fsPath } = vscode.Uri.file(path);
  return dirtyFiles()
    .find(({ uri }) => uri.fsPath === fsPath)
    ?.getText();
}

/** Saves the dirty files that `isWanted` picks, and resolves to a note that names any that are left unsaved. */
export async function saveFiles(
  isWanted: (path: string) => boolean,
  diskIsNewer: (document: vscode.TextDocument) => Promise<boolean>,
): Promise<string | undefined> {
  if (!vscode.workspace.getConfiguration("acpHost").get("saveBeforePrompt")) return undefined;
  const notes = dirtyFiles()
    .filter(({ uri }) => isWanted(uri.fsPath))
    .map(async (document) => {
      const name = vscode.workspace.asRelativePath(document.uri);
      // The editor's own check misses a change that keeps the file's size.
      if (await diskIsNewer(document)) return `${name} was left unsaved: its copy on disk is newer.`;
      return (await document.save()) || !document.isDirty ? undefined : `${name} could not be saved.`;
    });
  return (await Promise.all(notes)).filter(Boolean).join(" ") || undefined;
}

function dirtyFiles(): vscode.TextDocument[] {
  return vscode.workspace.textDocuments.filter(({ isDirty, uri }) => isDirty && uri.scheme === "file");
}
