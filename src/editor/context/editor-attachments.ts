import { basename } from "node:path";
import * as vscode from "vscode";
import type { Attachment } from "../../core/composer/attachment.ts";
import { excerptAttachment, fileAttachment, textAttachment } from "../../host/composer/attachments.ts";

/** A document, or a range of it. One that is no file on disk goes as text. */
export function documentAttachment(document: vscode.TextDocument, range?: vscode.Range): Attachment {
  const onDisk = document.uri.scheme === "file";
  if (!range && onDisk) return fileAttachment(document.uri.fsPath);
  const text = document.getText(range);
  if (!range || !onDisk) return textAttachment(basename(document.fileName), range ? "selection" : "file", text);
  return excerptAttachment(document.uri.fsPath, ...linesOf(range), text);
}

/** Each selection, or the whole document if nothing is selected. */
export function selectionAttachments({ document, selections }: vscode.TextEditor): Attachment[] {
  const ranges = selections.filter((selection) => !selection.isEmpty);
  return ranges.length > 0
    ? ranges.map((range) => documentAttachment(document, range))
    : [documentAttachment(document)];
}

/** Counted from 1. A range that ends at the start of a line does not include that line. */
export function linesOf({ start, end }: vscode.Range): [first: number, last: number] {
  return [start.line + 1, end.character === 0 && end.line > start.line ? end.line : end.line + 1];
}

export function wholeLines(document: vscode.TextDocument, range: vscode.Range, margin = 0): vscode.Range {
  const last = document.lineAt(Math.min(range.end.line + margin, document.lineCount - 1));
  return new vscode.Range(new vscode.Position(Math.max(0, range.start.line - margin), 0), last.range.end);
}

/** An extension can reach a terminal's selection only through the clipboard, which is then put back. */
export async function terminalAttachment(): Promise<Attachment> {
  const { clipboard } = vscode.env;
  const before = await clipboard.readText();
  try {
    await clipboard.writeText("");
    await vscode.commands.executeCommand("workbench.action.terminal.copySelection");
    const text = await clipboard.readText();
    if (!text) throw new Error("Select some text in a terminal first.");
    return textAttachment(`Terminal ${vscode.window.activeTerminal?.name ?? ""}`.trim(), "terminal", text);
  } finally {
    await clipboard.writeText(before);
  }
}
