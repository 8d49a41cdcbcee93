import { basename, extname } from "node:path";
import * as vscode from "vscode";
import type { Attachment } from "../../core/composer/attachment.ts";
import type { Content } from "../../core/content.ts";
import { textColumn } from "./text-column.ts";

const SCHEME = "acp-host-attachment";
const MAX_KEPT = 20;

/** Opens what a chip stands for. What has no file is shown from memory, read-only, exactly as it will be sent. */
export class AttachmentViewer implements vscode.Disposable {
  readonly #files = new Map<string, Uint8Array>();
  readonly #provider: vscode.Disposable;

  constructor() {
    const read = (uri: vscode.Uri): Uint8Array => {
      const bytes = this.#files.get(uri.path);
      if (!bytes) throw vscode.FileSystemError.FileNotFound(uri);
      return bytes;
    };
    const refuse = (): never => {
      throw vscode.FileSystemError.NoPermissions();
    };
    const provider: vscode.FileSystemProvider = {
      onDidChangeFile: new vscode.EventEmitter<vscode.FileChangeEvent[]>().event,
      watch: () => vscode.Disposable.from(),
      stat: (uri) => ({ type: vscode.FileType.File, ctime: 0, mtime: 0, size: read(uri).length }),
      readFile: read,
      readDirectory: () => [],
      createDirectory: refuse,
      writeFile: refuse,
      delete: refuse,
      rename: refuse,
    };
    this.#provider = vscode.workspace.registerFileSystemProvider(SCHEME, provider, { isReadonly: true });
  }

  async open(id: string, { label, source }: Attachment): Promise<void> {
    const show = (uri: vscode.Uri, selection?: vscode.Range): Thenable<void> =>
      vscode.commands.executeCommand("vscode.open", uri, { viewColumn: textColumn(), selection });
    if (source.kind === "folder")
      return vscode.commands.executeCommand("revealInExplorer", vscode.Uri.file(source.path));
    if (source.kind === "file") return show(vscode.Uri.file(source.path));
    if (source.kind === "excerpt") {
      return show(vscode.Uri.file(source.path), new vscode.Range(source.startLine - 1, 0, source.endLine, 0));
    }
    const block: Content = source.kind === "text" ? { type: "text", text: source.text } : source.block;
    const name = basename(label.replaceAll("/", "-"));
    // The editor picks its viewer by the name's ending, which a block of an earlier prompt may lack.
    const ending = "data" in block && block.mimeType && !extname(name) ? `.${basename(block.mimeType)}` : "";
    const path = `/${id}/${name}${ending}`;
    this.#files.set(path, bytesOf(block));
    for (const kept of this.#files.keys()) if (this.#files.size > MAX_KEPT) this.#files.delete(kept);
    return show(vscode.Uri.from({ scheme: SCHEME, path }));
  }

  dispose(): void {
    this.#provider.dispose();
  }
}

function bytesOf(block: Content): Uint8Array {
  if ("data" in block && block.data !== undefined) return Buffer.from(block.data, "base64");
  return Buffer.from(block.type === "link" ? block.uri : "text" in block ? (block.text ?? "") : "");
}
