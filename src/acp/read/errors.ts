import type { Trouble } from "../../core/continuing/interruption.ts";
import { AgentError, type AgentErrorKind } from "../../core/errors.ts";
import { fields, text } from "../json.ts";

export const REQUEST_CANCELLED = -32800;
export const SIGN_IN_REQUIRED = -32000;
export const QUOTA_EXCEEDED = -32003;
const OVERLOADED = -32004;

const KINDS = new Map<unknown, AgentErrorKind>([
  [SIGN_IN_REQUIRED, "signInRequired"],
  [-32002, "notFound"],
  [-32022, "version"],
]);

/** Reads a JSON-RPC error. The reason may be in its message, in its data, or in JSON that a model's API sent. */
export function readError(error: unknown): AgentError {
  const { code, message, data } = fields(error);
  const headline = unwrap((text(message) ?? "").replace(/^Internal error(: |$)/, ""));
  const more = fields(data);
  const detail = unwrap(text(data) ?? text(more.details) ?? text(more.message) ?? reasonIn(more) ?? "");
  const parts = headline.includes(detail) ? [headline] : detail.includes(headline) ? [detail] : [headline, detail];
  return new AgentError(KINDS.get(code) ?? "other", parts.join(": ") || "The agent failed and gave no reason.");
}

/** What the protocol's own codes say of a model's provider, from any agent. */
export function readTrouble(error: unknown): Trouble | undefined {
  const { code, data } = fields(error);
  if (code === OVERLOADED) return { cause: "unavailable" };
  if (code !== QUOTA_EXCEEDED) return undefined;
  return { cause: "limit", resetsAt: Date.parse(text(fields(data).resetsAt) ?? "") || undefined };
}

/** Replaces the JSON that ends a message with its sentence. An agent may quote such a message again, as a string. */
function unwrap(reason: string): string {
  const start = Math.max(0, reason.search(/["{[]/));
  try {
    const body: unknown = JSON.parse(reason.slice(start));
    const sentence = typeof body === "string" ? unwrap(body) : reasonIn(body);
    return sentence === undefined || sentence === body ? reason : reason.slice(0, start) + sentence;
  } catch {
    return reason;
  }
}

function reasonIn(body: unknown): string | undefined {
  const { error, message, detail } = fields(Array.isArray(body) ? body[0] : body);
  return text(fields(error).message) ?? text(error) ?? text(message) ?? text(detail);
}
