import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import type { Attention, Call } from "../../host/history/attention.ts";
import type { History } from "../../host/history/history.ts";
import type { Session } from "../../host/sessions/session.ts";
import { settings } from "../settings.ts";
import { historySettings } from "./settings.ts";

const WORDING: Record<Call, string> = {
  permission: "needs your permission",
  answer: "has a question",
  signIn: "needs you to sign in",
  finished: "has finished",
  failed: "has failed",
};

export function notifyOfSessions(history: History, attention: Attention): void {
  attention.onCall((session, call) => {
    const opensDialog =
      call === "permission" && session === history.sessions.active && settings.permissionPrompt() === "modal";
    if (opensDialog || (call === "finished" && !historySettings.notifyWhenDone())) return;
    const message = plain(`${session.agentName} ${WORDING[call]} in “${history.masker.text(session.title)}”.`);
    const show = call === "finished" ? vscode.window.showInformationMessage : vscode.window.showWarningMessage;
    offer(show(message, "Show"), "acpHost.openSession", session);
  });
  history.onProblem((session, problem) => {
    const title = history.masker.text(session.title);
    if (problem === undefined) vscode.window.setStatusBarMessage(plain(`“${title}” is being stored again`), 5000);
    else {
      const message = plain(`“${title}” goes on, but is not being stored. ${problem}`);
      offer(vscode.window.showErrorMessage(message, "Export…"), "acpHost.exportSession", session);
    }
  });
}

/** Keeps only the id, since a notification can outlast its session. */
function offer(answer: Thenable<string | undefined>, command: string, { id }: Session): void {
  void answer.then((chosen) => chosen && vscode.commands.executeCommand(command, id));
}
