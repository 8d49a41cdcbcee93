// An agent that plays the workload named in a prompt or in a session's id, such as "burst 500" or "history-200".
// It shares no code with either client. It starts once the file `go` is in the folder given as its argument, and ends
// with DONE<ms>X, the time of its first byte.
import { once } from "node:events";
import { appendFileSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { setTimeout as sleep } from "node:timers/promises";
import { say, workloads } from "./workloads.mjs";

const signals = process.argv[2];

const write = (message) => process.stdout.write(`${JSON.stringify({ jsonrpc: "2.0", ...message })}\n`);

async function play(sessionId, request) {
  const [name, ...numbers] = request.split(/[ -]/);
  const send = (update) => write({ method: "session/update", params: { sessionId, update } });
  appendFileSync(join(signals, "waiting"), ".");
  while (!existsSync(join(signals, "go"))) await sleep(20);
  const start = Date.now();
  for (const step of workloads[name](...numbers.map(Number))) {
    if (typeof step === "number") {
      if (step > Date.now()) await sleep(step - Date.now());
    } else if (!send(step)) await once(process.stdout, "drain");
  }
  send(say(`\n\nDONE${start}X`));
}

const methods = {
  initialize: () => ({
    protocolVersion: 1,
    agentCapabilities: { loadSession: true, sessionCapabilities: { list: {} } },
  }),
  "session/new": () => {
    writeFileSync(join(signals, "opened"), `${Date.now()}`);
    return { sessionId: `new-${process.pid}` };
  },
  "session/list": () => {
    const sessionId = readFileSync(join(signals, "listed"), "utf8");
    return { sessions: [{ sessionId, title: sessionId, cwd: process.cwd() }] };
  },
  "session/load": ({ sessionId }) => play(sessionId, sessionId).then(() => ({})),
  "session/prompt": ({ sessionId, prompt }) =>
    play(sessionId, prompt.findLast((block) => block.text).text).then(() => ({ stopReason: "end_turn" })),
};

createInterface({ input: process.stdin })
  .on("line", async (line) => {
    const { id, method, params } = JSON.parse(line);
    if (id === undefined) return;
    if (methods[method]) write({ id, result: await methods[method](params) });
    else write({ id, error: { code: -32601, message: "Method not found" } });
  })
  .on("close", () => process.exit());
