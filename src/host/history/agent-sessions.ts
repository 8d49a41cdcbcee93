import { realpath } from "node:fs/promises";
import { abortable } from "../../core/abort.ts";
import type { AgentConnection, AgentSessionInfo } from "../../core/agent.ts";
import { REFERENCE_AGENT } from "../../core/agents/messages.ts";
import type { OpenSession, OpenSessions } from "../features.ts";
import type { History } from "./history.ts";

/** A session that only its agent knows, such as one begun in the agent's own terminal program. */
export interface AgentSession extends AgentSessionInfo {
  agentId: string;
}

/** Asks a running process of the agent if there is one, and otherwise starts one for the question. */
export async function listAgentSessions(
  history: History,
  agentId: string,
  folders: readonly string[],
  signal: AbortSignal,
): Promise<AgentSession[]> {
  const [cwd] = folders;
  if (cwd === undefined) return [];
  const open = history.sessions.all().filter((session) => session.agentId === agentId);
  const running = open.find(({ live }) => live)?.connection;
  const list = (connection: AgentConnection): Promise<AgentSessionInfo[]> => listInFolders(connection, folders);
  const listed = await (running
    ? abortable(list(running), signal)
    : history.sessions.withAgent({ agentId, cwd }, list, signal));
  const ours = new Set([
    ...history.summaries.filter((summary) => summary.agentId === agentId).map(({ agentSessionId }) => agentSessionId),
    ...open.map(({ live }) => live?.sessionId),
  ]);
  // The reference agent titles each session that had a prompt. Other agents may give no titles at all.
  const wasUsed = ({ title }: AgentSessionInfo): boolean => agentId !== REFERENCE_AGENT || title !== undefined;
  return listed.filter((info) => wasUsed(info) && !ours.has(info.sessionId)).map((info) => ({ ...info, agentId }));
}

/** Shows the agent's replay, which is stored from then on like any other session. */
export function openAgentSession(sessions: OpenSessions, found: AgentSession, folders: readonly string[]): OpenSession {
  const { agentId, cwd, sessionId, title } = found;
  const additionalDirectories = folders.includes(cwd) ? folders.filter((folder) => folder !== cwd) : [];
  const session = sessions.add({ agentId, cwd, additionalDirectories, agentSessionId: sessionId });
  if (title) session.record({ type: "title", title });
  void session.tryStart();
  return session;
}

async function listInFolders({ list }: AgentConnection, folders: readonly string[]): Promise<AgentSessionInfo[]> {
  const byId = new Map<string, AgentSessionInfo>();
  for (const folder of folders) {
    // An agent may answer with the folder's real path. It is given back the spelling that it was asked with.
    const real = await realpath(folder).catch(() => folder);
    for (const info of (await list?.(folder)) ?? []) {
      if (!byId.has(info.sessionId)) byId.set(info.sessionId, { ...info, cwd: info.cwd === real ? folder : info.cwd });
    }
  }
  return [...byId.values()];
}
