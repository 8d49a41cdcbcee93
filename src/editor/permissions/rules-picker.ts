import * as vscode from "vscode";
import { findMistake, type Rule } from "../../core/permissions/rule.ts";
import { plain } from "../../core/plain-text.ts";
import type { ListedRule, RuleBook, RuleSource } from "../../host/permissions/rule-book.ts";
import type { Session } from "../../host/sessions/session.ts";
import { askText, pickItem } from "../quick-input.ts";

const ICONS = { allow: "check", ask: "question", deny: "circle-slash" };
const KEPT_IN: Record<RuleSource, string> = {
  session: "",
  workspace: "",
  workspaceSettings: "Workspace settings",
  userSettings: "User settings",
};

/** The one place where rules are listed, added and removed. */
export async function manageRules(rules: RuleBook, session: Session | undefined): Promise<void> {
  for (;;) {
    const items: (vscode.QuickPickItem & { listed?: ListedRule })[] = [
      { label: "Add a Rule…", iconPath: new vscode.ThemeIcon("add") },
      { label: "", kind: vscode.QuickPickItemKind.Separator },
      ...rules.list(session).map((listed) => ({
        label: plain(listed.description),
        description: KEPT_IN[listed.source],
        iconPath: new vscode.ThemeIcon(ICONS[listed.rule.effect]),
        listed,
      })),
    ];
    const placeHolder = "Choose a rule to remove it. Rules see only what an agent asks, and are no sandbox.";
    const chosen = await pickItem(items, { title: "Permission Rules", placeHolder });
    if (!chosen) return;
    if (!chosen.listed) await addRule(rules, session);
    else if (await choose(chosen.label, { "Remove This Rule": true, "Keep It": false })) {
      await rules.remove(chosen.listed, session);
    }
  }
}

async function addRule(rules: RuleBook, session: Session | undefined): Promise<void> {
  const effect = await choose<Rule["effect"]>("New Rule", { Allow: "allow", Ask: "ask", Deny: "deny" });
  const subject = effect && (await askSubject(effect));
  if (!subject) return;
  const agents = session && { "Any agent": {}, [`Only ${session.agentName}`]: { agent: session.agentId } };
  const agent = agents ? await choose<Pick<Rule, "agent">>("For Which Agent?", agents) : {};
  const source =
    agent &&
    (await choose<RuleSource>("Where?", {
      ...(session && { "In this session": "session" }),
      "In this workspace": "workspace",
      Everywhere: "userSettings",
    }));
  if (source) await rules.add([{ ...subject, ...agent }], source, session);
}

async function askSubject(effect: Rule["effect"]): Promise<Rule | undefined> {
  const subject = await choose<{ field?: "command" | "path"; kind?: Rule["kind"] }>("For What?", {
    "Commands that start with…": { field: "command" },
    "Editing files…": { field: "path", kind: "edit" },
    "Reading files…": { field: "path", kind: "read" },
    "Any use of files…": { field: "path" },
    Searching: { kind: "search" },
    "Fetching from the network": { kind: "fetch" },
  });
  if (!subject) return undefined;
  const { field, kind } = subject;
  const rule: Rule = kind ? { effect, kind } : { effect };
  if (!field) return rule;
  const text = await askText({
    title: field === "command" ? "The Command's First Words" : "A Path or a Pattern",
    placeHolder: field === "command" ? "npm test" : "src/**",
    validateInput: (value) => findMistake({ ...rule, [field]: value.trim() }),
  });
  return text ? { ...rule, [field]: text.trim() } : undefined;
}

async function choose<T>(title: string, choices: Record<string, T>): Promise<T | undefined> {
  const items = Object.entries(choices).map(([label, value]) => ({ label: plain(label), value }));
  return (await pickItem(items, { title }))?.value;
}
