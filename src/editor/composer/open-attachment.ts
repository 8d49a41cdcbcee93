import * as vscode from "vscode";
import type { Attachment } from "../../core/composer/attachment.ts";
import { textOf } from "../../core/content.ts";
import { wholeOf } from "../../core/transcript/whole.ts";
import { fileColumn } from "../transcript/open-link.ts";
import type { Snapshots } from "../transcript/snapshots.ts";

/** Opens what a chip stands for. What has no file is shown read-only, exactly as it will be sent. */
export async function openAttachment({ label, source }: Attachment, snapshots: Snapshots): Promise<void> {
  const name = label.replaceAll("/", "-");
  if (source.kind === "text") return snapshots.open({ name, text: source.text });
  if (source.kind === "block") {
    const { block } = source;
    const whole = wholeOf({ type: "message", role: "user", content: [block] }, 0);
    return snapshots.open(whole ?? { name, text: block.type === "link" ? block.uri : textOf([block]) });
  }
  const uri = vscode.Uri.file(source.path);
  if (source.kind === "folder") return vscode.commands.executeCommand("revealInExplorer", uri);
  const selection =
    source.kind === "excerpt" ? new vscode.Range(source.startLine - 1, 0, source.endLine, 0) : undefined;
  return vscode.commands.executeCommand("vscode.open", uri, { viewColumn: fileColumn(), selection });
}
