import { randomUUID } from "node:crypto";
import {
  type AgentApp,
  type AgentCapabilities,
  type AgentRequestContext,
  type AgentRequestHandlersByMethod,
  type AgentRequestMethod,
  type Implementation,
  type LoadSessionRequest,
  PROTOCOL_VERSION,
  type ResumeSessionRequest,
} from "@agentclientprotocol/sdk/unstable";
import type { Agent } from "./agent.ts";
import { findSession, listSessions, requireFolders } from "./catalog.ts";
import { toPrompt } from "./content.ts";
import { MODE } from "./controls.ts";
import { historyBefore } from "./cursors.ts";
import { toRequestError } from "./errors.ts";
import { validateMcpServers } from "./mcp/servers.ts";
import type { SessionPool } from "./pool.ts";
import type { Session, Shared } from "./session.ts";

const capabilitiesOf = ({ accepts = {} }: Agent): AgentCapabilities => ({
  loadSession: true,
  promptCapabilities: { image: !!accepts.images, audio: !!accepts.audio, embeddedContext: !!accepts.resources },
  mcpCapabilities: { http: false, sse: false },
  sessionCapabilities: { list: {}, resume: {}, fork: {}, close: {}, delete: {}, title: {}, additionalDirectories: {} },
});

const fresh = () => ({ id: randomUUID(), updatedAt: new Date().toISOString() });

/** A client drops updates for a session whose id it does not know yet, so these follow the response. */
function opened(session: Session): Session["controls"] {
  setImmediate(() => void session.announce());
  return session.controls;
}

/** Answers each ACP method from the pool and the store. */
export function addMethods(app: AgentApp, shared: Shared, pool: SessionPool, agentInfo: Implementation): void {
  const { agent, store } = shared;

  function on<Method extends AgentRequestMethod>(method: Method, handler: AgentRequestHandlersByMethod[Method]): void {
    const reporting = async (context: never) => {
      try {
        return await handler(context);
      } catch (error) {
        throw toRequestError(error);
      }
    };
    app.onRequest(method, reporting as AgentRequestHandlersByMethod[Method]);
  }

  async function reopen({ params, signal }: AgentRequestContext<LoadSessionRequest | ResumeSessionRequest>) {
    const { sessionId, cwd, additionalDirectories = [] } = params;
    const mcpServers = validateMcpServers(params.mcpServers);
    const stored = await findSession(store, sessionId, cwd);
    await requireFolders(cwd, additionalDirectories);
    return pool.open({ record: { ...stored, additionalDirectories }, mcpServers }, signal);
  }

  on("initialize", ({ params }) => {
    shared.clientCapabilities = params.clientCapabilities ?? {};
    return { protocolVersion: PROTOCOL_VERSION, agentInfo, agentCapabilities: capabilitiesOf(agent), authMethods: [] };
  });

  on("session/new", async ({ params, signal }) => {
    const { cwd, additionalDirectories = [] } = params;
    const mcpServers = validateMcpServers(params.mcpServers);
    await requireFolders(cwd, additionalDirectories);
    const record = { ...fresh(), cwd, additionalDirectories, choices: {} };
    return { sessionId: record.id, ...opened(await pool.open({ record, mcpServers, initialHistory: [] }, signal)) };
  });

  on("session/fork", async ({ params, signal }) => {
    const mcpServers = validateMcpServers(params.mcpServers);
    const source = await findSession(store, params.sessionId, params.cwd);
    const { additionalDirectories = source.additionalDirectories } = params;
    await requireFolders(params.cwd, additionalDirectories);
    const record = { ...source, ...fresh(), additionalDirectories };
    const history = await store.history(source.id);
    const initialHistory = params.cursorId == null ? history : historyBefore(params.cursorId, source.id, history);
    return { sessionId: record.id, ...opened(await pool.open({ record, mcpServers, initialHistory }, signal)) };
  });

  on("session/resume", async (context) => opened(await reopen(context)));

  on("session/load", async (context) => {
    const session = await reopen(context);
    await pool.use(session.id, (active) => active.replay());
    return opened(session);
  });

  on("session/list", ({ params }) => listSessions(store, params));
  on("session/close", ({ params }) => pool.close(params.sessionId));
  on("session/delete", ({ params }) => pool.delete(params.sessionId));
  on("session/set_title", async ({ params }) => ({ title: await pool.setTitle(params.sessionId, params.title, true) }));
  on("session/set_mode", ({ params }) => pool.use(params.sessionId, (session) => session.choose(MODE, params.modeId)));

  on("session/set_config_option", ({ params }) =>
    pool.use(params.sessionId, async (session) => {
      await session.choose(params.configId, params.value);
      return { configOptions: session.controls.configOptions ?? [] };
    }),
  );

  on("session/prompt", ({ params, signal }) =>
    pool.prompt(params.sessionId, toPrompt(params.prompt, agent.accepts), signal),
  );
  app.onNotification("session/cancel", ({ params }) => pool.cancel(params.sessionId));
}
