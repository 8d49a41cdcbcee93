import type { ToolEntry } from "../thread/entries.ts";

export type Outcome = "unfinished" | "done" | "failed" | "rejected" | "stopped";

/** How a call went. Agents report a rejected call as failed, and some report a command that failed as completed. */
export function outcomeOf({ status, permission, content }: ToolEntry): Outcome {
  if (status === "pending" || status === "in_progress") return "unfinished";
  if (permission?.decision === "rejected" && status !== "completed") return "rejected";
  if (status === "cancelled") return "stopped";
  const exitedBadly = content.some((block) => block.type === "terminal" && block.exit?.code);
  return status === "failed" || exitedBadly ? "failed" : "done";
}

/** Some agents read and search by running a command, and say so in the call's kind. */
export function isCommand({ kind, command }: ToolEntry): boolean {
  return kind === "execute" || (command !== undefined && kind !== "read" && kind !== "search");
}
