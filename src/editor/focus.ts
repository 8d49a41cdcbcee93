import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import { atMost } from "../base/at-most.ts";

const LATE_FOCUS_MS = 60;
/** A window that is minimized draws nothing, so its pages never answer. */
const PAGE_PATIENCE_MS = 2000;

const pages = new Set<() => Promise<void> | undefined>();

/** `caughtUp` resolves when a page has handled all that was sent to it so far. */
export function waitForPage(caughtUp: () => Promise<void> | undefined): vscode.Disposable {
  pages.add(caughtUp);
  return new vscode.Disposable(() => pages.delete(caughtUp));
}

/**
 * When the palette, a picker or a dialog closes over a chat, the editor tells the chat's page to take the focus 50 ms
 * later, and a busy page does so later still. What opens before then loses the keyboard, so it waits for this.
 */
export async function focusSettled(): Promise<void> {
  // The window may be busy, so its own answer marks the start and the end of the wait.
  for (const ms of [0, LATE_FOCUS_MS]) {
    await delay(ms);
    await vscode.commands.executeCommand("noop");
  }
  const caughtUp = Promise.all([...pages].map((page) => page()));
  await atMost(PAGE_PATIENCE_MS, caughtUp);
}
