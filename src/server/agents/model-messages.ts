import type { FilePart, ModelMessage, TextPart, ToolResultPart } from "ai";
import type { HistoryEvent, Part, ToolResult } from "../agent.ts";

/** Every part has a form in text, for where a model takes nothing else. */
function asText(part: Part): string {
  switch (part.type) {
    case "text":
      return part.text;
    case "link":
      return `[${part.name}](${part.uri})`;
    case "document":
      return `<resource uri=${JSON.stringify(part.uri)}>\n${part.text}\n</resource>`;
    default:
      return `[${"uri" in part ? part.uri : part.type}: ${part.bytes.length} bytes of ${part.mimeType ?? "data"}, not shown]`;
  }
}

const asTextPart = (part: Part): TextPart => ({ type: "text", text: asText(part) });

function asUserContent(part: Part): TextPart | FilePart {
  const mediaType = "bytes" in part ? part.mimeType : undefined;
  const readable = part.type !== "blob" || /^image\/|^application\/pdf$/.test(mediaType ?? "");
  if ("bytes" in part && mediaType && readable) return { type: "file", data: part.bytes, mediaType };
  return asTextPart(part);
}

export function toolMessage(toolCallId: string, toolName: string, result: ToolResult): ModelMessage {
  const value = result.parts.map(asText).join("\n") || "(no output)";
  const output: ToolResultPart["output"] = { type: result.failed ? "error-text" : "text", value };
  return { role: "tool", content: [{ type: "tool-result", toolCallId, toolName, output }] };
}

/** Thoughts are left out: providers take back only those that they signed, and need none from earlier turns. */
export function toMessages(history: readonly HistoryEvent[]): ModelMessage[] {
  const results = new Map(history.flatMap((event) => (event.type === "tool_result" ? [[event.id, event]] : [])));
  return history.flatMap((event, index): ModelMessage[] => {
    if (event.type === "user") {
      // A prompt that got no answer may hold a file that the model refuses, and would then fail every later turn.
      const unanswered = history[index + 1]?.type === "user";
      return [{ role: "user", content: event.parts.map(unanswered ? asTextPart : asUserContent) }];
    }
    if (event.type === "agent") {
      const text = event.parts.map(asText).join("");
      return text.trim() ? [{ role: "assistant", content: text }] : [];
    }
    const result = event.type === "tool_call" && results.get(event.id);
    if (!result) return [];
    const input = typeof event.input === "object" ? event.input : {};
    return [
      { role: "assistant", content: [{ type: "tool-call", toolCallId: event.id, toolName: event.name, input }] },
      toolMessage(event.id, event.name, result),
    ];
  });
}
