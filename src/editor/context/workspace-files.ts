import { basename, join, relative } from "node:path";
import * as vscode from "vscode";
import { FileIndex, type PathMatch } from "../../host/context/file-index.ts";
import { listRepositoryFiles } from "../../host/context/repository.ts";

const MAX_FILES = 200_000;
/** The file watcher reports nothing on some drives, so a list of this age is made again. */
const TRUSTED_MS = 10_000;

/** The files of the workspace's folders. They are listed on first use, and again once some have come or gone. */
export class WorkspaceFiles implements vscode.Disposable {
  readonly #watcher = vscode.workspace.createFileSystemWatcher("**", false, true, false);
  readonly #folderChanges = vscode.workspace.onDidChangeWorkspaceFolders(() => this.#invalidate());
  #index: Promise<FileIndex> | undefined;
  #isStale = false;
  #listedAt = 0;
  #lastQuery = "";

  constructor() {
    const onChange = ({ path }: vscode.Uri): void => {
      if (!path.includes("/.git/")) this.#invalidate();
    };
    this.#watcher.onDidCreate(onChange);
    this.#watcher.onDidDelete(onChange);
  }

  async search(query: string, limit: number): Promise<PathMatch[]> {
    // Not within one word, or a running build would have the files listed again for each letter.
    const sameWord = query !== "" && (query.startsWith(this.#lastQuery) || this.#lastQuery.startsWith(query));
    this.#lastQuery = query;
    if (!this.#index || (this.#isStale && !sameWord)) {
      this.#isStale = false;
      this.#listedAt = Date.now();
      this.#index = buildIndex();
    } else if (!sameWord && Date.now() - this.#listedAt > TRUSTED_MS) {
      void this.#listInBackground();
    }
    return query === "" ? [] : (await this.#index).search(query, limit);
  }

  dispose(): void {
    this.#watcher.dispose();
    this.#folderChanges.dispose();
  }

  /** The earlier list answers meanwhile, since it is most likely still right. */
  async #listInBackground(): Promise<void> {
    const earlier = this.#index;
    this.#listedAt = Date.now();
    const index = await buildIndex().catch(() => undefined);
    if (index && this.#index === earlier) this.#index = Promise.resolve(index);
  }

  #invalidate(): void {
    this.#isStale = true;
  }
}

async function buildIndex(): Promise<FileIndex> {
  const folders = vscode.workspace.workspaceFolders ?? [];
  const lists = folders.map(async (folder) => {
    const root = folder.uri.fsPath;
    const prefix = folders.length > 1 ? `${basename(root)}/` : "";
    return (await listFolder(folder)).map((name) => ({ shown: prefix + name, path: join(root, name) }));
  });
  return FileIndex.of((await Promise.all(lists)).flat().slice(0, MAX_FILES));
}

/** The editor's own file search does not apply `.gitignore` for an extension, so git goes first. */
async function listFolder(folder: vscode.WorkspaceFolder): Promise<string[]> {
  // A repository's configuration can make git run commands.
  const listed = vscode.workspace.isTrusted ? await listRepositoryFiles(folder.uri.fsPath).catch(() => []) : [];
  if (listed.length > 0) return listed;

  const configuration = vscode.workspace.getConfiguration(undefined, folder);
  const excluded = { ...configuration.get<object>("files.exclude"), ...configuration.get<object>("search.exclude") };
  const globs = Object.entries(excluded).flatMap(([glob, on]) => (on === true && !glob.includes("{") ? [glob] : []));
  const include = new vscode.RelativePattern(folder, "**");
  const uris = await vscode.workspace.findFiles(include, `{${globs.join(",")}}`, MAX_FILES);
  return uris.map((uri) => relative(folder.uri.fsPath, uri.fsPath).replaceAll("\\", "/"));
}
