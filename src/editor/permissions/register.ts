import * as vscode from "vscode";
import { visible } from "../../core/permissions/details.ts";
import { shorten } from "../../core/transcript/excerpts.ts";
import type { OpenSessions } from "../../host/features.ts";
import { DialogQueue } from "../../host/permissions/dialogs.ts";
import type { PermissionRequests } from "../../host/permissions/requests.ts";
import { reviewDocument } from "../../host/permissions/review-document.ts";
import type { RuleBook } from "../../host/permissions/rule-book.ts";
import type { Chats } from "../chat/chats.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands, reportingErrors } from "../commands.ts";
import type { EditDiffs } from "../edits/edit-diffs.ts";
import { focusSettled } from "../focus.ts";
import { settings } from "../settings.ts";
import type { Snapshots } from "../transcript/snapshots.ts";
import { manageRules } from "./rules-picker.ts";

interface Parts {
  context: vscode.ExtensionContext;
  sessions: OpenSessions;
  intents: Intents;
  chats: Chats;
  rules: RuleBook;
  requests: PermissionRequests;
  snapshots: Snapshots;
  edits: EditDiffs;
}

export function registerPermissions(parts: Parts): void {
  const { context, sessions, intents, chats, rules, requests, snapshots, edits } = parts;
  const dialogs = new DialogQueue(sessions, requests, {
    ready: focusSettled,
    isWanted: () => settings.permissionPrompt() === "modal",
    show: async (heading, detail, buttons) => {
      const items = buttons.map((button) => ({ button, title: buttonLabel(button.title) }));
      return (await vscode.window.showWarningMessage(heading, { modal: true, detail }, ...items))?.button;
    },
    review: (question) => {
      const { session, tool } = question;
      if (!session.visible) chats.show(session, { preserveFocus: true });
      const document = reviewDocument(question);
      const command = document?.name.endsWith(".md") ? "markdown.showPreview" : "vscode.open";
      void reportingErrors<unknown>(() =>
        document ? snapshots.open(document, { command }) : edits.openProposal(session, tool),
      );
    },
    sayExpired: () => void vscode.window.showInformationMessage("That request has expired, so nothing was done."),
  });

  // Ticks a step of the walkthrough.
  const firstRequest = requests.onDidChange(() => {
    firstRequest.dispose();
    void vscode.commands.executeCommand("setContext", "acpHost.permissionAsked", true);
  });
  registerCommands(context, { managePermissionRules: () => manageRules(rules, sessions.active) });
  intents.handle({
    answerPermission: ({ key, optionId }, session) => {
      const question = requests.find(session, key);
      question?.answer(question.options.find(({ id }) => id === optionId));
    },
    reviewPermission: ({ key }, session) => {
      const question = requests.find(session, key);
      if (question) dialogs.review(question);
    },
    allowByRule: ({ key }, session) => requests.find(session, key)?.allowByRule(),
  });
}

/** In a dialog's button, `&&` would make the next letter a key that presses it. */
function buttonLabel(name: string): string {
  return shorten(visible(name).replace(/\s+/g, " "), 100).replace(/&(?=&)/g, "&\u200b");
}
