import * as vscode from "vscode";
import { isObject } from "../../core/json.ts";
import type { AgentCatalog } from "../../host/agents/catalog.ts";
import { type AgentDraft, secretsOf } from "../../host/agents/draft.ts";
import type { AgentEntry } from "../../host/agents/entry.ts";
import { importedSecretName, type Secrets } from "../../host/agents/secrets.ts";

const configuration = (): vscode.WorkspaceConfiguration => vscode.workspace.getConfiguration("acpHost");

/** Sets or removes one entry of the user's `acpHost.agents`. */
export async function writeEntry(id: string, entry: AgentEntry | undefined): Promise<void> {
  const agents = configuration().inspect("agents")?.globalValue ?? {};
  if (!isObject(agents)) throw new Error("acpHost.agents in your settings must be an object. Correct it first.");
  await configuration().update("agents", { ...agents, [id]: entry }, vscode.ConfigurationTarget.Global);
}

/** Like `writeEntry`, and deletes the secrets that were stored for the entry and that nothing uses any more. */
export async function changeEntry(
  id: string,
  entry: AgentEntry | undefined,
  { catalog, secrets }: { catalog: AgentCatalog; secrets: Secrets },
): Promise<void> {
  const before = secretsOf(catalog.find(id)?.entry ?? {});
  await writeEntry(id, entry);
  const stillUsed = catalog.list().flatMap((agent) => secretsOf(agent.entry ?? {}));
  for (const secret of before) {
    // A secret that the person named may also serve an MCP server, or another workspace.
    if (secret.startsWith(importedSecretName(id, "")) && !stillUsed.includes(secret)) await secrets.delete(secret);
  }
}

export async function saveDraft({ id, entry, secrets: values }: AgentDraft, secrets: Secrets): Promise<void> {
  for (const [name, value] of Object.entries(values)) await secrets.set(name, value);
  await writeEntry(id, entry);
}

export async function writeDefaultAgent(id: string | undefined): Promise<void> {
  await configuration().update("defaultAgent", id, vscode.ConfigurationTarget.Global);
}
