import type * as vscode from "vscode";
import type { SessionServices } from "../../host/sessions/services.ts";
import type { Sessions } from "../../host/sessions/sessions.ts";
import type { Intents } from "../chat/intents.ts";

interface Parts {
  context: vscode.ExtensionContext;
  sessions: Sessions;
  intents: Intents;
}

export function registerReview(_parts: Parts): Pick<SessionServices, "files"> {
  return {};
}
