import type { SessionUpdate, ToolCall, ToolCallContent } from "@agentclientprotocol/sdk/unstable";
import type { Diff, HistoryEvent, Part } from "./agent.ts";
import { toBlock } from "./content.ts";

export type ToolCallEvent = Extract<HistoryEvent, { type: "tool_call" }>;

export const toolContent = (parts: readonly Part[], diffs: readonly Diff[] = []): ToolCallContent[] => [
  ...diffs.map((diff) => ({ type: "diff" as const, ...diff })),
  ...parts.map((part) => ({ type: "content" as const, content: toBlock(part) })),
];

export function toToolCall({ id, name, title, kind, input, diffs, locations = [] }: ToolCallEvent): ToolCall {
  const content = toolContent([], diffs);
  return { toolCallId: id, name, title, kind, status: "pending", rawInput: input, content, locations };
}

/** A live turn and a replay both go through here, so they cannot differ. */
export function toUpdates(event: HistoryEvent): SessionUpdate[] {
  switch (event.type) {
    case "user":
      return event.parts.map((part) => ({ sessionUpdate: "user_message_chunk", content: toBlock(part) }));
    case "agent":
      return event.parts.map((part) => ({ sessionUpdate: "agent_message_chunk", content: toBlock(part) }));
    case "thought":
      return [{ sessionUpdate: "agent_thought_chunk", content: { type: "text", text: event.text } }];
    case "plan":
      return [{ sessionUpdate: "plan", entries: event.entries.map((entry) => ({ priority: "medium", ...entry })) }];
    case "refusal":
      return [];
    case "tool_call":
      return [{ sessionUpdate: "tool_call", ...toToolCall(event) }];
    case "tool_result":
      return [
        {
          sessionUpdate: "tool_call_update",
          toolCallId: event.id,
          status: event.failed ? "failed" : "completed",
          content: toolContent(event.parts, event.diffs),
          ...(event.locations && { locations: event.locations }),
        },
      ];
  }
}
