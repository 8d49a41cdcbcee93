import { once } from "node:events";
import { createServer } from "node:http";
import { Readable } from "node:stream";
import { json } from "node:stream/consumers";
import { McpServer, WebStandardStreamableHTTPServerTransport } from "@modelcontextprotocol/server";
import * as z from "zod";

const AUTHORIZATION = "Bearer for-the-remote-server";

function multiplier() {
  const server = new McpServer({ name: "remote", version: "1.0.0" });
  const inputSchema = z.object({ a: z.number(), b: z.number() });
  server.registerTool("times", { description: "Multiplies", inputSchema }, ({ a, b }) => ({
    content: [{ type: "text", text: `It is ${a * b}.` }],
  }));
  return server;
}

async function serveHttp(request, response) {
  if (request.method !== "POST") return response.writeHead(405).end();
  const transport = new WebStandardStreamableHTTPServerTransport({ enableJsonResponse: true });
  await multiplier().connect(transport);
  const { method, headers } = request;
  const body = Readable.toWeb(request);
  const answer = await transport.handleRequest(
    new Request("http://127.0.0.1/mcp", { method, headers, body, duplex: "half" }),
  );
  response.writeHead(answer.status, Object.fromEntries(answer.headers)).end(await answer.text());
}

/** A real MCP server on loopback, with the tool `times`, over HTTP and over the older SSE. It wants its header. */
export async function remoteServer() {
  const streams = [];
  const server = createServer(async (request, response) => {
    if (request.headers.authorization !== AUTHORIZATION) return response.writeHead(403).end();
    if (request.url === "/mcp") return serveHttp(request, response);
    const stream = streams[/^\/messages\/(\d+)$/.exec(request.url)?.[1]];
    if (stream) {
      stream.onmessage(await json(request));
      return response.writeHead(202).end();
    }
    if (request.url !== "/sse" || request.method !== "GET") return response.writeHead(405).end();
    // The library no longer has this transport.
    const event = (name, data) => void response.write(`event: ${name}\ndata: ${data}\n\n`);
    const transport = {
      async start() {},
      async close() {},
      send: async (message) => event("message", JSON.stringify(message)),
    };
    await multiplier().connect(transport);
    response.writeHead(200, { "content-type": "text/event-stream" });
    event("endpoint", `/messages/${streams.push(transport) - 1}`);
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const entry = (type, path) => ({
    type,
    url: `http://127.0.0.1:${server.address().port}${path}`,
    headers: { Authorization: AUTHORIZATION },
  });
  return {
    entries: { web: entry("http", "/mcp"), old: entry("sse", "/sse") },
    close() {
      server.closeAllConnections();
      server.close();
    },
  };
}
