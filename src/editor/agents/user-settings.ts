import * as vscode from "vscode";
import { isObject } from "../../core/json.ts";
import type { AgentDraft } from "../../host/agents/draft.ts";
import type { AgentEntry } from "../../host/agents/entry.ts";
import type { Secrets } from "../../host/agents/secrets.ts";

const configuration = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration("acpHost");

/** Sets or removes one entry of the user's `acpHost.agents`. */
export async function writeEntry(id: string, entry: AgentEntry | undefined): Promise<void> {
  const agents = configuration().inspect("agents")?.globalValue ?? {};
  if (!isObject(agents)) throw new Error("acpHost.agents in your settings must be an object. Correct it first.");
  await configuration().update("agents", { ...agents, [id]: entry }, vscode.ConfigurationTarget.Global);
}

export async function saveDraft({ id, entry, secrets: values }: AgentDraft, secrets: Secrets): Promise<void> {
  for (const [name, value] of Object.entries(values)) await secrets.set(name, value);
  await writeEntry(id, entry);
}

export async function writeDefaultAgent(id: string | undefined): Promise<void> {
  await configuration().update("defaultAgent", id, vscode.ConfigurationTarget.Global);
}
