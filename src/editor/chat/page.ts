import * as vscode from "vscode";
import { intentSchema } from "../../core/messages.ts";
import type { Session } from "../../host/sessions/session.ts";
import { Channel } from "../../host/transcript/channel.ts";
import type { Intents } from "./intents.ts";

/** Loads the chat page into a webview and joins it to a session, until the result is disposed. */
export function attachPage(
  webview: vscode.Webview,
  session: Session,
  intents: Intents,
  extensionUri: vscode.Uri,
): vscode.Disposable {
  const assets = vscode.Uri.joinPath(extensionUri, "dist", "webview");
  const channel = new Channel(session, (patch) => void webview.postMessage(patch));
  const listener = webview.onDidReceiveMessage((message: unknown) => {
    const { data: intent } = intentSchema.safeParse(message);
    if (!intent) return;
    channel.receive(intent);
    intents.dispatch(intent, session);
  });
  webview.options = { enableScripts: true, localResourceRoots: [assets] };
  webview.html = pageHtml(webview.asWebviewUri(assets), webview.cspSource);
  return vscode.Disposable.from(listener, channel);
}

function pageHtml(assets: vscode.Uri, source: string): string {
  const policy = [
    "default-src 'none'",
    "base-uri 'none'",
    "form-action 'none'",
    `script-src ${source}`,
    `style-src ${source}`,
    `font-src ${source}`,
    "img-src data: blob:",
    "media-src data: blob:",
  ];
  // The editor loads a page again only if its text differs, and the side bar shows one session after another.
  return `<!doctype html>
<html lang="en" data-load="${crypto.randomUUID()}">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="${policy.join("; ")}">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>ACP Host chat</title>
<link rel="stylesheet" href="${assets}/chat.css">
<script type="module" src="${assets}/main.js"></script>
</head>
<body></body>
</html>`;
}
