import * as vscode from "vscode";
import type { History } from "../../host/history/history.ts";
import { rejoinAll } from "../../host/relay/rejoin.ts";
import { Relays } from "../../host/relay/relays.ts";
import type { SandboxParts } from "../../host/sandbox/job.ts";
import { runnerOptions } from "../../host/sandbox/runner.ts";
import { type Chats, workspaceFolders } from "../chat/chats.ts";
import type { Intents } from "../chat/intents.ts";
import { historySettings } from "../history/settings.ts";

/** The setting's own maximum, which the editor does not enforce. */
const MOST_MINUTES = 1440;

export function createRelays(context: vscode.ExtensionContext, sandbox: SandboxParts): Relays {
  return new Relays({
    script: context.asAbsolutePath("dist/relay.cjs"),
    folder: vscode.Uri.joinPath(context.globalStorageUri, "relays").fsPath,
    secrets: context.secrets,
    sandboxRunner: () => runnerOptions(sandbox),
    outliveMs: () => Math.max(0, Math.min(Number(historySettings.outliveWindowMinutes()) || 0, MOST_MINUTES)) * 60_000,
  });
}

interface Parts {
  relays: Relays;
  history: History;
  chats: Chats;
  intents: Intents;
}

export function registerRelays({ relays, history, chats, intents }: Parts): void {
  // A new chat's first patch goes first, and its relay starts while that is drawn.
  intents.handle({ ready: (_, session) => void setImmediate(() => session.hasProcess || relays.prepare()) });
  // The chats go first: they tell by a session's lock whether the last window was killed.
  void chats.revived().then(() => rejoinAll(relays, history, workspaceFolders()));
}
