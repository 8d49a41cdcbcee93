import { messageOf } from "../../core/errors.ts";
import type { Masker } from "../../core/masker.ts";
import { type Failure, RemediableError, type Remedy } from "../../core/status/messages.ts";
import { ProcessStartError } from "../../platform/process.ts";
import { AgentFault } from "./agent-process.ts";

/** The agent has forgotten the session, or cannot go back to any. */
export class CannotContinue extends Error {}

/** Says what went wrong with an agent, and what the person can do next besides Restart. */
export function describeFailure(kind: "start" | "crash", error: unknown, agentId: string, masker: Masker): Failure {
  const settings: Remedy = { label: "Open Settings", command: "acpHost.editAgent", args: [agentId] };
  const traffic: Remedy = { label: "Show Traffic", command: "acpHost.showTraffic" };
  const message = masker.text(messageOf(error));
  if (error instanceof CannotContinue) return { kind: "cannotContinue", message, remedies: [] };
  if (error instanceof RemediableError) return { kind, message, remedies: error.remedies };
  if (error instanceof ProcessStartError) return { kind, message, remedies: [settings] };
  const detail = error instanceof AgentFault && error.stderr ? masker.text(error.stderr) : undefined;
  return { kind, message, detail, remedies: kind === "start" ? [settings, traffic] : [traffic] };
}
