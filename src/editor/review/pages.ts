import * as vscode from "vscode";
import { reportingErrors } from "../commands.ts";
import { showChanges } from "../edits/texts.ts";

/** The editor opens both sides of every file in a tab at once. */
export const FILES_PER_TAB = 50;

/** Opens a tab with as many files as it holds, from number `first` on. With `next`, it offers those after them. */
export async function showPage(
  title: string,
  rows: (vscode.Uri | undefined)[][],
  { first, total }: { first: number; total: number },
  next?: () => Promise<void>,
): Promise<void> {
  const end = Math.min(first + FILES_PER_TAB, total);
  const [from, to, of] = [first + 1, end, total].map((count) => count.toLocaleString("en"));
  await showChanges(end - first < total ? `${title}, ${from} to ${to} of ${of}` : title, rows);
  // Or the next file that is opened would take its place.
  await vscode.commands.executeCommand("workbench.action.keepEditor");
  if (!next || end === total) return;
  void vscode.window
    .showInformationMessage(`Showing files ${from} to ${to} of ${of}.`, "Next Files")
    .then((isWanted) => isWanted && reportingErrors(next));
}
