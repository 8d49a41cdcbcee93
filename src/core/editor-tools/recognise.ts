import type { PermissionRequest } from "../agent.ts";
import { isObject } from "../json.ts";
import type { ToolEntry } from "../thread/entries.ts";
import { diffsOf } from "../thread/tools.ts";
import { SERVER_NAME, TOOL_NAMES, type ToolName } from "./names.ts";

/** Which of the editor's tools a request is about. A call that also has a command or a diff is something else. */
export function editorToolOf({ mcpTool }: PermissionRequest, call: ToolEntry): ToolName | undefined {
  if (call.command !== undefined || diffsOf(call.content).length > 0) return undefined;
  const named: unknown = mcpTool === "inInput" ? call.input : mcpTool;
  return isObject(named) && named.server === SERVER_NAME ? TOOL_NAMES.find((name) => name === named.tool) : undefined;
}
