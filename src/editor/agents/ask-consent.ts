import * as vscode from "vscode";
import type { WorkspaceValue } from "../../host/agents/consent.ts";

/** More than this may not fit in a dialog, and what cannot be seen cannot be accepted there. */
const DIALOG_LIMIT = { characters: 1500, lines: 30 };

/** Shows a workspace's value and asks for it. Enter and Cmd+D press the first two buttons, so neither accepts. */
export async function askConsent({ question, detail }: WorkspaceValue): Promise<boolean> {
  const fits = detail.length <= DIALOG_LIMIT.characters && detail.split("\n").length <= DIALOG_LIMIT.lines;
  const choice = await vscode.window.showWarningMessage(
    question,
    { modal: true, detail: fits ? detail : "It is too long to show here. Review opens all of it." },
    ...(fits ? ["Review", "Reject", "Allow"] : ["Review", "Reject"]),
  );
  if (choice !== "Review") return choice === "Allow";

  await vscode.window.showTextDocument(await vscode.workspace.openTextDocument({ content: detail }));
  const followUp = "Allow what this workspace asks for, as shown in the editor?";
  return (await vscode.window.showWarningMessage(followUp, "Reject", "Allow")) === "Allow";
}
