import * as vscode from "vscode";
import { messageOf } from "../../core/errors.ts";
import { plain } from "../../core/plain-text.ts";
import type { Installs } from "../../host/agents/install/installs.ts";
import { describePlan, type InstallPlan } from "../../host/agents/install/plan.ts";
import { askInDialog } from "../dialog.ts";

/** Shows what would be installed, and installs it if the person agrees. Resolves to whether it is now installed. */
export async function installAgent(installs: Installs, plan: InstallPlan): Promise<boolean> {
  const { id, name, version } = plan.agent;
  const detail = describePlan(plan, installs.folderOf(id));
  const message = `Install ${name} ${version}?`;
  if (!(await askInDialog({ message, detail, buttons: ["Install"], severity: "Information" }))) return false;

  for (;;) {
    const cancel = new AbortController();
    try {
      await withProgress(`Installing ${name}`, cancel, (report) =>
        installs.install(plan, { signal: cancel.signal, report }),
      );
      return true;
    } catch (error) {
      if (cancel.signal.aborted) return false;
      // A dialog, because npm's reason runs over several lines.
      const failure = { message: `${name} ${version} was not installed.`, detail: messageOf(error) };
      if (!(await askInDialog({ ...failure, buttons: ["Try Again"], severity: "Error" }))) return false;
    }
  }
}

export async function withProgress<T>(
  title: string,
  cancel: AbortController,
  work: (report: (message: string) => void) => Promise<T>,
): Promise<T> {
  const options = { location: vscode.ProgressLocation.Notification, title: plain(title), cancellable: true };
  return vscode.window.withProgress(options, (progress, token) => {
    token.onCancellationRequested(() => cancel.abort());
    let shown = "";
    return work((message) => {
      if (message !== shown) progress.report({ message: plain(message) });
      shown = message;
    });
  });
}
