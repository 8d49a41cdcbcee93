import type { ThreadEvent } from "../thread/events.ts";

/** Names the text that an event adds to or replaces: a message, a call's content, a terminal or a summary. */
export function streamOf(event: ThreadEvent): string | undefined {
  switch (event.type) {
    case "chunk":
    case "message":
      return event.id === undefined ? lastMessageUnder(event.parentId) : `${event.role} ${event.id}`;
    case "tool":
      return event.content && `tool ${event.id}`;
    case "toolContent":
      return `tool ${event.id}`;
    case "terminal":
      return `terminal ${event.id}`;
    case "compaction":
      return event.summary && `compaction ${event.id}`;
    case "compactionChunk":
      return `compaction ${event.id}`;
    default:
      return undefined;
  }
}

/** The stream of a message with no id, which ends when the next entry under the same parent begins. */
export function lastMessageUnder(parentId: string | undefined): string {
  return `last ${parentId ?? ""}`;
}

/** A call that names a terminal can take its id over from an earlier call. */
export function terminalsNamedBy(event: ThreadEvent): string[] {
  const blocks = event.type === "tool" ? (event.content ?? []) : event.type === "toolContent" ? [event.content] : [];
  return blocks.flatMap((block) => (block.type === "terminal" ? [`terminal ${block.id}`] : []));
}

/** The text that an event adds to its stream, if that is what it does. */
export function appendedText(event: ThreadEvent): string | undefined {
  switch (event.type) {
    case "chunk":
    case "toolContent":
    case "compactionChunk":
      return event.content.type === "text" ? event.content.text : undefined;
    case "terminal":
      return event.output === undefined ? event.append : undefined;
    default:
      return undefined;
  }
}

/** A copy of an event that appends text, with other text. */
export function withAppendedText(event: ThreadEvent, text: string): ThreadEvent {
  if (event.type === "terminal") return { ...event, append: text };
  return { ...event, content: { type: "text", text } } as ThreadEvent;
}
