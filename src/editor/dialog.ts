import * as vscode from "vscode";
import { focusSettled } from "./focus.ts";

interface Dialog {
  message: string;
  detail: string;
  /** Enter presses the first and, on macOS, Cmd+D the second. The editor adds Cancel. */
  buttons: string[];
  severity?: "Information" | "Warning" | "Error";
}

/** Asks in a modal dialog. Resolves to the button, or to nothing for Cancel. */
export async function askInDialog(dialog: Dialog): Promise<string | undefined> {
  const { message, detail, buttons, severity = "Warning" } = dialog;
  await focusSettled();
  return vscode.window[`show${severity}Message`](message, { modal: true, detail }, ...buttons);
}
