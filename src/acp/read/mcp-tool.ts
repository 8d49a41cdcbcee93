import type { PermissionRequest } from "../../core/agent.ts";
import { type Fields, fields, text } from "../json.ts";

/**
 * The MCP tool that a permission request is about. The protocol has no field for it. A title can be the model's own
 * words, so it counts only where the agent names no tool, and says that the call is of no known kind.
 */
export function readMcpTool(request: Fields): PermissionRequest["mcpTool"] {
  // Codex names it only in the input of the call.
  if (fields(request._meta).is_mcp_tool_approval === true) return "inInput";
  const call = fields(request.toolCall ?? fields(request.subject).toolCall);
  const meta = fields(call._meta);
  const ofGemini = fields(fields(meta["gemini-cli"]).mcp);
  const name = text(call.name) ?? text(meta.toolName) ?? text(fields(meta.claudeCode).toolName);
  const written = name ?? (call.kind === "other" && call._meta === undefined ? text(call.title) : undefined);
  const [, server = text(ofGemini.server_name), tool = text(ofGemini.tool_name)] =
    /^(?:mcp__)?([a-z\d-]+)(?:__?|: )(\w+)$/i.exec(written ?? "") ?? [];
  return server && tool ? { server, tool } : undefined;
}
