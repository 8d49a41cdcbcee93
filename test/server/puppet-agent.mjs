// An agent on the built library that takes the steps listed, as JSON, in each prompt.
import { appendFileSync } from "node:fs";
import { fileStore, memoryStore, serve } from "../../dist/server.js";

const { store, accepts, stuckStore, ...options } = JSON.parse(process.argv[2]);
const say = (value) => ({ type: "text", text: JSON.stringify(value) });
const tool = (name, kind, more) => ({ name, kind, description: name, inputSchema: { type: "object" }, ...more });

const tools = [
  tool("echo", "fetch", { run: (result) => result }),
  tool("throw", "read", { run: () => Promise.reject(new Error("The tool broke.")) }),
  tool("touch", "edit", {
    needsApproval: true,
    run({ path }) {
      appendFileSync(path, "x");
      return { parts: [] };
    },
  }),
];

async function* run(turn) {
  const [first] = turn.prompt;
  for (const step of first.text?.startsWith("[") ? JSON.parse(first.text) : []) {
    if (step.type) yield step;
    if (step.call) yield say(await turn.callTool(step.call, step.input));
    if (step.together) await Promise.all(step.together.map(({ call, input }) => turn.callTool(call, input)));
    if (step.tell) yield say(turn[step.tell]);
    if (step.bytes) yield say(turn.prompt.flatMap((part) => (part.bytes ? [[...part.bytes]] : [])));
    if (step.hang) await new Promise(() => {});
    while (step.flood) yield { type: "text", text: "." };
    if (step.throw) throw new Error(step.throw);
    if (step.log) {
      console.log(step.log);
      process.stdout.write(`raw ${step.log}`);
    }
    if (step.titleLater) {
      turn.signal.onabort = () => setTimeout(() => server.setTitle(turn.session.id, step.titleLater), 20);
    }
    if (step.shutdown) void server.shutdown(step.shutdown).then((inTime) => console.error(`in time: ${inTime}`));
  }
}

const stuck = { beginTurn: async () => ({ append: async () => {}, end: () => new Promise(() => {}) }) };
const server = serve({
  name: "puppet",
  description: "A puppet",
  agent: { accepts, tools, run },
  store: { ...(store ? fileStore(store) : memoryStore()), ...(stuckStore && stuck) },
  // A call's input says what the hook makes of it.
  async beforeToolCall({ input }) {
    if (input?.hookThrows) throw new Error(input.hookThrows);
    return input?.verdict;
  },
  ...options,
});
await server.closed;
console.error("closed");
