import { once } from "node:events";
import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { realAgent } from "./real-agent.ts";

const PREFIXES = { gemini: "mcp_editor_", opencode: "editor_" };

/** A real agent, and `editorTool`: the call by which its model uses a tool of the MCP server `editor`. */
export async function agentWithEditorTools(id) {
  const proxy = createServer();
  const address = id === "codex" ? (url) => withNamespaces(proxy, url) : undefined;
  const agent = await realAgent(id, { address });
  return {
    ...agent,
    editorTool: (name, input = {}) => ({ name: (PREFIXES[id] ?? "mcp__editor__") + name, input }),
    async dispose() {
      proxy.closeAllConnections();
      proxy.close();
      await agent.dispose();
    },
  };
}

/** Codex takes an MCP call only with the server in a field of its own, which the mock model cannot write. */
async function withNamespaces(proxy, url) {
  proxy.on("request", async (request, response) => {
    const { method } = request;
    const body = method === "POST" ? await buffer(request) : undefined;
    try {
      const answer = await fetch(url + request.url, { method, body, headers: { "content-type": "application/json" } });
      const text = (await answer.text()).replaceAll('"name":"mcp__editor__', '"namespace":"mcp__editor","name":"');
      response.writeHead(answer.status, { "content-type": answer.headers.get("content-type") }).end(text);
    } catch {
      // The model has stopped.
      response.destroy();
    }
  });
  await once(proxy.listen(0, "127.0.0.1"), "listening");
  return `http://127.0.0.1:${proxy.address().port}`;
}
