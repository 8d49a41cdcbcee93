import * as vscode from "vscode";
import { messageOf } from "../core/errors.ts";
import { plain } from "../core/plain-text.ts";
import { RemediableError } from "../core/status/messages.ts";

/** Registers each handler as `acpHost.NAME`. What one throws is shown to the person. */
export function registerCommands(
  context: vscode.ExtensionContext,
  handlers: Record<string, (...args: never[]) => unknown>,
): void {
  for (const [name, handler] of Object.entries(handlers)) {
    const run = (...args: never[]): Promise<unknown> => reportingErrors(() => handler(...args));
    context.subscriptions.push(vscode.commands.registerCommand(`acpHost.${name}`, run));
  }
}

export async function reportingErrors<T>(action: () => T | PromiseLike<T>): Promise<T | undefined> {
  try {
    return await action();
  } catch (error) {
    void showError(error);
    return undefined;
  }
}

export async function showError(error: unknown): Promise<void> {
  const remedies = error instanceof RemediableError ? error.remedies : [];
  const buttons = remedies.map((remedy) => ({ ...remedy, title: remedy.label }));
  const chosen = await vscode.window.showErrorMessage(plain(messageOf(error)), ...buttons);
  if (chosen) await vscode.commands.executeCommand(chosen.command, ...(chosen.args ?? []));
}
