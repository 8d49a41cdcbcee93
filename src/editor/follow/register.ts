import * as vscode from "vscode";
import type { ToolLocation } from "../../core/thread/entries.ts";
import { Follower } from "../../host/follow/follow.ts";
import type { Session } from "../../host/sessions/session.ts";
import type { Sessions } from "../../host/sessions/sessions.ts";
import { activeSession } from "../chat/active-session.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands } from "../commands.ts";
import { fileColumn } from "../transcript/open-link.ts";

/** Changing the file under someone's hands would send their next keys to the wrong one. */
const QUIET_AFTER_TYPING_MS = 3000;

interface Parts {
  context: vscode.ExtensionContext;
  sessions: Sessions;
  intents: Intents;
}

export function registerFollow({ context, sessions, intents }: Parts): void {
  const highlight = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.rangeHighlightBackground"),
    border: "1px solid",
    borderColor: new vscode.ThemeColor("editor.rangeHighlightBorder"),
    overviewRulerColor: new vscode.ThemeColor("editorOverviewRuler.rangeHighlightForeground"),
  });
  const clear = (): void => {
    for (const editor of vscode.window.visibleTextEditors) editor.setDecorations(highlight, []);
  };
  let typedAt = 0;

  const show = async ({ path, line }: ToolLocation): Promise<void> => {
    const document = await vscode.workspace.openTextDocument(vscode.Uri.file(path));
    if (vscode.window.activeTextEditor && Date.now() - typedAt < QUIET_AFTER_TYPING_MS) return;
    const editor = await vscode.window.showTextDocument(document, { viewColumn: fileColumn(), preserveFocus: true });
    clear();
    if (line === undefined) return;
    const { range } = document.lineAt(Math.max(0, Math.min(line, document.lineCount) - 1));
    editor.revealRange(range, vscode.TextEditorRevealType.InCenterIfOutsideViewport);
    editor.setDecorations(highlight, [range]);
  };

  const followers = new WeakMap<Session, Follower>();
  const set = (session: Session, on: boolean): void => {
    followers.get(session)?.set(on);
    if (!on) clear();
  };
  context.subscriptions.push(
    highlight,
    sessions.onDidAdd((session) => {
      followers.set(session, new Follower(session, show));
      session.onEvent(({ type }) => type === "turnEnd" && clear());
    }),
    vscode.window.onDidChangeTextEditorSelection(({ kind }) => {
      const { Keyboard, Mouse } = vscode.TextEditorSelectionChangeKind;
      if (kind === Keyboard || kind === Mouse) typedAt = Date.now();
    }),
  );
  intents.handle({ follow: ({ on }, session) => set(session, on) });
  registerCommands(context, {
    toggleFollow: () => {
      const session = activeSession(sessions);
      set(session, !followers.get(session)?.isOn);
    },
  });
}
