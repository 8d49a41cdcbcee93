import { setImmediate } from "node:timers/promises";
import { agent as agentApp, MessageTooLargeError } from "@agentclientprotocol/sdk/unstable";
import type { Agent, BeforeToolCall, Controls } from "./agent.ts";
import { SessionControls } from "./controls.ts";
import { addMethods } from "./methods.ts";
import { SessionPool } from "./pool.ts";
import type { Shared } from "./session.ts";
import { claimStdio } from "./stdio.ts";
import { memoryStore } from "./stores/memory.ts";
import type { SessionStore } from "./stores/store.ts";

/** Node fires a timer at once if its delay is too large, as `Infinity` is. */
const asDelay = (ms: number): number => Math.min(Math.ceil(ms), 2 ** 31 - 1);

export interface ServeOptions {
  agent: Agent;
  /** The program's name, as in a package. */
  name: string;
  /** A few words for people. Clients get it as the agent's title. */
  description: string;
  version?: string;
  /** In memory by default. */
  store?: SessionStore;
  /** How many sessions may be active at once. 16 by default. */
  maxSessions?: number;
  /** A session that is not used for this long is closed. 30 minutes by default. */
  idleTimeoutMs?: number;
  /** How long an MCP server has for its handshake. 15 seconds by default. */
  mcpTimeoutMs?: number;
  controls?: Controls;
  /** Refuses or rewrites a tool call, whatever the client would approve. */
  beforeToolCall?: BeforeToolCall;
}

export interface Server {
  /** Resolves when the client has gone, or `shutdown` was called, and the sessions have been closed. */
  readonly closed: Promise<void>;
  /** Cancels every turn and stops every MCP server. Resolves to false if that took over `timeoutMs` (5,000). */
  shutdown(timeoutMs?: number): Promise<boolean>;
  /** Gives a stored session a title at any time, and tells the client if the session is active. */
  setTitle(sessionId: string, title: string): Promise<void>;
}

/** Serves an agent on this process's stdin and stdout. Call it once. */
export function serve(options: ServeOptions): Server {
  const { agent, name, description, version = "0.0.0", store = memoryStore() } = options;
  const { maxSessions = 16, idleTimeoutMs = 30 * 60_000, mcpTimeoutMs = 15_000 } = options;
  if (!Number.isInteger(maxSessions) || maxSessions < 1) throw new RangeError("maxSessions must be 1 or more.");
  if (!(idleTimeoutMs > 0)) throw new RangeError("idleTimeoutMs must be above 0.");

  const shared: Shared = {
    agent,
    store,
    controls: new SessionControls(options.controls),
    beforeToolCall: options.beforeToolCall,
    clientCapabilities: {},
    get client() {
      return connection.client;
    },
  };
  const pool = new SessionPool(shared, {
    maxSessions,
    idleTimeoutMs: asDelay(idleTimeoutMs),
    mcpTimeoutMs: asDelay(mcpTimeoutMs),
  });
  const app = agentApp({ name });
  addMethods(app, shared, pool, { name, title: description, version });
  const connection = app.connect(claimStdio());

  async function stop(timeoutMs: number): Promise<boolean> {
    let timer: NodeJS.Timeout | undefined;
    const late = new Promise<boolean>((resolve) => {
      timer = setTimeout(resolve, asDelay(timeoutMs), false);
    });
    const inTime = await Promise.race([pool.closeAll().then(() => true), late]);
    clearTimeout(timer);
    // Lets the cancelled prompts answer.
    await setImmediate();
    connection.close();
    return inTime;
  }

  let stopping: Promise<boolean> | undefined;
  function shutdown(timeoutMs = 5000): Promise<boolean> {
    stopping ??= stop(timeoutMs);
    return stopping;
  }

  const closed = connection.closed.then(async () => {
    const { reason } = connection.signal;
    if (reason instanceof MessageTooLargeError) console.error(`${reason.message}, so the connection is closed.`);
    await shutdown();
  });
  return { closed, shutdown, setTitle: async (id, title) => void (await pool.setTitle(id, title, false)) };
}
