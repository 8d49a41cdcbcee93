import type { ForkPoint } from "../core/agent.ts";
import { AgentError } from "../core/errors.ts";
import type { Quirks } from "./quirks.ts";

/** The fields of `session/fork` that end the copy at a point. An agent would ignore one it does not know, and copy all. */
export function writeForkPoint(at: ForkPoint | undefined, quirks: Quirks): object {
  if (!at || "cursorId" in at) return at ?? {};
  if (!quirks.forksAtMessage) throw new AgentError("other", "It cannot fork from the middle of a session.");
  return { _meta: { jetbrains: { air: { fork: { version: 1, messageId: at.messageId } } } } };
}
