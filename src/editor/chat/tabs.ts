import * as vscode from "vscode";
import { shorten } from "../../core/transcript/excerpts.ts";
import type { OpenSession } from "../../host/features.ts";
import type { ChatLocation, LocationOwner } from "./location.ts";

const VIEW_TYPE = "acpHost.chat";
const TAB_TITLE_LENGTH = 32;

/** Gives each session an editor tab of its own. */
export class Tabs implements ChatLocation {
  readonly #panels = new Map<OpenSession, vscode.WebviewPanel>();
  readonly #serializer: vscode.Disposable;

  constructor(
    private readonly owner: LocationOwner,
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

  has(session: OpenSession): boolean {
    return this.#panels.has(session);
  }

  show(session: OpenSession, preserveFocus: boolean): void {
    const known = this.#panels.get(session);
    if (known) {
      known.reveal(undefined, preserveFocus);
      return;
    }
    const dormant = this.#dormantTab(session);
    const neighbour = dormant?.group ?? [...this.#panels.values()].at(-1);
    const placing = { viewColumn: neighbour?.viewColumn ?? vscode.ViewColumn.Beside, preserveFocus };
    this.#adopt(vscode.window.createWebviewPanel(VIEW_TYPE, tabTitle(session), placing), session);
    if (dormant) void vscode.window.tabGroups.close(dormant, true);
  }

  remove(session: OpenSession): void {
    const dormant = this.#dormantTab(session);
    if (dormant) void vscode.window.tabGroups.close(dormant, true);
    this.#panels.get(session)?.dispose();
  }

  dispose(): void {
    this.#serializer.dispose();
  }

  /** After a reload, a tab in the background has no panel until it is shown. Only its title tells whose it is. */
  #dormantTab(session: OpenSession): vscode.Tab | undefined {
    const title = tabTitle(session);
    if (session.thread.entries.length === 0 || [...this.#panels.values()].some((panel) => panel.title === title))
      return;
    return vscode.window.tabGroups.all
      .flatMap(({ tabs }) => tabs)
      .find(
        ({ input, label }) =>
          input instanceof vscode.TabInputWebview && input.viewType.endsWith(VIEW_TYPE) && label === title,
      );
  }

  #adopt(panel: vscode.WebviewPanel, session: OpenSession): void {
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

function tabTitle({ thread, title, agentName }: OpenSession): string {
  return thread.entries.length === 0 ? agentName : shorten(title, TAB_TITLE_LENGTH);
}
