import * as vscode from "vscode";
import type { Subscription } from "../../core/emitter.ts";
import type { Slices } from "../../core/messages.ts";
import { plain } from "../../core/plain-text.ts";
import type { SessionState } from "../../core/status/messages.ts";
import { modeOf, selectedOption } from "../../core/thread/controls.ts";
import { needOf } from "../../host/history/attention.ts";
import type { Session } from "../../host/sessions/session.ts";
import type { Sessions } from "../../host/sessions/sessions.ts";

const ICONS: Partial<Record<SessionState, string>> = {
  starting: "loading~spin",
  // A spinner here would have the whole window restyled on each frame, for as long as the turn runs.
  working: "pulse",
  stopping: "loading~spin",
  failed: "error",
};
const SHOWN = new Set<keyof Slices>(["status", "controls", "permissions", "elicitations", "signIn"]);
const LABEL_LENGTH = 60;

/** Shows the active session's agent and mode. */
export function createStatusBar(sessions: Sessions): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("acpHost.mode", vscode.StatusBarAlignment.Right, 100);
  item.name = "ACP Host: Agent and Mode";
  item.command = "acpHost.setMode";
  let following: Subscription | undefined;
  const followActive = sessions.onDidChangeActive(() => {
    const session = sessions.active;
    following?.dispose();
    following = session?.view.onDidChange((key) => SHOWN.has(key) && describe(item, session));
    if (!session) return item.hide();
    describe(item, session);
    item.show();
  });
  return vscode.Disposable.from(item, followActive);
}

function describe(item: vscode.StatusBarItem, session: Session): void {
  const { agentName, state, thread } = session;
  const control = modeOf(thread.controls);
  const mode = control && selectedOption(control);
  const unasked = mode?.asks === false;
  const label = (mode ? `${agentName}: ${mode.name}` : agentName).slice(0, LABEL_LENGTH);
  const warning = unasked ? "In this mode the agent edits without asking." : undefined;
  const icon = needOf(session) ? "bell-dot" : (ICONS[state] ?? (unasked ? "unlock" : "comment-discussion"));
  item.text = `$(${icon}) ${plain(label)}`;
  item.backgroundColor = unasked ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  item.tooltip = plain([mode?.description, warning, "Click to set the mode."].filter(Boolean).join("\n"));
  item.accessibilityInformation = { role: "button", label: `${label}. ${warning ?? ""} Set Mode` };
}
