import { textOf } from "../../core/content.ts";
import type { Thread } from "../../core/thread/thread.ts";

/** All that the agent itself said in the latest turn. */
export function answerOf({ entries, turnStart }: Thread): string {
  return entries
    .slice(turnStart)
    .flatMap((entry) =>
      entry.type === "message" && entry.role === "agent" && !entry.parentId ? textOf(entry.content) : [],
    )
    .join("\n\n");
}
