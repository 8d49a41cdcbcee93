import { isObject } from "../json.ts";
import type { ToolContent, ToolEntry } from "../thread/entries.ts";

export function wordsOf(content: readonly ToolContent[]): string {
  return content.flatMap((block) => (block.type === "text" ? [block.text] : [])).join("\n\n");
}

/** The Markdown of the plan that a call puts up for approval, if it is such a call and does nothing else. */
export function planOf({ kind, command, content, input }: ToolEntry): string | undefined {
  if (kind !== "switch_mode" || command !== undefined || content.some(({ type }) => type !== "text")) return undefined;
  return wordsOf(content) || (isObject(input) && typeof input.plan === "string" && input.plan) || undefined;
}
