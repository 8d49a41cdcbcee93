import * as vscode from "vscode";
import { Installs } from "../../host/agents/install/installs.ts";
import { Registry } from "../../host/agents/registry.ts";
import { proxySettings } from "./proxy-settings.ts";

export interface AgentStore {
  installs: Installs;
  registry: Registry;
}

export function openAgentStore({ globalStorageUri }: vscode.ExtensionContext): AgentStore {
  const address = (): string => vscode.workspace.getConfiguration("acpHost").get("registry.url", "").trim();
  return {
    installs: new Installs(vscode.Uri.joinPath(globalStorageUri, "agents").fsPath, proxySettings),
    registry: new Registry(globalStorageUri.fsPath, address),
  };
}
