import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import type { AgentCatalog, AgentListing } from "../../host/agents/catalog.ts";
import { pickItem } from "../quick-input.ts";

/** Asks for one of the agents, the default first, and gives its id. The last item adds a new agent and gives that. */
export async function pickAgent(catalog: AgentCatalog, title: string): Promise<string | undefined> {
  const defaultId = catalog.defaultId();
  const agents = catalog.list().sort((a, b) => Number(b.id === defaultId) - Number(a.id === defaultId));
  const items = [...agents.map((agent) => agentItem(agent, defaultId)), { label: "$(add) Add Agent…", id: undefined }];
  const picked = await pickItem(items, {
    title,
    placeHolder: "Choose an agent",
    ignoreFocusOut: true,
  });
  return (
    picked && (picked.id ?? vscode.commands.executeCommand<string | undefined>("acpHost.addAgent", { open: false }))
  );
}

function agentItem(agent: AgentListing, defaultId: string): vscode.QuickPickItem & { id: string } {
  const notes = [agent.id === defaultId && "default", agent.source !== "user" && agent.source];
  return {
    id: agent.id,
    label: plain(agent.name),
    description: notes.filter(Boolean).join(", "),
    ...(agent.mistake && { detail: `$(warning) Its entry is wrong: ${plain(agent.mistake)}.` }),
  };
}
