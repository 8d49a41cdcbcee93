import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import type { FileEvents, Operation } from "../../host/files/file-events.ts";
import { realPathNow } from "../../host/files/paths.ts";

/** An operation that fails is never reported, so it counts as over after this long. */
const OPERATION_TIMEOUT_MS = 10_000;
const WATCH_DELAY_MS = 100;
/** Past this many changed files, any may have changed. */
const WATCHED_PATHS = 200;

/** A link is itself what changes or moves. */
function pathOf({ fsPath }: vscode.Uri): string {
  return join(realPathNow(dirname(fsPath)), basename(fsPath));
}

/** Reports what the person creates, moves and deletes in the editor. */
export function watchOperations(events: FileEvents): vscode.Disposable[] {
  const running: ((moves: Awaited<Operation["done"]>) => void)[] = [];

  function will(uris: readonly vscode.Uri[]): Promise<void> {
    // Sessions follow one at a time, and an earlier one that failed would hold this one up.
    did();
    let finish: (typeof running)[number] = () => {};
    const done: Operation["done"] = new Promise((resolve) => (finish = resolve));
    return events.willOperate(uris.map(pathOf), done).then(() => {
      running.push(finish);
      setTimeout(finish, OPERATION_TIMEOUT_MS, []);
    });
  }

  function did(moved: vscode.FileRenameEvent["files"] = []): void {
    const moves = moved.map(({ oldUri, newUri }) => ({ from: pathOf(oldUri), to: pathOf(newUri) }));
    for (const finish of running.splice(0)) finish(moves);
  }

  const { workspace } = vscode;
  return [
    workspace.onWillCreateFiles((event) => event.waitUntil(will(event.files))),
    workspace.onWillDeleteFiles((event) => event.waitUntil(will(event.files))),
    workspace.onWillRenameFiles((event) =>
      event.waitUntil(will(event.files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))),
    ),
    workspace.onDidCreateFiles(() => did()),
    workspace.onDidDeleteFiles(() => did()),
    workspace.onDidRenameFiles(({ files }) => did(files)),
  ];
}

/** Reports changes on disk, through the watcher that the editor runs anyway. */
export function watchDisk(events: FileEvents): vscode.Disposable {
  const changed: vscode.Uri[] = [];

  function flush(): void {
    const uris = changed.splice(0);
    events.changed(uris.length > WATCHED_PATHS ? undefined : uris.map(pathOf));
  }

  function note(uri: vscode.Uri): void {
    if (uri.path.includes("/.git/")) return;
    if (changed.length === 0) setTimeout(flush, WATCH_DELAY_MS);
    if (changed.length <= WATCHED_PATHS) changed.push(uri);
  }

  const watcher = vscode.workspace.createFileSystemWatcher("**");
  return vscode.Disposable.from(
    watcher,
    watcher.onDidChange(note),
    watcher.onDidCreate(note),
    watcher.onDidDelete(note),
  );
}
