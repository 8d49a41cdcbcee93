import * as vscode from "vscode";

const values = new Map<string, boolean>();

/** Sets `acpHost.NAME` for the `when` of keys and menus, if it has changed. */
export function setContext(name: string, value: boolean): void {
  if ((values.get(name) ?? false) === value) return;
  values.set(name, value);
  void vscode.commands.executeCommand("setContext", `acpHost.${name}`, value);
}
