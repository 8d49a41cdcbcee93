import * as vscode from "vscode";

/** An editor group in which a file can open without covering a chat. */
export function textColumn(): vscode.ViewColumn {
  const { activeTabGroup, all } = vscode.window.tabGroups;
  const free = [activeTabGroup, ...all].find(({ activeTab }) => !(activeTab?.input instanceof vscode.TabInputWebview));
  return free?.viewColumn ?? vscode.ViewColumn.Beside;
}
