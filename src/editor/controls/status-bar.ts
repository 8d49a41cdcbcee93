import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import type { SessionState } from "../../core/status/messages.ts";
import { modeOf, selectedOption } from "../../core/thread/controls.ts";
import type { OpenSessions } from "../../host/features.ts";
import type { Session } from "../../host/sessions/session.ts";

const ICONS: Partial<Record<SessionState, string>> = {
  starting: "loading~spin",
  // A spinner here would have the whole window restyled on each frame, for as long as the turn runs.
  working: "pulse",
  stopping: "loading~spin",
  failed: "error",
};
const LABEL_LENGTH = 60;

/** Shows the active session's agent and mode. */
export function createStatusBar(sessions: OpenSessions): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("acpHost.mode", vscode.StatusBarAlignment.Right, 100);
  item.name = "ACP Host: Agent and Mode";
  item.command = "acpHost.setMode";
  const show = (): void => {
    if (sessions.active) describe(item, sessions.active);
    else item.hide();
  };
  return vscode.Disposable.from(
    item,
    sessions.onDidChangeActive(show),
    sessions.onDidChange((session) => session === sessions.active && show()),
  );
}

function describe(item: vscode.StatusBarItem, session: Session): void {
  const { agentName, state, thread } = session;
  const control = modeOf(thread.controls);
  const mode = control && selectedOption(control);
  const unasked = mode?.asks === false;
  const label = (mode ? `${agentName}: ${mode.name}` : agentName).slice(0, LABEL_LENGTH);
  const warning = unasked ? "In this mode the agent edits without asking." : undefined;
  const icon = session.need ? "bell-dot" : (ICONS[state] ?? (unasked ? "unlock" : "comment-discussion"));
  item.text = `$(${icon}) ${plain(label)}`;
  item.backgroundColor = unasked ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  item.tooltip = plain([mode?.description, warning, "Click to set the mode."].filter(Boolean).join("\n"));
  item.accessibilityInformation = { role: "button", label: `${label}. ${warning ?? ""} Set Mode` };
  item.show();
}
