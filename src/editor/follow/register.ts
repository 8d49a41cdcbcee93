import type * as vscode from "vscode";
import type { OpenSession, OpenSessions } from "../../host/features.ts";
import { activeSession } from "../chat/active-session.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands } from "../commands.ts";
import type { Highlighter } from "./highlighter.ts";

interface Parts {
  context: vscode.ExtensionContext;
  sessions: OpenSessions;
  intents: Intents;
  highlighter: Highlighter;
}

export function registerFollow({ context, sessions, intents, highlighter }: Parts): void {
  const set = ({ features: { follower } }: OpenSession, on = !follower.isOn): void => {
    follower.set(on);
    if (!on) highlighter.clear();
  };
  sessions.onDidChange(({ turn }) => turn?.state.is === "closing" && highlighter.clear());
  intents.handle({ follow: ({ on }, session) => set(session, on) });
  registerCommands(context, { toggleFollow: () => set(activeSession(sessions)) });
}
