import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import { withoutKeys } from "../../host/agents/keys.ts";
import type { Session } from "../../host/sessions/session.ts";
import { type SignOutParts, signOut } from "../../host/sign-in/sign-out.ts";
import type { AgentServices } from "../agents/services.ts";
import { changeEntry } from "../agents/user-settings.ts";
import { askInDialog } from "../dialog.ts";

/** Sign Out. It says "Signed out" only if nothing is known to remain. */
export async function signOutCommand(session: Session, parts: SignOutParts & AgentServices): Promise<void> {
  const name = session.agentName;
  const detail =
    "It is stopped in every chat, and a key that you signed in with is deleted. Its own program on this computer may be signed out too.";
  if (!(await askInDialog({ message: `Sign out of ${name}?`, detail, buttons: ["Sign Out"] }))) return;

  const place = { location: vscode.ProgressLocation.Notification, title: plain(`Signing out of ${name}`) };
  for (;;) {
    const { sentences, variables } = await vscode.window.withProgress(place, () => signOut(session, parts));
    if (sentences.length === 0) break;
    const { source, entry } = parts.catalog.find(session.agentId) ?? {};
    const canRemove = variables.length > 0 && source === "user";
    const answer = await askInDialog({
      message: `${name} may still have access.`,
      detail: parts.masker.text(sentences.join("\n\n")),
      buttons: canRemove ? ["Keep the Keys", "Remove the Keys"] : [],
    });
    if (answer !== "Remove the Keys" || !entry) return;
    await changeEntry(session.agentId, withoutKeys(entry, variables), parts);
  }
  void session.tryStart();
  void vscode.window.showInformationMessage(plain(`Signed out of ${name}.`));
}
