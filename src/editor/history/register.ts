import * as vscode from "vscode";
import type { Masker } from "../../core/masker.ts";
import type { AgentCatalog } from "../../host/agents/catalog.ts";
import { closeSession, isSettled, pruneSessions } from "../../host/history/actions.ts";
import type { Attention } from "../../host/history/attention.ts";
import { dropHandOver } from "../../host/history/hand-over.ts";
import type { History } from "../../host/history/history.ts";
import { SessionStore } from "../../host/history/store.ts";
import type { Host } from "../../host/host.ts";
import type { RuleBook } from "../../host/permissions/rule-book.ts";
import type { Relays } from "../../host/relay/relays.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import type { Chats } from "../chat/chats.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands, reportingErrors } from "../commands.ts";
import type { Snapshots } from "../transcript/snapshots.ts";
import { earlierSessions } from "./earlier-sessions.ts";
import { notifyOfSessions } from "./notifications.ts";
import { newSession, openSession } from "./opening.ts";
import { sessionCommands } from "./session-commands.ts";
import { SessionsView } from "./sessions-view.ts";
import { historySettings } from "./settings.ts";

/** By then the tabs of the last window are open again, which protects their sessions. */
const PRUNE_DELAY_MS = 60_000;

interface Parts {
  context: vscode.ExtensionContext;
  history: History;
  attention: Attention;
  reviews: Reviews;
  rules: RuleBook;
  relays: Relays;
  onDidClear: Host["onDidClear"];
  intents: Intents;
  chats: Chats;
  catalog: AgentCatalog;
  snapshots: Snapshots;
}

export function createStore(context: vscode.ExtensionContext, masker: Masker): SessionStore {
  const root = vscode.Uri.joinPath(context.globalStorageUri, "history").fsPath;
  return new SessionStore(root, masker, { secrets: context.secrets });
}

export function registerHistory({
  context,
  intents,
  chats,
  catalog,
  history,
  attention,
  snapshots,
  reviews,
  rules,
  relays,
  onDidClear,
}: Parts): void {
  const ui = { history, chats, catalog };
  const { text } = earlierSessions(history);
  notifyOfSessions(history, attention);
  onDidClear((cleared, next) => {
    chats.show(next);
    if (isSettled(cleared)) void reportingErrors(() => closeSession(history.sessions, cleared));
  });
  /** The relay starts while the person chooses, so that neither the page nor the agent waits for it. */
  const choosing = (choose: (id?: unknown) => Promise<void>) => (id?: unknown) => {
    relays.prepare();
    return choose(id);
  };
  registerCommands(context, {
    newSession: choosing(() => newSession(ui)),
    openSession: choosing((id) => openSession(ui, id)),
    ...sessionCommands({ ...ui, reviews, rules }),
  });
  intents.handle({
    dropHandOver: (_intent, session) => dropHandOver(session),
    showHandOver: async (_intent, { id }) => snapshots.open({ name: "Hand-over.md", text: await text(id) }),
  });
  const prune = setTimeout(
    () => void reportingErrors(() => pruneSessions(history, historySettings.retentionDays())),
    PRUNE_DELAY_MS,
  );
  context.subscriptions.push(new SessionsView(history), { dispose: () => clearTimeout(prune) });
}
