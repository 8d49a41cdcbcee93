import type * as vscode from "vscode";
import type { Session } from "../../host/sessions/session.ts";

/** Where chats are shown: in editor tabs, or in the side bar. */
export interface Place extends vscode.Disposable {
  has(session: Session): boolean;
  show(session: Session, preserveFocus: boolean): void;
  remove(session: Session): void;
}

/** What a place needs from the chats. */
export interface PlaceOwner {
  attach(webview: vscode.Webview, session: Session): vscode.Disposable;
  /** The session for a page that the editor has brought back, given the state that the page had saved. */
  revive(state: unknown): Promise<Session | undefined>;
  onFocus(session: Session): void;
  /** The person has closed the session's page. */
  onGone(session: Session): void;
}
