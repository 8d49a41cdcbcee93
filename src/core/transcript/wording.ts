import type { ExitStatus, PermissionOutcome, ToolStatus, TurnUsage } from "../thread/entries.ts";

export const statusNames: Record<ToolStatus, string> = {
  pending: "Waiting",
  in_progress: "Running",
  completed: "Done",
  failed: "Failed",
  cancelled: "Stopped",
};

const turnEnds = new Map([
  ["end_turn", ""],
  ["cancelled", "Stopped."],
  ["max_tokens", "The answer reached the model's length limit. Ask the agent to go on."],
  ["max_turn_requests", "The agent reached its limit of steps for one turn. Ask it to go on."],
  ["refusal", "The model refused to go on. Try a different request."],
  ["error", "The turn ended with an error."],
]);

/** Empty for a normal end. */
export function describeTurnEnd(reason: string): string {
  return turnEnds.get(reason) ?? `The agent ended the turn: ${reason}.`;
}

export function describeExit({ code, signal }: ExitStatus): string {
  if (signal) return `Ended by ${signal}`;
  return code === undefined ? "Ended" : `Exit code ${code}`;
}

export function describePermission({ decision, option, rule }: PermissionOutcome): string {
  if (decision === "withdrawn") return "The request for permission expired";
  const verb = decision === "allowed" ? "Allowed" : "Rejected";
  if (rule) return `${verb} by rule: ${rule}`;
  return option && !/^(allow|reject)$/i.test(option) ? `${verb}: ${option}` : verb;
}

export function describeUsage({ input, output, thought, cachedRead, cachedWrite }: TurnUsage): string {
  const counts = { in: input, out: output, thinking: thought, "read from cache": cachedRead, cached: cachedWrite };
  return Object.entries(counts)
    .flatMap(([name, count]) => (count ? `${count.toLocaleString("en")} ${name}` : []))
    .join(", ");
}
