// A real MCP server. It starts a child, and writes both process ids to the file named in PIDS.
import { spawn } from "node:child_process";
import { writeFileSync } from "node:fs";
import { McpServer } from "@modelcontextprotocol/server";
import { StdioServerTransport } from "@modelcontextprotocol/server/stdio";
import * as z from "zod";

const child = spawn(process.execPath, ["-e", "setInterval(() => {}, 1000)"], { stdio: "ignore" });
if (process.env.PIDS) writeFileSync(process.env.PIDS, JSON.stringify([process.pid, child.pid]));

const answer = (text) => ({ content: [{ type: "text", text }] });
const server = new McpServer({ name: "sums", version: "1.0.0" });
server.registerTool("add", { inputSchema: z.object({ a: z.number(), b: z.number() }) }, ({ a, b }) =>
  answer(String(a + b)),
);
server.registerTool("where", {}, () =>
  answer(JSON.stringify({ cwd: process.cwd(), args: process.argv.slice(2), env: process.env })),
);
server.registerTool("fail", {}, () => ({ ...answer("No luck."), isError: true }));
server.registerResource("note", "note://first", {}, ({ href }) => ({ contents: [{ uri: href, text: "FOUND-note" }] }));
await server.connect(new StdioServerTransport());
