// Breaks the protocol in several ways, and logs its process id, its session's folder and each method that it gets.
import { appendFileSync } from "node:fs";
import { createInterface } from "node:readline";

const [log, behaviour] = process.argv.slice(2);
const send = (message) => console.log(JSON.stringify({ jsonrpc: "2.0", ...message }));
const update = (update) => send({ method: "session/update", params: { sessionId: "s", update } });
const say = (text) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
let held;

console.log("Starting up");
for await (const line of createInterface({ input: process.stdin })) {
  const { id, method, params } = JSON.parse(line);
  appendFileSync(log, `${JSON.stringify({ pid: process.pid, method, cwd: params?.cwd })}\n`);
  if (method === "initialize") {
    send({ id, result: { protocolVersion: 1, agentCapabilities: { loadSession: true } } });
    send({ method: "_private/fine", params: {} });
  } else if (method === "session/new") {
    if (behaviour === "signed-out") send({ id, error: { code: -32000, message: "No account" } });
    else if (behaviour !== "silent") send({ id, result: { sessionId: "s" } });
  } else if (method === "session/load") {
    send({ id, result: {} });
    say("Late");
  } else if (method === "session/prompt") {
    say("ready");
    update({ sessionUpdate: "tool_call", toolCallId: "t", title: "T", status: "done" });
    if (params.prompt[0].text.startsWith("Count")) held = id;
    else send({ id, result: { stopReason: "end_turn" } });
  } else if (method === "session/cancel") {
    send({ id: held, result: { stopReason: "end_turn" } });
  }
}
