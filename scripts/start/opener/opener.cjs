exports.activate = () => require("vscode").commands.executeCommand("acpHost.openChat");
