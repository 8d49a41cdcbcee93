import * as vscode from "vscode";
import type { Subscription } from "../../core/emitter.ts";
import { plain } from "../../core/plain-text.ts";
import type { SessionState } from "../../core/status/messages.ts";
import { modeOf, selectedOption } from "../../core/thread/controls.ts";
import type { Session } from "../../host/sessions/session.ts";
import type { Sessions } from "../../host/sessions/sessions.ts";

const ICONS: Partial<Record<SessionState, string>> = {
  starting: "loading~spin",
  working: "loading~spin",
  stopping: "loading~spin",
  failed: "error",
};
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
    following = session?.view.onDidChange((key) => (key === "status" || key === "controls") && describe(item, session));
    if (!session) return item.hide();
    describe(item, session);
    item.show();
  });
  return vscode.Disposable.from(item, followActive);
}

function describe(item: vscode.StatusBarItem, { agentName, state, thread }: Session): void {
  const control = modeOf(thread.controls);
  const mode = control && selectedOption(control);
  const unasked = mode?.asks === false;
  const label = (mode ? `${agentName}: ${mode.name}` : agentName).slice(0, LABEL_LENGTH);
  const warning = unasked ? "In this mode the agent edits without asking." : undefined;
  item.text = `$(${ICONS[state] ?? (unasked ? "unlock" : "comment-discussion")}) ${plain(label)}`;
  item.backgroundColor = unasked ? new vscode.ThemeColor("statusBarItem.warningBackground") : undefined;
  item.tooltip = plain([mode?.description, warning, "Click to set the mode."].filter(Boolean).join("\n"));
  item.accessibilityInformation = { role: "button", label: `${label}. ${warning ?? ""} Set Mode` };
}
