import type * as vscode from "vscode";
import type { OpenSession } from "../../host/features.ts";

/** Where chats are shown: in editor tabs, or in the side bar. */
export interface ChatLocation extends vscode.Disposable {
  has(session: OpenSession): boolean;
  show(session: OpenSession, preserveFocus: boolean): void;
  remove(session: OpenSession): void;
}

/** What a location needs from the chats. */
export interface LocationOwner {
  attach(webview: vscode.Webview, session: OpenSession): vscode.Disposable;
  /** The session for a page that the editor has brought back, given the state that the page had saved. */
  revive(state: unknown): Promise<OpenSession | undefined>;
  onFocus(session: OpenSession): void;
  /** The person has closed the session's page. */
  onGone(session: OpenSession): void;
}
