import type { TraceLine } from "../../core/agent.ts";
import { type Fields, fields } from "../json.ts";
import { WireSchema } from "./schema.ts";

/** `client` is what we sent wrongly. The others are the agent's. */
export type Rule = "stdout" | "schema" | "order" | "client";

const TRANSCRIPT_UPDATE = /^(user_message|agent_message|agent_thought|tool_call)/;
const QUOTED_LENGTH = 200;

/** Reads the trace of one agent process, and reports where it departs from the protocol. */
export class WireAudit {
  readonly #report: (rule: Rule, finding: string) => void;
  /** The requests that are still open, by the channel that they went on. */
  readonly #open = { sent: new Map<unknown, string>(), received: new Map<unknown, string>() };
  #schema = new WireSchema(1);
  #version: unknown = 1;
  #cancelled = false;
  /** The answer after which the transcript must stay as it is until our next request. */
  #quietAfter: string | undefined;

  constructor(report: (rule: Rule, finding: string) => void) {
    this.#report = report;
  }

  add({ channel, text, note }: TraceLine): void {
    if (channel === "stderr" || note) return;
    if (channel === "noise") {
      this.#report("stdout", JSON.stringify(text.slice(0, QUOTED_LENGTH)));
      return;
    }
    const message = fields(JSON.parse(text));
    if (typeof message.method === "string") this.#call(channel, message.method, message);
    else this.#answer(channel, message);
  }

  #call(channel: "sent" | "received", method: string, { id, params }: Fields): void {
    if (id !== undefined) this.#open[channel].set(id, method);
    if (channel === "sent") {
      if (method === "initialize") this.#useVersion(fields(params).protocolVersion);
      if (id !== undefined) this.#quietAfter = undefined;
      this.#cancelled = method === "session/cancel" || (this.#cancelled && method !== "session/prompt");
    } else if (/^(fs|terminal)\//.test(method)) {
      this.#report("order", `It called ${method}, which the client had not advertised.`);
    } else if (this.#quietAfter && TRANSCRIPT_UPDATE.test(String(fields(fields(params).update).sessionUpdate))) {
      this.#report("order", `It sent part of the conversation after its answer to ${this.#quietAfter}.`);
    }
    this.#checkShape(
      channel,
      method,
      this.#schema.problem(method, id === undefined ? "Notification" : "Request", params),
    );
  }

  #answer(channel: "sent" | "received", { id, result, error }: Fields): void {
    const open = this.#open[channel === "sent" ? "received" : "sent"];
    const method = open.get(id);
    open.delete(id);
    if (!method) {
      if (channel === "received") this.#report("order", "It answered a request twice, or one that was never sent.");
      return;
    }
    // In version 2 the answer to a prompt only accepts it, and the turn follows.
    const endsCancelledTurn = method === "session/prompt" && this.#cancelled && this.#version === 1;
    if (error !== undefined) {
      if (endsCancelledTurn) this.#report("order", 'It ended a cancelled turn with an error, not as "cancelled".');
      return;
    }
    if (method === "initialize") this.#useVersion(fields(result).protocolVersion);
    if (method === "session/load") this.#quietAfter = method;
    if (endsCancelledTurn) this.#quietAfter = "a cancelled prompt";
    // An empty result may be spelt null.
    this.#checkShape(channel, `The answer to ${method}`, this.#schema.problem(method, "Response", result ?? {}));
  }

  #useVersion(version: unknown): void {
    this.#version = version;
    this.#schema = new WireSchema(version);
  }

  #checkShape(channel: "sent" | "received", what: string, problem: string | undefined): void {
    if (problem) this.#report(channel === "sent" ? "client" : "schema", `${what}: ${problem}`.slice(0, QUOTED_LENGTH));
  }
}
