import * as vscode from "vscode";
import type { Session } from "../../host/sessions/session.ts";
import type { Place, PlaceOwner } from "./place.ts";

const VIEW_TYPE = "acpHost.chat";
const TAB_TITLE_LENGTH = 32;

/** Gives each session an editor tab of its own. */
export class Tabs implements Place {
  readonly #panels = new Map<Session, vscode.WebviewPanel>();
  readonly #serializer: vscode.Disposable;

  constructor(
    private readonly owner: PlaceOwner,
    private readonly icon: { light: vscode.Uri; dark: vscode.Uri },
  ) {
    this.#serializer = vscode.window.registerWebviewPanelSerializer(VIEW_TYPE, {
      deserializeWebviewPanel: async (panel, state) => {
        const session = await owner.revive(state);
        if (session && !this.has(session)) this.#adopt(panel, session);
        else panel.dispose();
      },
    });
  }

  has(session: Session): boolean {
    return this.#panels.has(session);
  }

  show(session: Session, preserveFocus: boolean): void {
    const known = this.#panels.get(session);
    if (known) known.reveal(undefined, preserveFocus);
    else {
      const viewColumn = [...this.#panels.values()].at(-1)?.viewColumn ?? vscode.ViewColumn.Beside;
      this.#adopt(
        vscode.window.createWebviewPanel(VIEW_TYPE, tabTitle(session), { viewColumn, preserveFocus }),
        session,
      );
    }
  }

  remove(session: Session): void {
    this.#panels.get(session)?.dispose();
  }

  dispose(): void {
    this.#serializer.dispose();
  }

  #adopt(panel: vscode.WebviewPanel, session: Session): void {
    const followFocus = (): void => {
      session.setVisible(panel.visible);
      if (panel.active) this.owner.onFocus(session);
    };
    const parts = vscode.Disposable.from(
      this.owner.attach(panel.webview, session),
      panel.onDidChangeViewState(followFocus),
      session.onDidChange(() => {
        panel.title = tabTitle(session);
      }),
    );
    panel.iconPath = this.icon;
    panel.onDidDispose(() => {
      parts.dispose();
      this.#panels.delete(session);
      session.setVisible(false);
      this.owner.onGone(session);
    });
    this.#panels.set(session, panel);
    followFocus();
  }
}

function tabTitle({ thread, title, agentName }: Session): string {
  if (thread.entries.length === 0) return agentName;
  return title.length > TAB_TITLE_LENGTH ? `${title.slice(0, TAB_TITLE_LENGTH - 1)}…` : title;
}
