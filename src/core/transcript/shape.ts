import type { Content } from "../content.ts";
import type { Entry } from "../thread/entries.ts";

/** Reads and searches that went well say little. One that changed a file, or needed permission, stays in sight. */
export function foldsIntoRun(entry: Entry): boolean {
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

export function opensByItself(entry: Entry, isLast: boolean): boolean {
  if (entry.type === "message") return entry.role === "thought" && isLast;
  return entry.type === "plan" || holdsDocument(entry);
}

/** A call that asks to leave planning holds the plan that is up for approval. */
export function holdsDocument(entry: Entry): boolean {
  return (
    entry.type === "tool" &&
    entry.kind === "switch_mode" &&
    entry.content.length > 0 &&
    entry.content.every(({ type }) => type === "text")
  );
}

/** The blocks that get rows of their own, at full length. */
export function blocksOf(entry: Entry): readonly Content[] {
  switch (entry.type) {
    case "message":
      return entry.role === "user" ? [] : entry.content;
    case "tool":
      return holdsDocument(entry) ? (entry.content as Content[]) : [];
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
