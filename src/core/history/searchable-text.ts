import { textOf } from "../content.ts";
import type { ToolContent } from "../thread/entries.ts";
import type { ThreadEvent } from "../thread/events.ts";

/** The words of the conversation in an event, without those of the format. */
export function searchableText(event: ThreadEvent): string {
  switch (event.type) {
    case "prompt":
    case "message":
      return event.content.map(blockText).join("\n");
    case "chunk":
    case "toolContent":
      return blockText(event.content);
    case "tool":
      return [
        event.title,
        event.command,
        ...(event.locations ?? []).map(({ path }) => path),
        ...(event.content ?? []).map(blockText),
        typeof event.output === "string" ? event.output : "",
      ].join("\n");
    case "terminal":
      return (event.output ?? "") + (event.append ?? "");
    case "plan":
      return [event.markdown, ...(event.items ?? []).map(({ text }) => text)].join("\n");
    case "notice":
      return [event.title, event.detail].join("\n");
    case "compaction":
      return textOf(event.summary ?? []);
    case "subagent":
      return [event.title, event.description].join("\n");
    case "turnEnd":
      return event.error ?? "";
    default:
      return "";
  }
}

function blockText(block: ToolContent): string {
  switch (block.type) {
    case "text":
      return block.text;
    case "diff":
      return [block.path, block.oldText, block.newText].join("\n");
    case "link":
      return block.name;
    case "resource":
      return [block.uri, block.text].join("\n");
    default:
      return "";
  }
}
