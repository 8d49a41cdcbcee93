import { AgentError, type AgentErrorKind } from "../../core/errors.ts";
import { fields, text } from "../json.ts";

export const REQUEST_CANCELLED = -32800;

const KINDS = new Map<unknown, AgentErrorKind>([
  [-32000, "signInRequired"],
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

function unwrap(reason: string): string {
  try {
    return reasonIn(JSON.parse(reason)) ?? reason;
  } catch {
    return reason;
  }
}

function reasonIn(body: unknown): string | undefined {
  const { error, message } = fields(Array.isArray(body) ? body[0] : body);
  return text(fields(error).message) ?? text(error) ?? text(message);
}
