import * as vscode from "vscode";

/** Read on each use, so that a change needs no reload. Each default is in package.json. */
function read<T>(key: string): T {
  return vscode.workspace.getConfiguration("acpHost").get(key) as T;
}

export const settings = {
  chatLocation: (): "editor" | "sidebar" => read("chat.location"),
  startTimeoutSeconds: (): number => read("startTimeout"),
  permissionPrompt: (): "modal" | "inline" => read("permissions.prompt"),
};
