import * as vscode from "vscode";
import { fitDetail } from "../core/dialog-detail.ts";
import { plain } from "../core/plain-text.ts";
import { focusSettled } from "./focus.ts";
import { pickItem } from "./quick-input.ts";

const CANCEL = "Cancel";
const SHOW_ALL = "Show All";
/** Windows' own dialog cuts a word that is wider than it with "…". */
const LONGEST_WORD_ON_WINDOWS = 50;

interface Dialog {
  message: string;
  detail: string;
  /** Enter presses the first and, on macOS, Cmd+D the second. The editor adds Cancel, and takes `&&` for a mnemonic. */
  buttons: string[];
  severity?: "Information" | "Warning" | "Error";
}

/** The longest word that a dialog here shows whole, if there is a limit. */
export function longestWordInDialog(): number | undefined {
  // A remote extension host cannot tell which system draws the window.
  const mayBeWindows = process.platform === "win32" || vscode.env.remoteName !== undefined;
  return mayBeWindows && vscode.env.uiKind === vscode.UIKind.Desktop ? LONGEST_WORD_ON_WINDOWS : undefined;
}

/** Whether a dialog shows this detail with nothing left out. */
export function fitsInDialog(detail: string): boolean {
  return fitDetail(detail, longestWordInDialog()).isWhole;
}

/** Asks in a modal dialog. Resolves to the button, or to nothing for Cancel. A long detail can be opened whole. */
export function askInDialog(dialog: Dialog): Promise<string | undefined> {
  const { text, isWhole } = fitDetail(dialog.detail, longestWordInDialog());
  const buttons = isWhole ? dialog.buttons : [...dialog.buttons, SHOW_ALL];
  const { message, severity = "Warning" } = dialog;
  async function ask(): Promise<string | undefined> {
    await focusSettled();
    return vscode.window[`show${severity}Message`](message, { modal: true, detail: text }, ...buttons);
  }
  return askAround(dialog, SHOW_ALL, ask, () => showText("Details", dialog.detail));
}

/** Asks in a dialog, one of whose buttons shows something to read. */
export function askOrShow(
  dialog: Dialog,
  showButton: string,
  show: () => Promise<unknown>,
): Promise<string | undefined> {
  return askAround(dialog, showButton, () => askInDialog(dialog), show);
}

/**
 * Nothing scrolls behind a dialog, and a notification hides itself, so after `show` the question moves to a picker.
 * If Escape or another picker closes that, the dialog is back.
 */
async function askAround(
  dialog: Dialog,
  showButton: string,
  ask: () => Promise<string | undefined>,
  show: () => Promise<unknown>,
): Promise<string | undefined> {
  // Cancel is first, so that Enter pressed twice changes nothing.
  const items = [CANCEL, ...dialog.buttons.filter((button) => button !== showButton)].map((label) => ({ label }));
  for (;;) {
    const answer = await ask();
    if (answer !== showButton) return answer;
    await focusSettled();
    await show();
    if (dialog.buttons.length === 0) return undefined;
    const picked = await pickItem(items, { placeHolder: plain(dialog.message), ignoreFocusOut: true });
    if (picked) return picked.label === CANCEL ? undefined : picked.label;
  }
}

/** Opens a text that cannot be changed, to be read while a picker asks about it. */
export async function showText(title: string, text: string): Promise<void> {
  const scheme = `acp-host-detail-${crypto.randomUUID()}`;
  // The picker covers the first lines.
  const provideTextDocumentContent = (): string => "\n".repeat(5) + text;
  const provider = vscode.workspace.registerTextDocumentContentProvider(scheme, { provideTextDocumentContent });
  try {
    await vscode.window.showTextDocument(vscode.Uri.from({ scheme, path: `/${title}` }));
  } finally {
    provider.dispose();
  }
}
