import { type Content, textOf } from "../content.ts";
import { planOf } from "../permissions/plan.ts";
import type { Entry } from "../thread/entries.ts";
import { outcomeOf } from "./outcome.ts";

/** All about a call that the layout depends on. Empty for an entry of which any change can move rows. */
export function shapeOf(entry: Entry): string {
  if (entry.type !== "tool" || entry.kind === "switch_mode") return "";
  return foldsIntoRun(entry) ? "run" : `${entry.kind} ${outcomeOf(entry)} ${entry.edits?.length}`;
}

/** Reads and searches that went well say little. One that changed a file, or needed permission, stays in sight. */
function foldsIntoRun(entry: Entry): boolean {
  return (
    entry.type === "tool" &&
    (entry.kind === "read" || entry.kind === "search") &&
    entry.status !== "failed" &&
    entry.status !== "cancelled" &&
    !entry.permission &&
    !entry.edits?.length &&
    !entry.content.some((block) => block.type === "diff" || (block.type === "terminal" && block.exit?.code))
  );
}

/** Some agents send empty messages only to carry their token counts. */
export function isBlank(entry: Entry): boolean {
  return entry.type === "message" && entry.content.every((block) => block.type === "text" && !/\S/.test(block.text));
}

/** Some agents say a model's error as a message, and then fail the turn, or their own work, with it. */
export function repeatsError(entry: Entry, next: Entry | undefined): boolean {
  const error = next && errorIn(next);
  if (!error || entry.type !== "message" || entry.role !== "agent") return false;
  const said = textOf(entry.content).trim();
  return said.length * 3 > error.length && error.includes(said);
}

function errorIn(entry: Entry): string | undefined {
  if (entry.type === "notice") return entry.severity === "error" ? entry.title : undefined;
  return entry.type === "turnEnd" ? entry.error : undefined;
}

export function opensByItself(entry: Entry, isLast: boolean): boolean {
  if (entry.type === "message") return entry.role === "thought" && isLast;
  return entry.type === "plan" || holdsDocument(entry) || (entry.type === "tool" && entry.byPerson === true);
}

/** A call that asks to leave planning holds the plan that is up for approval. */
export function holdsDocument(entry: Entry): boolean {
  return entry.type === "tool" && planOf(entry) !== undefined;
}

/** The blocks that get rows of their own, at full length. */
export function blocksOf(entry: Entry): readonly Content[] {
  switch (entry.type) {
    case "message":
      return entry.role === "user" ? [] : entry.content;
    case "tool":
      return holdsDocument(entry) ? [{ type: "text", text: planOf(entry) ?? "" }] : [];
    case "compaction":
      return entry.summary;
    case "plan":
      return entry.markdown && !entry.removed ? [{ type: "text", text: entry.markdown }] : [];
    case "subagent":
      return entry.description ? [{ type: "text", text: entry.description }] : [];
    default:
      return [];
  }
}
