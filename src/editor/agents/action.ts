import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";

/** A line of Manage Agents…. */
export type Action = vscode.QuickPickItem & { run(): unknown };

export const TAKES_EFFECT = "A running session changes over when you restart its agent.";
export const tell = (message: string): void => void vscode.window.showInformationMessage(plain(message));
