import * as vscode from "vscode";
import type { ProxySettings } from "../../host/agents/proxy.ts";

/** The user's own values: with a workspace's, a project could send an agent's keys through a server of its choice. */
export function proxySettings(): ProxySettings {
  const http = vscode.workspace.getConfiguration("http");
  const own = <T>(name: string): T | undefined => http.inspect<T>(name)?.globalValue;
  return own("proxySupport") === "off" ? {} : { proxy: own("proxy"), noProxy: own("noProxy") };
}
