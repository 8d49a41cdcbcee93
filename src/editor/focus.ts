import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";

const LATE_FOCUS_MS = 60;

/**
 * When the palette or a picker closes over a chat, the editor focuses the chat's page 50 ms later. A dialog or a picker
 * that opens just then loses the keyboard to it, so each waits for this first.
 */
export async function focusSettled(): Promise<void> {
  // The window may be busy, so its own answer marks the start and the end of the wait.
  for (const ms of [0, LATE_FOCUS_MS]) {
    await delay(ms);
    await vscode.commands.executeCommand("noop");
  }
}
