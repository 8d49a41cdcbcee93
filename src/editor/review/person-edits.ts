import { basename, dirname, join } from "node:path";
import * as vscode from "vscode";
import { realOrGiven } from "../../host/files/paths.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import type { OpenDocuments } from "../files/open-documents.ts";

/** A move or a deletion that fails is never reported, so it counts as over after this long. */
const MOVE_TIMEOUT_MS = 10_000;
const WATCH_DELAY_MS = 100;
/** Past this many changed files, all that are under review are looked at instead. */
const WATCHED_PATHS = 200;

/** Tells running turns what the person saves, creates, moves and deletes in the editor, which is not the agent's work. */
export function followPerson({ others }: Reviews, documents: OpenDocuments): vscode.Disposable[] {
  const saving = new WeakMap<vscode.TextDocument, Promise<() => Promise<void>>>();
  const moving: (() => void)[] = [];

  function willSave(event: vscode.TextDocumentWillSaveEvent): void {
    if (event.document.uri.scheme !== "file" || !others.anyRunning) return;
    const noted = documents.pathOf(event.document).then((path) => others.personWillSave(path));
    saving.set(event.document, noted);
    event.waitUntil(noted.then(() => {}));
  }

  async function didSave(document: vscode.TextDocument): Promise<void> {
    const noted = saving.get(document);
    saving.delete(document);
    if (noted) return (await noted)();
    // "Save without Formatting" gives no warning, so what it overwrote is taken from the document.
    const base = documents.baseOf(document);
    if (base === undefined || !others.anyRunning) return;
    const before = await vscode.workspace.encode(base, { encoding: document.encoding });
    await (await others.personWillSave(await documents.pathOf(document), before))();
  }

  async function willMove(uris: readonly vscode.Uri[]): Promise<void> {
    if (!others.anyRunning) return;
    // A link is itself what moves.
    const paths = uris.map(async ({ fsPath }) => join(await realOrGiven(dirname(fsPath)), basename(fsPath)));
    const done = await others.personWillMove(await Promise.all(paths));
    moving.push(done);
    setTimeout(done, MOVE_TIMEOUT_MS);
  }

  function didMove(): void {
    for (const done of moving.splice(0)) done();
  }

  const { workspace } = vscode;
  return [
    workspace.onWillSaveTextDocument(willSave),
    workspace.onDidSaveTextDocument(didSave),
    workspace.onWillCreateFiles((event) => event.waitUntil(willMove(event.files))),
    workspace.onWillDeleteFiles((event) => event.waitUntil(willMove(event.files))),
    workspace.onWillRenameFiles((event) =>
      event.waitUntil(willMove(event.files.flatMap(({ oldUri, newUri }) => [oldUri, newUri]))),
    ),
    workspace.onDidCreateFiles(didMove),
    workspace.onDidDeleteFiles(didMove),
    workspace.onDidRenameFiles(didMove),
  ];
}

/** Keeps the changed files up to date with the disk, through the watcher that the editor runs anyway. */
export function followDisk(reviews: Reviews): vscode.Disposable {
  const changed = new Set<string>();

  async function flush(): Promise<void> {
    const given = [...changed];
    changed.clear();
    const paths = given.length > WATCHED_PATHS ? undefined : await Promise.all(given.map(realOrGiven));
    await Promise.all(reviews.all().map((review) => review.refresh(paths)));
  }

  function note({ path, fsPath }: vscode.Uri): void {
    if (path.includes("/.git/")) return;
    if (changed.size === 0) setTimeout(flush, WATCH_DELAY_MS);
    if (changed.size <= WATCHED_PATHS) changed.add(fsPath);
  }

  const watcher = vscode.workspace.createFileSystemWatcher("**");
  return vscode.Disposable.from(
    watcher,
    watcher.onDidChange(note),
    watcher.onDidCreate(note),
    watcher.onDidDelete(note),
  );
}
