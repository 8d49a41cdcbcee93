import { type Fields, fields, list, text } from "./json.ts";

/**
 * A plan that is up for approval is shown from one call of kind `switch_mode` that holds its text. These bring an
 * agent's calls and plan updates into that shape. Undefined drops a plan update.
 */
export type PlanQuirk = (update: Fields, inTurn: boolean) => Fields | undefined;

const asPlan = (plan: string): Fields => ({
  kind: "switch_mode",
  content: [{ type: "content", content: { type: "text", text: plan } }],
});

/** Once a plan is approved, it sends the text that its call already shows again. */
export function claudePlans(): PlanQuirk {
  let callId: unknown;
  let proposed: string | undefined;
  return (update) => {
    // The text comes in a later update of the call, which does not repeat its kind.
    if (update.kind === "switch_mode") callId = update.toolCallId;
    const [said] = list(update.toolCallId === callId ? update.content : [], ({ content }) =>
      text(fields(content).text),
    );
    if (update.status !== "completed") proposed = said?.trim() ?? proposed;
    const repeats = update.sessionUpdate === "plan_update" && proposed && fields(update.plan).content === proposed;
    return repeats ? undefined : update;
  };
}

/** It streams a plan as an entry of its own, and then asks about it in a call that is named after that entry. */
export function codexPlans(): PlanQuirk {
  return (update, inTurn) => {
    const { type, planId, content } = fields(update.plan);
    if (!inTurn || update.sessionUpdate !== "plan_update" || type !== "markdown") return update;
    const toolCallId = `plan-review:${text(planId)}`;
    return { sessionUpdate: "tool_call_update", toolCallId, title: "Plan", ...asPlan(text(content) ?? "") };
  };
}

/** It writes a plan to a file, and then asks in a call of no kind that only names that file. */
export function geminiPlans(): PlanQuirk {
  let written: { path: string; plan: string } | undefined;
  return (update) => {
    for (const { type, path, newText } of update.status === "completed" ? list(update.content, (block) => block) : []) {
      const isPlan = type === "diff" && typeof path === "string" && /[/\\]plans[/\\][^/\\]+\.md$/.test(path);
      if (isPlan) written = { path, plan: text(newText) ?? "" };
    }
    if (!text(update.toolCallId)?.startsWith("exit_plan_mode")) return update;
    if (update.status === "completed" || update.status === "failed") return { ...update, kind: "switch_mode" };
    return written && text(update.title)?.endsWith(written.path) ? { ...update, ...asPlan(written.plan) } : update;
  };
}
