import * as vscode from "vscode";

export function allTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs);
}

export function activeTab(): vscode.Tab | undefined {
  return vscode.window.tabGroups.activeTabGroup.activeTab;
}

/** The document of a tab, the right side of a diff, or that of the first of several diffs. */
export function uriOf(tab: vscode.Tab | undefined): vscode.Uri | undefined {
  // The editor's types have no class yet for a tab of several diffs.
  const input = tab?.input as { uri?: vscode.Uri; modified?: vscode.Uri; textDiffs?: vscode.TabInputTextDiff[] };
  return input?.uri ?? input?.modified ?? input?.textDiffs?.[0]?.modified;
}
