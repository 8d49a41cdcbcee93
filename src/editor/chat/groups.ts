import * as vscode from "vscode";

export const VIEW_TYPE = "acpHost.chat";

export function chatTabs(): vscode.Tab[] {
  return vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs).filter(isChat);
}

function isChat({ input }: vscode.Tab): boolean {
  return input instanceof vscode.TabInputWebview && input.viewType.endsWith(VIEW_TYPE);
}

/** Files then open beside the chat, and not over it. The command acts on the active group, so it waits for that. */
export function lockOwnGroup(panel: vscode.WebviewPanel): void {
  const lock = (): void => {
    const { tabs, activeTab } = vscode.window.tabGroups.activeTabGroup;
    if (!activeTab || !isChat(activeTab)) return;
    waiting.dispose();
    if (tabs.every(isChat)) void vscode.commands.executeCommand("workbench.action.lockEditorGroup");
  };
  const { onDidChangeTabs, onDidChangeTabGroups } = vscode.window.tabGroups;
  const waiting = vscode.Disposable.from(onDidChangeTabs(lock), onDidChangeTabGroups(lock));
  panel.onDidDispose(() => waiting.dispose());
}

/** The last group stays when its last chat is closed, and would go on turning files away. */
export function unlockEmptyGroup(): vscode.Disposable {
  let mayBeLocked = false;
  return vscode.window.tabGroups.onDidChangeTabs(async ({ closed }) => {
    mayBeLocked ||= closed.some(isChat);
    if (!mayBeLocked || closed.length === 0) return;
    // Close All Editors is not done with the other groups yet.
    await vscode.commands.executeCommand("noop");
    if (vscode.window.tabGroups.activeTabGroup.tabs.length > 0) return;
    mayBeLocked = false;
    await vscode.commands.executeCommand("workbench.action.unlockEditorGroup");
  });
}
