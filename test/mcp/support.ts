import { fileURLToPath } from "node:url";
import { Masker } from "../../src/core/masker.ts";
import { McpServers } from "../../src/host/mcp/mcp-servers.ts";

/** A real MCP server with the tool `add`. */
export const calculator = {
  command: "node",
  args: [fileURLToPath(new URL("../server/mcp-server.mjs", import.meta.url))],
};

/** Session services that give agents these servers from the user's settings, and allow each request once. */
export function withServers(user) {
  const masker = new Masker();
  const servers = new McpServers({ settings: () => ({ user, readFiles: false }), masker });
  return {
    masker,
    mcpServers: (session, accepts) => servers.forSession(session, accepts),
    requestPermission: async (_session, { options }) => options.find(({ kind }) => kind === "allow_once").id,
  };
}
