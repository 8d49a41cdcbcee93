import { randomUUID } from "node:crypto";
import { logged } from "../../base/log.ts";
import { abortable } from "../../core/abort.ts";
import type { AgentConnection } from "../../core/agent.ts";
import { AgentError } from "../../core/errors.ts";
import { type Summary, titleOf } from "../../core/history/summary.ts";
import type { OpenSession, OpenSessions } from "../features.ts";
import { FORKED, parseSaved } from "../sessions/saved.ts";
import type { Session } from "../sessions/session.ts";
import type { History } from "./history.ts";
import { SessionInUseError } from "./session-writer.ts";

const CLOSE_PATIENCE_MS = 2000;
const DAY_MS = 86_400_000;

/** Ends a session's process and keeps its history. */
export async function closeSession(sessions: OpenSessions, session: Session): Promise<void> {
  const { live } = session;
  if (live?.connection.close) {
    const closed = session.stop().then(() => live.connection.close?.(live.sessionId));
    // The process is ended next, whatever it answers.
    await abortable(closed, AbortSignal.timeout(CLOSE_PATIENCE_MS)).catch(logged("An agent did not close its session"));
  }
  await sessions.close(session);
}

/** Deletes our copy. Throws if another window has the session open. */
export async function deleteSession(history: History, id: string): Promise<void> {
  const summary = await history.summaryOf(id);
  const session = history.sessions.get(id);
  if (session) await closeSession(history.sessions, session);
  await history.store.delete(summary);
}

/** `earlier` are the agent's sessions that hold attempts which were rewound. */
export async function deleteAgentsCopy(
  sessions: OpenSessions,
  summary: Summary,
  signal: AbortSignal,
  earlier: string[] = [],
): Promise<void> {
  const ids = new Set([...earlier, summary.agentSessionId ?? []].flat());
  const deleteAll = async (connection: AgentConnection): Promise<void> => {
    if (!connection.delete) throw new Error("It no longer offers that.");
    for (const id of ids) {
      await connection.delete(id).catch((error) => {
        if (!(error instanceof AgentError && error.kind === "notFound")) throw error;
      });
    }
  };
  if (ids.size > 0) await sessions.withAgent(summary, deleteAll, signal);
}

/** Opens a copy of a session and starts its agent, which forks its own context if it can, and else gets a hand-over. */
export async function forkSession(history: History, id: string): Promise<OpenSession> {
  const session = await copySession(history, id);
  void session.tryStart();
  return session;
}

export async function copySession(history: History, id: string): Promise<OpenSession> {
  if (history.sessions.get(id)?.turn) throw new Error("A session can be forked between turns. Wait, or stop the turn.");
  const source = await history.summaryOf(id);
  if ((await history.conversationOf(id)).parts.length === 0) throw new Error("This session has nothing to fork yet.");
  await history.flush();
  const { agentSessionId, pinned, unread, failed, unreviewed, ...shared } = source;
  const copy = { ...shared, id: randomUUID(), name: `${titleOf(source)} (fork)`, updatedAt: Date.now() };
  await history.store.copy(id, copy);
  const session = await history.restore(copy.id, { forkOf: agentSessionId });
  if (!session) throw new Error("The copy was deleted before it could be opened.");
  const saved = parseSaved(await history.store.readSaved(id));
  for (const key of FORKED) session.saved.set(key, saved[key]);
  session.saved.set("cameFrom", id);
  session.saved.set("needsHandOver", true);
  return session;
}

/** Opens a session on another agent, which gets the conversation with its first prompt. */
export async function continueWith(
  history: History,
  id: string,
  agentId: string,
  { evenIfEmpty = false } = {},
): Promise<OpenSession> {
  const source = await history.summaryOf(id);
  const conversation = await history.conversationOf(id);
  if (conversation.parts.length === 0 && !evenIfEmpty)
    throw new Error("This session has no conversation to go on with yet.");
  const { cwd, additionalDirectories, agentName } = source;
  const session = history.sessions.add({ agentId, cwd, additionalDirectories });
  session.record({ type: "title", title: `${titleOf(source)} (continued)` });
  session.record({
    type: "notice",
    severity: "info",
    title: `This continues ${agentName}'s session “${titleOf(source)}”.`,
  });
  session.saved.set("inherited", conversation);
  session.saved.set("cameFrom", id);
  session.saved.set("needsHandOver", true);
  void session.tryStart();
  return session;
}

/** Deletes our copy of each session that has not been used for `days`, unless it is pinned or open. 0 keeps all. */
export async function pruneSessions(history: History, days: number): Promise<void> {
  if (!(days >= 1)) return;
  for (const summary of await history.store.index.refresh()) {
    const isOld = summary.updatedAt < Date.now() - days * DAY_MS;
    if (!isOld || summary.pinned || history.sessions.get(summary.id)) continue;
    await history.store.delete(summary).catch((error) => {
      if (!(error instanceof SessionInUseError)) throw error;
    });
  }
}
