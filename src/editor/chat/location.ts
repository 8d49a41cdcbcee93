import type * as vscode from "vscode";
import type { OpenSession } from "../../host/features.ts";

/** What the tabs and the side bar need from the chats. */
export interface LocationOwner {
  attach(webview: vscode.Webview, session: OpenSession): vscode.Disposable;
  /** The session for a page that the editor has brought back, given the state that it had saved and its tab's label. */
  revive(state: unknown, label?: string): Promise<OpenSession | undefined>;
  onFocus(session: OpenSession): void;
  /** The person has closed the session's page. */
  onGone(session: OpenSession): void;
}
