import * as vscode from "vscode";
import { intentSchema } from "../../core/messages.ts";
import type { OpenSession } from "../../host/features.ts";
import { Channel } from "../../host/transcript/channel.ts";
import { loadPage } from "../load-page.ts";
import type { Intents } from "./intents.ts";

/** Loads the chat page into a webview and joins it to a session, until the result is disposed. */
export function attachPage(
  webview: vscode.Webview,
  session: OpenSession,
  intents: Intents,
  extensionUri: vscode.Uri,
): vscode.Disposable {
  const channel = new Channel(session, (patch) => void webview.postMessage(patch));
  const listener = webview.onDidReceiveMessage((message: unknown) => {
    const { data: intent } = intentSchema.safeParse(message);
    if (!intent) return;
    channel.receive(intent);
    intents.dispatch(intent, session);
  });
  loadPage(webview, extensionUri, { title: "ACP Host chat", script: "main.js", style: "chat.css" });
  return vscode.Disposable.from(listener, channel);
}
