import * as vscode from "vscode";
import type { Whole } from "../../core/transcript/whole.ts";
import { fileColumn } from "./open-link.ts";

const scheme = "acp-host-chat";

/** Read-only files that exist only while their tabs do. Unlike a text provider's, they can be images too. */
export class Snapshots implements vscode.FileSystemProvider, vscode.Disposable {
  readonly onDidChangeFile = new vscode.EventEmitter<vscode.FileChangeEvent[]>().event;
  readonly #files = new Map<string, Uint8Array>();
  readonly #registrations: vscode.Disposable;

  constructor() {
    this.#registrations = vscode.Disposable.from(
      vscode.workspace.registerFileSystemProvider(scheme, this, { isReadonly: true, isCaseSensitive: true }),
      vscode.window.tabGroups.onDidChangeTabs(({ closed }) => this.#forget(closed)),
    );
    // Those that the editor has brought back after a reload have nothing to show.
    void vscode.window.tabGroups.close(allTabs().filter(idOf));
  }

  async open(whole: Whole, { preserveFocus = false, command = "vscode.open" } = {}): Promise<void> {
    const uri = vscode.Uri.from({ scheme, path: `/${whole.name}`, query: crypto.randomUUID() });
    this.#files.set(uri.query, "text" in whole ? Buffer.from(whole.text) : Buffer.from(whole.base64, "base64"));
    await vscode.commands.executeCommand(
      command,
      uri,
      ...(command === "vscode.open" ? [{ viewColumn: fileColumn(), preserveFocus }] : []),
    );
  }

  readFile(uri: vscode.Uri): Uint8Array {
    const bytes = this.#files.get(uri.query);
    if (!bytes) throw vscode.FileSystemError.FileNotFound(uri);
    return bytes;
  }

  stat(uri: vscode.Uri): vscode.FileStat {
    return { type: vscode.FileType.File, ctime: 0, mtime: 0, size: this.readFile(uri).length };
  }

  watch(): vscode.Disposable {
    return vscode.Disposable.from();
  }

  readDirectory = refuse;
  createDirectory = refuse;
  writeFile = refuse;
  delete = refuse;
  rename = refuse;

  dispose(): void {
    this.#registrations.dispose();
  }

  #forget(closed: readonly vscode.Tab[]): void {
    const open = allTabs().map(idOf);
    for (const id of closed.map(idOf)) if (id && !open.includes(id)) this.#files.delete(id);
  }
}

function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
}

function idOf({ input }: vscode.Tab): string | undefined {
  const uri = (input as { uri?: vscode.Uri } | undefined)?.uri;
  return uri?.scheme === scheme ? uri.query : undefined;
}

function refuse(uri: vscode.Uri): never {
  throw vscode.FileSystemError.NoPermissions(uri);
}
