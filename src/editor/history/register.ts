import type * as vscode from "vscode";
import type { Session } from "../../host/sessions/session.ts";
import type { Sessions } from "../../host/sessions/sessions.ts";
import type { Intents } from "../chat/intents.ts";

interface Parts {
  context: vscode.ExtensionContext;
  sessions: Sessions;
  intents: Intents;
}

export function registerHistory(_parts: Parts): { restore(id: string): Promise<Session | undefined> } {
  return { restore: async () => undefined };
}
