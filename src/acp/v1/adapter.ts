import * as acp from "@agentclientprotocol/sdk/unstable";
import { unlessAborted } from "../../core/abort.ts";
import type { AgentConnection, AgentInfo, McpServer, ReachedModel, SessionSetup } from "../../core/agent.ts";
import type { Content } from "../../core/content.ts";
import { AgentError } from "../../core/errors.ts";
import type { ControlValue } from "../../core/thread/controls.ts";
import { writeForkPoint } from "../fork.ts";
import { type Fields, fields, isFields, text } from "../json.ts";
import { type Link, Peer } from "../peer.ts";
import type { Quirks } from "../quirks.ts";
import { capabilitiesFor } from "../quirks.ts";
import { readAuthMethods } from "../read/auth.ts";
import { readTurnEnd } from "../read/session.ts";
import { writeContent, writePairs } from "../write.ts";
import { replayOver } from "./replay.ts";
import { serveFiles, serveTerminals } from "./services.ts";

type V1Peer = Peer<acp.AnyMessage>;

export async function initialize(link: Link): Promise<AgentConnection> {
  const { services, clientInfo } = link;
  const app = acp.client();
  if (services.files) serveFiles(app, services.files, () => peer.conversation);
  if (services.terminals) serveTerminals(app, services.terminals, () => peer.conversation);
  const peer: V1Peer = new Peer<acp.AnyMessage>(1, app, link);
  try {
    const request: acp.InitializeRequest = { protocolVersion: 1, clientInfo, clientCapabilities: offer(link) };
    const answer = await peer.request("initialize", request);
    if (typeof answer.protocolVersion === "number" && answer.protocolVersion > 1)
      throw new AgentError("version", `The agent answered with protocol version ${answer.protocolVersion}, not 1.`);
    peer.initialized(fields(answer.agentInfo).name, fields(answer.agentCapabilities));
    return adapt(peer, answer);
  } catch (error) {
    peer.dispose();
    throw error;
  }
}

function offer({ services: { files, terminals, elicit }, known }: Link): acp.ClientCapabilities {
  return {
    fs: { readTextFile: !!files, writeTextFile: !!files },
    terminal: !!terminals,
    auth: { terminal: true },
    session: { compaction: {}, cursors: {}, notices: {}, promptSuggestions: {}, configOptions: { boolean: {} } },
    plan: {},
    subagents: {},
    ...(elicit && { elicitation: { form: {}, url: {} } }),
    // Two conventions from before the protocol had these: command output in a call's `_meta`, and sign-in in a terminal.
    _meta: { terminal_output: true, "terminal-auth": true, ...capabilitiesFor(known) },
  };
}

function readInfo(answer: Fields, quirks: Quirks): AgentInfo {
  const { name, title, version } = fields(answer.agentInfo);
  const capabilities = fields(answer.agentCapabilities);
  const prompt = fields(capabilities.promptCapabilities);
  const mcp = fields(capabilities.mcpCapabilities);
  return {
    name: text(title) ?? text(name),
    version: text(version),
    protocol: 1,
    accepts: {
      image: prompt.image === true,
      audio: prompt.audio === true,
      embeddedContext: prompt.embeddedContext === true,
      binaryTypes: quirks.binaryTypes,
      mediaDependsOnModel: quirks.mediaDependsOnModel,
      mcpHttp: mcp.http === true,
      mcpSse: mcp.sse === true,
      additionalDirectories: isFields(fields(capabilities.sessionCapabilities).additionalDirectories),
    },
    authMethods: readAuthMethods(answer.authMethods, quirks),
  };
}

function adapt(peer: V1Peer, answer: Fields): AgentConnection {
  const { conversation } = peer;
  const info = readInfo(answer, conversation.quirks);
  const capabilities = fields(answer.agentCapabilities);
  const has = (name: string): boolean => isFields(fields(capabilities.sessionCapabilities)[name]);
  const open = (method: string, setup: SessionSetup, sessionId?: string, more?: object): Promise<string> => {
    const params = { ...writeSetup(setup, info), ...more, ...(sessionId !== undefined && { sessionId }) };
    const meta = conversation.quirks.sessionMeta?.(setup, 1);
    return peer.open(method, { ...params, ...(meta && { _meta: { ...fields(fields(more)._meta), ...meta } }) });
  };
  const load = async (sessionId: string, setup: SessionSetup): Promise<void> => {
    const written = conversation.written;
    await open("session/load", setup, sessionId);
    await replayOver(conversation, written);
    conversation.settle();
  };
  return {
    ...peer.common({ list: has("list"), close: has("close"), delete: has("delete"), title: has("title") }),
    info,
    newSession: (setup) => open("session/new", setup),
    resume: has("resume") ? async (id, setup) => void (await open("session/resume", setup, id)) : undefined,
    load: capabilities.loadSession === true ? load : undefined,
    fork: has("fork")
      ? async (id, setup, at) => open("session/fork", setup, id, writeForkPoint(at, conversation.quirks))
      : undefined,
    prompt: (sessionId, content) =>
      peer.turn(sessionId, async () => {
        const blocks = conversation.quirks.prompt?.(content) ?? content;
        const request: acp.PromptRequest = { sessionId, prompt: blocks.map(writeContent) };
        conversation.quirks.steering?.prompted?.();
        return readTurnEnd(await peer.request("session/prompt", request));
      }),
    steer: fields(fields(answer._meta).steering).supported ? (...given) => steer(peer, ...given) : undefined,
    setControl: (sessionId, id, value) => setControl(peer, sessionId, id, value),
    authenticate: async (methodId, signal) => void (await peer.request("authenticate", { methodId }, signal)),
    logout: isFields(fields(capabilities.auth).logout)
      ? async () => void (await peer.request("logout", {}))
      : undefined,
  };
}

function writeSetup({ cwd, additionalDirectories, mcpServers }: SessionSetup, { accepts }: AgentInfo) {
  const accepted = ({ type }: McpServer): boolean =>
    ({ stdio: true, http: accepts.mcpHttp, sse: accepts.mcpSse })[type];
  return {
    cwd,
    ...(accepts.additionalDirectories && additionalDirectories.length > 0 && { additionalDirectories }),
    mcpServers: mcpServers
      .filter(accepted)
      .map((server) =>
        server.type === "stdio"
          ? { name: server.name, command: server.command, args: server.args, env: writePairs(server.env) }
          : { type: server.type, name: server.name, url: server.url, headers: writePairs(server.headers) },
      ),
  } satisfies acp.NewSessionRequest;
}

async function steer(
  peer: V1Peer,
  sessionId: string,
  content: Content[],
  over: AbortSignal,
): Promise<ReachedModel | undefined> {
  const { steering } = peer.conversation.quirks;
  const tooLate = (): never => {
    throw new AgentError("other", "The turn ended before the message reached it.");
  };
  await unlessAborted(over, async () => steering?.whenReady?.(), tooLate);
  const hasReachedModel = steering?.follow(content);
  // Without this, an agent that has just finished would start a turn that no request of ours waits for.
  const _meta = { steering: { idleBehavior: "promptRequired" } };
  const { outcome } = await peer.request("_session/steering", { sessionId, prompt: content.map(writeContent), _meta });
  if (outcome === "promptRequired") tooLate();
  if (outcome === "failed") throw new AgentError("other", "The agent could not add the message to its turn.");
  return hasReachedModel;
}

async function setControl(peer: V1Peer, sessionId: string, id: string, value: ControlValue): Promise<void> {
  const { conversation } = peer;
  const source = conversation.controls.sourceOf(id);
  if (source === "config")
    return peer.setConfigOption({
      sessionId,
      configId: id,
      value,
      ...(typeof value === "boolean" && { type: "boolean" }),
    });
  if (!source || typeof value !== "string")
    throw new AgentError("other", `The agent has no setting "${id}" to change.`);
  const before = conversation.controls.valueOf(id);
  if (source === "modes") await peer.request("session/set_mode", { sessionId, modeId: value });
  else await peer.request("session/set_model", { sessionId, modelId: value });
  // The answer is empty. If the agent has reported a value meanwhile, that is the one in force.
  if (conversation.controls.valueOf(id) === before) conversation.changeControls((controls) => controls.set(id, value));
}
