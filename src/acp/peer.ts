import { RequestError, type SendRequestOptions } from "@agentclientprotocol/sdk/unstable";
import type {
  AgentConnection,
  AgentSessionInfo,
  AgentStreams,
  ClientServices,
  ProtocolVersion,
  TraceLine,
} from "../core/agent.ts";
import { AgentError, messageOf } from "../core/errors.ts";
import type { TurnEndEntry } from "../core/thread/entries.ts";
import { Conversation } from "./conversation.ts";
import { type Fields, fields, isFields, list, present, text } from "./json.ts";
import { Questions } from "./questions.ts";
import { quirksOf } from "./quirks.ts";
import { Quota } from "./quota.ts";
import { readAccount } from "./read/auth.ts";
import { REQUEST_CANCELLED } from "./read/errors.ts";
import { readSessionInfo } from "./read/session.ts";
import { Refusal } from "./refusal.ts";
import type { Tape } from "./tape.ts";
import { Transport, type TransportListener } from "./transport.ts";

/** What the SDK's connections of both versions have in common. */
export interface SdkConnection {
  readonly agent: {
    request(method: string, params: unknown, options?: SendRequestOptions): Promise<unknown>;
    notify(method: string, params: unknown): Promise<void>;
  };
  readonly closed: Promise<void>;
  readonly signal: AbortSignal;
  close(): void;
}

interface Incoming {
  method: string;
  params: unknown;
  signal: AbortSignal;
}

/** The part of the SDK's client builder that is the same in both versions. */
export interface SdkApp<Message> {
  onRequest(method: "*", handler: (request: Incoming) => Promise<unknown>): unknown;
  onNotification(method: "*", handler: (notification: Incoming) => void): unknown;
  connect(stream: Transport<Message>): SdkConnection;
}

export interface Link {
  streams: AgentStreams;
  services: ClientServices;
  clientInfo: { name: string; title: string; version: string };
  /** Which of the well-known agents was started, for what must be settled before it names itself. */
  known?: string | undefined;
  trace: (line: TraceLine) => void;
  tape?: Tape | undefined;
}

const MAX_LIST_PAGES = 1000;

/** The agent at the other end, and all of talking to it that does not depend on the protocol version. */
export class Peer<Message> {
  readonly conversation: Conversation;
  readonly closed: Promise<Error | undefined>;
  readonly #questions: Questions;
  readonly #quota: Quota;
  readonly #connection: SdkConnection;

  constructor(version: ProtocolVersion, app: SdkApp<Message>, { streams, services, trace, tape }: Link) {
    const conversation = new Conversation(
      version,
      (event) => (!tape || tape.isNew()) && services.onEvent(event),
      trace,
    );
    tape?.follow(conversation);
    const listener: TransportListener = {
      update: (params) => conversation.update(params),
      notice: (notice) => conversation.emit(notice),
      trace,
    };
    const transport = new Transport<Message>(streams, listener, tape);
    this.conversation = conversation;
    this.#questions = new Questions(conversation, services, () => tape?.requestId ?? crypto.randomUUID());
    this.#quota = new Quota(conversation, () => this.request("quota/status", {}));
    app.onRequest("*", (request) => this.#answer(request));
    app.onNotification("*", ({ method, params }) => this.#notified(method, fields(params)));
    this.#connection = app.connect(transport);
    this.closed = this.#connection.closed.then(() => transport.fault);
  }

  async #answer({ method, params, signal }: Incoming): Promise<unknown> {
    if (method === "session/request_permission") return this.#questions.permission(fields(params), signal);
    if (method === "elicitation/create") return this.#questions.elicit(fields(params), signal);
    if (!this.conversation.quirks.optionalRequests?.includes(method)) this.conversation.declined(method);
    throw RequestError.methodNotFound(method);
  }

  #notified(sentMethod: string, sentParams: Fields): void {
    const { conversation } = this;
    if (conversation.quirks.steering?.notified?.(sentMethod, sentParams)) return;
    const rewritten = conversation.quirks.notification?.(sentMethod, sentParams);
    const { method, params } = rewritten ?? { method: sentMethod, params: sentParams };
    if (method === "session/update") conversation.update(params);
    else if (method === "elicitation/complete") this.#questions.completeVisit(params);
    else if (method === "quota/status_update") this.#quota.updated(params);
    else if (method === "auth/status_update")
      conversation.emit({ type: "usage", usage: { account: readAccount(params) } });
    // The SDK has already aborted the request that this one names.
    else if (method !== "$/cancel_request") conversation.log(`The notification ${method} is unknown, and was ignored.`);
  }

  /** When the signal aborts, the agent gets `$/cancel_request` and the promise rejects at once. */
  async request(method: string, params: object, signal?: AbortSignal): Promise<Fields> {
    try {
      const options = signal && { cancellationSignal: signal, stopWaitingOnCancel: true };
      return fields(await this.#connection.agent.request(method, params, options));
    } catch (error) {
      signal?.throwIfAborted();
      if (error instanceof RequestError) throw new Refusal(error, this.conversation.quirks);
      if (this.#connection.signal.aborted) throw (await this.closed) ?? closedError();
      throw new AgentError("other", `The agent's answer to ${method} is not valid: ${messageOf(error)}`);
    }
  }

  /** Opens a session by a request that names it, or else by one whose answer does. */
  async open(method: string, params: { cwd: string; sessionId?: string }): Promise<string> {
    const { conversation } = this;
    const before = conversation.sessionId;
    // A fork of the session that the thread shows belongs to another thread.
    const shown = method !== "session/fork" || before === undefined;
    const named = method === "session/fork" ? undefined : params.sessionId;
    if (shown) conversation.sessionId = named;
    conversation.expectEcho(undefined);
    try {
      const answer = await this.request(method, params);
      const sessionId = named ?? text(answer.sessionId);
      if (sessionId === undefined) throw new AgentError("other", `The agent's answer to ${method} has no session id.`);
      if (shown) conversation.opened(sessionId, answer);
      // Some agents can look their limits up only through a session.
      this.#quota.askUnlessFresh();
      return sessionId;
    } catch (error) {
      if (shown) conversation.sessionId = before;
      throw error;
    }
  }

  /** Runs a turn. Agents differ in how they end one that was cancelled, and each way reads as `cancelled`. */
  async turn(sessionId: string, run: () => Promise<TurnEndEntry>): Promise<TurnEndEntry> {
    const { conversation } = this;
    conversation.sessionId = sessionId;
    conversation.prompting = true;
    let end: TurnEndEntry | undefined;
    conversation.cursors.begin();
    conversation.tokens = conversation.quirks.countTokens?.();
    this.#quota.askUnlessFresh();
    try {
      end = await run().catch((error): TurnEndEntry => {
        if (error instanceof Refusal && error.code === REQUEST_CANCELLED)
          return { type: "turnEnd", reason: "cancelled" };
        throw error;
      });
      if (conversation.tokens) end = { ...end, usage: conversation.tokens.total(end.usage) };
      const message = conversation.quirks.trouble?.takeHidden?.(end.reason);
      if (message) throw Object.assign(new Refusal({ message }, conversation.quirks), { usage: end.usage });
      const id = conversation.cursors.ofTurn;
      return id === undefined ? end : { ...end, cursor: { sessionId, id } };
    } finally {
      conversation.cursors.end();
      conversation.quirks.trouble?.takeHidden?.();
      conversation.prompting = false;
      if (end?.reason === "end_turn") conversation.emit(conversation.quirks.goal?.answered?.());
      if (!end?.background) conversation.tools.running.clear();
      this.#questions.reopen();
      this.#quota.ask();
    }
  }

  /** Takes what both versions say alike in `initialize`. The account is only for show, so nothing waits for it. */
  initialized(agentName: unknown, capabilities: Fields): void {
    this.conversation.quirks = quirksOf(text(agentName));
    this.conversation.hasQuota = isFields(capabilities.quota);
    if (!isFields(fields(capabilities.auth).status)) return;
    this.request("auth/status", {}).then(
      (status) => this.#notified("auth/status_update", status),
      (error) => this.conversation.log(`The agent did not name its account: ${messageOf(error)}`),
    );
  }

  async setConfigOption(params: { sessionId: string; configId: string; value: string | boolean }): Promise<void> {
    const { configOptions } = await this.request("session/set_config_option", params);
    this.conversation.changeControls((controls) => {
      if (Array.isArray(configOptions)) controls.replaceConfig(configOptions);
      else controls.set(params.configId, params.value);
    });
  }

  /** The methods that both versions spell alike, each only where the agent has it. */
  common(has: Record<"list" | "close" | "delete" | "title", boolean>) {
    const send = async (method: string, params: object): Promise<void> => void (await this.request(method, params));
    return {
      closed: this.closed,
      list: has.list ? (cwd) => this.#list(cwd) : undefined,
      close: has.close ? (sessionId) => send("session/close", { sessionId }) : undefined,
      delete: has.delete ? (sessionId) => send("session/delete", { sessionId }) : undefined,
      setTitle: has.title ? (sessionId, title) => send("session/set_title", { sessionId, title }) : undefined,
      cancel: (sessionId) => {
        this.#cancel(sessionId);
        this.#questions.withdraw();
      },
      trustHook: this.conversation.quirks.trustHook?.bind(undefined, this),
      goals: this.conversation.quirks.goal?.goals,
      stopWork: async ({ type, id }) => {
        if (type === "subagent") return this.#cancel(id);
        const { sessionId, toolCallId, canCancel, terminal } = this.conversation.tools.running.get(id) ?? {};
        if (canCancel) await send("tool_call/cancel", { sessionId, toolCallId });
        else if (terminal?.canCancel) await send("terminal/cancel", { sessionId, terminalId: terminal.id });
      },
      dispose: () => this.dispose(),
    } satisfies Partial<AgentConnection>;
  }

  dispose(): void {
    this.#connection.close();
  }

  #cancel(sessionId: string): void {
    // It fails only on a closed connection, where there is nothing left to cancel.
    this.#connection.agent.notify("session/cancel", { sessionId }).catch(() => {});
  }

  async #list(cwd: string | undefined): Promise<AgentSessionInfo[]> {
    const sessions = new Map<string, AgentSessionInfo>();
    const cursors = new Set<string | undefined>();
    let cursor: string | undefined;
    // The last page has no cursor, like the request for the first. An agent that repeats one ends the list too.
    while (!cursors.has(cursor)) {
      if (cursors.size === MAX_LIST_PAGES)
        throw new AgentError("other", `The agent's list of sessions has more than ${MAX_LIST_PAGES} pages.`);
      cursors.add(cursor);
      const page = await this.request("session/list", present({ cwd, cursor }));
      for (const session of list(page.sessions, readSessionInfo)) sessions.set(session.sessionId, session);
      cursor = text(page.nextCursor) || undefined;
    }
    return [...sessions.values()];
  }
}

export const closedError = (): Error => new Error("The connection to the agent has closed.");
