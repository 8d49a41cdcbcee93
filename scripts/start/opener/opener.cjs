const vscode = require("vscode");

exports.activate = async () => {
  const [folder] = vscode.workspace.workspaceFolders ?? [];
  if (folder && vscode.window.tabGroups.activeTabGroup.tabs.length === 0) {
    await vscode.window.showTextDocument(vscode.Uri.joinPath(folder.uri, "README.md"));
  }
  await vscode.commands.executeCommand("acpHost.openChat");
};
