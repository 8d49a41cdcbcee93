import * as vscode from "vscode";
import { handOverText } from "../../core/history/hand-over.ts";
import type { Summary } from "../../core/history/summary.ts";
import type { Masker } from "../../core/masker.ts";
import type { AgentCatalog } from "../../host/agents/catalog.ts";
import { pruneSessions } from "../../host/history/actions.ts";
import { Attention } from "../../host/history/attention.ts";
import { dropHandOver } from "../../host/history/hand-over.ts";
import { History } from "../../host/history/history.ts";
import { releaseWhenIdle } from "../../host/history/idle-release.ts";
import { SessionStore } from "../../host/history/store.ts";
import type { Session } from "../../host/sessions/session.ts";
import type { Sessions } from "../../host/sessions/sessions.ts";
import type { Chats } from "../chat/chats.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands, reportingErrors } from "../commands.ts";
import type { Snapshots } from "../transcript/snapshots.ts";
import { reopenAfterCrash } from "./crash-recovery.ts";
import { notifyOfSessions } from "./notifications.ts";
import { newSession, openSession, restoreSession } from "./opening.ts";
import { byWorkspace } from "./rows.ts";
import { sessionCommands } from "./session-commands.ts";
import { SessionsView } from "./sessions-view.ts";
import { historySettings } from "./settings.ts";

/** By then the tabs of the last window are open again, which protects their sessions. */
const PRUNE_DELAY_MS = 60_000;

interface Parts {
  context: vscode.ExtensionContext;
  sessions: Sessions;
  intents: Intents;
  chats: Chats;
  catalog: AgentCatalog;
  masker: Masker;
  snapshots: Snapshots;
}

export interface HistoryFeature extends Pick<History, "onDidDelete" | "shutDown"> {
  /** Opens a stored session, if there is one with this id. Starts no agent. */
  restore(id: string): Promise<Session | undefined>;
  /** Stored sessions as context for a prompt. */
  earlier: { list(): Promise<Summary[]>; text(id: string): Promise<string> };
}

export function registerHistory(parts: Parts): HistoryFeature {
  const { context, sessions, intents, chats, catalog, masker, snapshots } = parts;
  const store = new SessionStore(vscode.Uri.joinPath(context.globalStorageUri, "history").fsPath, masker);
  const history = new History(sessions, store, masker);
  const attention = new Attention(history);
  const ui = { history, chats, catalog };
  const text = async (id: string): Promise<string> => handOverText(await history.conversationOf(id));

  reopenAfterCrash(context.workspaceState, ui);
  notifyOfSessions(history, attention);
  sessions.onDidAdd((session) => releaseWhenIdle(session, () => historySettings.releaseAfterMinutes() * 60_000));
  registerCommands(context, {
    newSession: () => newSession(ui),
    openSession: (id?: unknown) => openSession(ui, id),
    ...sessionCommands(ui),
  });
  intents.handle({
    dropHandOver: (_intent, session) => dropHandOver(session),
    showHandOver: async (_intent, { id }) => snapshots.open({ name: "Hand-over.md", text: await text(id) }),
  });
  const prune = setTimeout(
    () => void reportingErrors(() => pruneSessions(history, historySettings.retentionDays())),
    PRUNE_DELAY_MS,
  );
  context.subscriptions.push(new SessionsView(history, attention), { dispose: () => clearTimeout(prune) });

  return {
    restore: (id) => restoreSession(history, id),
    onDidDelete: history.onDidDelete,
    shutDown: () => history.shutDown(),
    earlier: {
      text,
      list: async () => {
        await store.index.refresh();
        const { here, elsewhere } = byWorkspace(history.summaries.filter(({ title }) => title));
        return [...here, ...elsewhere];
      },
    },
  };
}
