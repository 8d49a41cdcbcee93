import * as vscode from "vscode";
import { RemediableError } from "../../core/status/messages.ts";
import type { AgentCatalog } from "../../host/agents/catalog.ts";
import type { OpenSession, OpenSessions } from "../../host/features.ts";
import type { History } from "../../host/history/history.ts";
import type { Session } from "../../host/sessions/session.ts";
import { reportingErrors } from "../commands.ts";
import { restoreSession } from "../history/restore.ts";
import { settings } from "../settings.ts";
import type { Intents } from "./intents.ts";
import type { ChatLocation, LocationOwner } from "./location.ts";
import { attachPage } from "./page.ts";
import { SideBar } from "./side-bar.ts";
import { Tabs } from "./tabs.ts";

interface ChatsParts {
  context: vscode.ExtensionContext;
  sessions: OpenSessions;
  intents: Intents;
  catalog: AgentCatalog;
  history: History;
}

/** Puts sessions on the screen. A session whose page is closed goes on in the background. */
export class Chats {
  readonly #tabs: ChatLocation;
  readonly #sideBar: ChatLocation;
  #focusRequests = 0;

  constructor(private readonly parts: ChatsParts) {
    const { context, sessions, intents } = parts;
    const owner: LocationOwner = {
      attach: (webview, session) => attachPage(webview, session, intents, context.extensionUri),
      revive: (state) => reportingErrors(() => this.#revive(state)),
      onFocus: (session) => sessions.setActive(session),
      onGone: (session) => this.#onGone(session),
    };
    const icon = (theme: string): vscode.Uri => vscode.Uri.joinPath(context.extensionUri, "media", `chat-${theme}.svg`);
    this.#tabs = new Tabs(owner, { light: icon("light"), dark: icon("dark") });
    this.#sideBar = new SideBar(owner);
    const locations = [this.#tabs, this.#sideBar];
    const removal = sessions.onDidRemove((session) => {
      for (const location of locations) location.remove(session);
    });
    context.subscriptions.push(...locations, removal);
  }

  /** Shows the active session, or a new one with the default agent. */
  open(options?: { preserveFocus?: boolean }): OpenSession {
    const { active } = this.parts.sessions;
    if (!active) return this.create(options);
    this.show(active, options);
    return active;
  }

  /** Shows a new session and starts its agent. The workspace's other folders become its additional directories. */
  create(options: { agentId?: string; cwd?: string; preserveFocus?: boolean } = {}): OpenSession {
    const session = this.#add(options.agentId, options.cwd);
    this.show(session, options);
    void session.tryStart();
    return session;
  }

  show({ id }: Session, { preserveFocus = false }: { preserveFocus?: boolean } = {}): void {
    const session = this.parts.sessions.get(id);
    if (!session) return;
    const inSideBar = settings.chatLocation() === "sidebar" && !this.#tabs.has(session);
    (inSideBar ? this.#sideBar : this.#tabs).show(session, preserveFocus);
    this.parts.sessions.setActive(session);
    if (!preserveFocus) session.view.set("focusRequests", ++this.#focusRequests);
  }

  /** Whether the session has a tab, or is the one in the side bar. */
  has(session: OpenSession): boolean {
    return this.#tabs.has(session) || this.#sideBar.has(session);
  }

  #add(agentId = this.parts.catalog.defaultId(), chosen?: string): OpenSession {
    const folders = workspaceFolders();
    const file = vscode.window.activeTextEditor?.document.uri;
    const cwd = chosen ?? (file && vscode.workspace.getWorkspaceFolder(file)?.uri.fsPath) ?? folders[0];
    if (cwd === undefined) throw noFolderError();
    return this.parts.sessions.add({ agentId, cwd, additionalDirectories: folders.filter((folder) => folder !== cwd) });
  }

  async #revive(state: unknown): Promise<OpenSession | undefined> {
    const { sessions, history } = this.parts;
    const id = (state as { sessionId?: unknown } | undefined)?.sessionId;
    const stored = typeof id === "string" ? await restoreSession(history, id) : undefined;
    const session = stored ?? (workspaceFolders().length > 0 ? this.#add() : undefined);
    if (!sessions.active) sessions.setActive(session);
    return session;
  }

  #onGone(session: OpenSession): void {
    const { sessions } = this.parts;
    if (sessions.active === session) sessions.setActive(sessions.all().findLast(({ visible }) => visible));
    const isUnused = session.thread.entries.length === 0 && !session.turn && !session.agentSessionId;
    if (isUnused) void (session.saved.isEmpty ? sessions.close(session) : session.release());
  }
}

export function workspaceFolders(): string[] {
  return (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri.fsPath);
}

export function noFolderError(): Error {
  const remedy = { label: "Open Folder…", command: "vscode.openFolder" };
  return new RemediableError("An agent works in a folder, and none is open. Open one, then open the chat.", [remedy]);
}
