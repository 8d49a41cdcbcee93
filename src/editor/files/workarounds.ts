// The two things that we need of the editor and for which it has no API. The editor specs `review` and `unwatched` pin both.
import { isUtf8 } from "node:buffer";
import { readFile, stat, utimes } from "node:fs/promises";
import * as vscode from "vscode";
import { hasBom } from "../../base/bom.ts";
import { logged } from "../../base/log.ts";
import { normalized } from "../../core/files/text-style.ts";
import { diskText } from "./disk-text.ts";

/** How long the editor's file watcher has to reload a document by itself. */
const WATCHER_MS = 1500;
/** The editor takes a name that it does not know for UTF-8. */
const UTF8_BY_ANOTHER_NAME = "UTF-8 (reloading)";

/** In seconds. Older than any file that the editor can have read. */
const LONG_AGO = 1;
const SAVE_MS = 10_000;

/**
 * The editor refuses to save over a file that is newer than the one it read, and cannot be told that the change is
 * merged. So the file is made to look old until it is saved, and gets its time back if that save does not come.
 */
export async function allowSaveOver(path: string): Promise<void> {
  const { atime, mtime } = await stat(path);
  if (mtime.getTime() === LONG_AGO * 1000) return;
  await utimes(path, atime, LONG_AGO);
  async function giveBack(): Promise<void> {
    if ((await stat(path)).mtimeMs === LONG_AGO * 1000) await utimes(path, atime, mtime);
  }
  setTimeout(() => giveBack().catch(logged("A file's time could not be put back")), SAVE_MS).unref();
}

/** Resolves once a clean document shows what is on disk, or cannot be made to. */
export async function reload(document: vscode.TextDocument): Promise<void> {
  if (!(await isBehindDisk(document))) return;
  await nextChange(document);
  // The editor refuses if the person has begun to type, and then their text is to stay.
  if (await isBehindDisk(document)) await decodeAgain(document).catch(logged("A document was not reloaded"));
}

async function isBehindDisk(document: vscode.TextDocument): Promise<boolean> {
  const text = await diskText(document);
  return text !== undefined && !document.isDirty && !document.isClosed && normalized(document.getText()) !== text;
}

function nextChange(document: vscode.TextDocument): Promise<void> {
  return new Promise((resolve) => {
    const done = (): void => {
      listener.dispose();
      clearTimeout(timer);
      resolve();
    };
    const listener = vscode.workspace.onDidChangeTextDocument((event) => event.document === document && done());
    const timer = setTimeout(done, WATCHER_MS);
  });
}

/**
 * No call reloads a document, and Revert File may hit another editor or drop typing. But the editor reads a clean
 * document again when asked for another encoding, and UTF-8 can be asked for under more than one name.
 */
async function decodeAgain({ uri, encoding }: vscode.TextDocument): Promise<void> {
  if (encoding !== "utf8" && encoding !== "utf8bom") return;
  const bytes = await readFile(uri.fsPath);
  if (!isUtf8(bytes)) return;
  const otherName = hasBom(bytes.toString("utf8", 0, 3)) ? "utf8bom" : UTF8_BY_ANOTHER_NAME;
  // Asked for "utf8", the editor sees by itself whether there is a BOM.
  await vscode.workspace.openTextDocument(uri, { encoding: encoding === "utf8" ? otherName : "utf8" });
}
