import * as vscode from "vscode";
import { RemediableError } from "../../core/status/messages.ts";
import type { Consent } from "../../host/agents/consent.ts";
import { RuleBook } from "../../host/permissions/rule-book.ts";
import { showError } from "../commands.ts";

const SETTING = "acpHost.permissions.rules";

export function createRuleBook(context: vscode.ExtensionContext, consent: Consent): RuleBook {
  const openSetting = { label: "Open Settings", command: "workbench.action.openSettings", args: [SETTING] };
  return new RuleBook({
    workspaceState: context.workspaceState,
    consent,
    // Not `get`, where a workspace's list would replace the user's, deny rules included.
    settings: (source) =>
      vscode.workspace.getConfiguration().inspect(SETTING)?.[
        source === "userSettings" ? "globalValue" : "workspaceValue"
      ],
    writeSettings: (source, rules) =>
      vscode.workspace.getConfiguration().update(SETTING, rules, source === "userSettings"),
    reportMistake: (message) => void showError(new RemediableError(message, [openSetting])),
  });
}
