import type * as vscode from "vscode";

import type { Sessions } from "../../host/sessions/sessions.ts";
import type { Intents } from "../chat/intents.ts";

interface Parts {
  context: vscode.ExtensionContext;
  sessions: Sessions;
  intents: Intents;
}

export function registerChecks(_parts: Parts): void {}
