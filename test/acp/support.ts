import { onTestFinished } from "vitest";
import { connect } from "../../src/acp/connect.ts";
import { applyEvent } from "../../src/core/thread/reducer.ts";
import { createThread } from "../../src/core/thread/thread.ts";

export const SETUP = { cwd: "/work", additionalDirectories: [], mcpServers: [] };
export const text = (words) => ({ type: "text", text: words });
export const line = (message) => `${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`;
export const updateLine = (update, sessionId = "s1") =>
  line({ method: "session/update", params: { sessionId, update } });
export const says = (words, more = {}) => ({ sessionUpdate: "agent_message_chunk", content: text(words), ...more });

/** The agent's end of a pair of byte streams, which a test drives one message at a time. */
export class Wire {
  sent = [];
  #unread = [];
  #wake = () => {};
  #nextId = 100;

  constructor() {
    this.streams = {
      readable: new ReadableStream({
        start: (controller) => {
          this.output = controller;
        },
      }),
      writable: new WritableStream({
        write: (bytes) => {
          const message = JSON.parse(new TextDecoder().decode(bytes));
          this.sent.push(message);
          this.#unread.push(message);
          this.#wake();
        },
      }),
    };
  }

  write(data) {
    this.output.enqueue(typeof data === "string" ? new TextEncoder().encode(data) : data);
  }

  async next(matches) {
    for (;;) {
      const at = this.#unread.findIndex(matches);
      if (at >= 0) return this.#unread.splice(at, 1)[0];
      const earlier = this.#wake;
      await new Promise((wake) => {
        this.#wake = () => {
          this.#wake = () => {};
          earlier();
          wake();
        };
      });
    }
  }

  /** The client's next call of this method. */
  async call(method) {
    const { id, params } = await this.next((message) => message.method === method);
    const answer = (result) => this.write(line({ id, result }));
    return { id, params, answer, refuse: (error) => this.write(line({ id, error })) };
  }

  /** Answers the client's next call of this method, and returns its params. */
  async answer(method, result = {}) {
    const call = await this.call(method);
    call.answer(result);
    return call.params;
  }

  /** Sends a request, and resolves to the whole response. */
  ask(method, params, id = this.#nextId++) {
    this.write(line({ id, method, params: { sessionId: "s1", ...params } }));
    return this.next((message) => message.id === id && !message.method);
  }

  /** Resolves once the client has handled everything written so far. */
  async flush() {
    await this.ask("_test/ping", {});
  }

  async update(updates, sessionId) {
    for (const update of [updates].flat()) this.write(updateLine(update, sessionId));
    await this.flush();
  }
}

const HELLO = {
  1: { protocolVersion: 1 },
  2: { protocolVersion: 2, info: { name: "test", version: "1" }, capabilities: { session: {} } },
};

/** Starts to connect the real client to a wire. Its events go through the real reducer into `thread`. */
export function dial({ protocol = 1, services = {} } = {}) {
  const wire = new Wire();
  const thread = createThread();
  const events = [];
  const trace = [];
  const onEvent = (event) => {
    // `flush` sends this request only to wait for its refusal.
    if (event.type === "notice" && event.title.includes("_test/ping")) return;
    events.push(event);
    applyEvent(thread, event);
  };
  const connecting = connect(
    { ...wire.streams, readable: wire.streams.readable.pipeThrough(new TextDecoderStream()) },
    { onEvent, requestPermission: async () => undefined, ...services },
    { protocol, clientVersion: "0.0.0", trace: (traced) => trace.push(traced) },
  );
  return { wire, thread, events, trace, connecting };
}

/** `hello` is laid over the smallest answer to `initialize`. */
export async function connected({ hello = {}, ...options } = {}) {
  const dialled = dial(options);
  const offer = await dialled.wire.answer("initialize", { ...HELLO[options.protocol ?? 1], ...hello });
  const agent = await dialled.connecting;
  onTestFinished(() => agent.dispose());
  return { ...dialled, agent, offer };
}

/** With the session `s1` open. `session` is laid over the answer to `session/new`. */
export async function opened({ session = {}, ...options } = {}) {
  const client = await connected(options);
  const opening = client.agent.newSession(SETUP);
  await client.wire.answer("session/new", { sessionId: "s1", ...session });
  await opening;
  return client;
}

/** A service that waits for the person for ever, and keeps what it was asked. */
export function undecided() {
  const asked = [];
  const service = (request, signal) => new Promise((answer) => asked.push({ request, signal, answer }));
  return Object.assign(service, { asked });
}

export const named = (name) => ({ agentInfo: { name, version: "1" } });
