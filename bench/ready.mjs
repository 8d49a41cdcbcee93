// What the MCP server `editor` and the relay each add to the time from an agent's start until its session is ready, and
// the relay's memory on Linux. Run `npm run build` first. `npm run bench -- ready claude` measures one agent.
import { mkdir, mkdtemp, readFile, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { root } from "../scripts/paths.mjs";
import { loadModules } from "./support/test-modules.mjs";
import { timeUntilReady } from "./support/time-until-ready.mjs";

const ROUNDS = 9;
const TARGET = 1.1;
const scratch = await mkdtemp(join(tmpdir(), "acp-host-bench-"));
const cwd = join(scratch, "project");
await mkdir(cwd);
const modules = ["test/support/window.ts", "test/agents/support/real-agent.ts", "test/agents/support/recipes.ts"];
const { openWindow, realAgent, recipes } = await loadModules("ready", modules);

const CASES = {
  neither: {},
  tools: { hasTools: true },
  // Only a window's first agent can find none waiting. `chat ready` times that with its page, and this without one.
  waiting: { hasTools: true, hasRelay: true, idleMs: 200 },
  first: { hasTools: true, hasRelay: true },
};
const relayMemory = [];

/** In MB: all that is resident, and the part of it that is not shared with the editor's other Node processes. */
async function memoryOfParent(pid) {
  const field = async (file, name) =>
    Number(new RegExp(`^${name}:\\s+(\\d+)`, "m").exec(await readFile(file, "utf8"))[1]);
  const status = `/proc/${await field(`/proc/${pid}/status`, "PPid")}/status`;
  return { resident: (await field(status, "VmRSS")) / 1024, own: (await field(status, "RssAnon")) / 1024 };
}

async function inspectRelay(session) {
  if (!session.relay) throw new Error("The relay did not start.");
  if (process.platform === "linux") relayMemory.push(await memoryOfParent(session.tree.roots[0].pid));
}

function timeWith(entry, { hasTools = false, hasRelay = false, idleMs }) {
  const workbench = { offersTools: () => hasTools, onDidChangeProblems: () => ({ dispose() {} }) };
  const relay = { relay: { script: join(root, "dist/relay.cjs"), outliveMs: () => 60_000 }, inspect: inspectRelay };
  return timeUntilReady(openWindow, { scratch, entry, cwd, workbench, idleMs, ...(hasRelay && relay) });
}

const reference = {
  name: "Reference Agent",
  command: process.execPath,
  args: [join(root, "dist/acp-server.js"), "--store", join(scratch, "store")],
};
const median = (times) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];
const chosen = process.argv.slice(2);
const ratio = (value, base) => `${(value / base).toFixed(2)}${value / base > TARGET ? ", missed" : ""}`;
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
const limit = `Ratio (at most ${TARGET})`;
row(
  `Until ready (median of ${ROUNDS})`,
  "Bare",
  "With the editor's tools",
  limit,
  "And a waiting relay",
  limit,
  "Or a new one",
  limit,
);
row(...Array(8).fill("---"));
try {
  for (const id of chosen.length > 0 ? chosen : ["reference", ...Object.keys(recipes)]) {
    const agent = id === "reference" ? { entry: reference } : await realAgent(id);
    const names = Object.keys(CASES);
    const times = Object.fromEntries(names.map((name) => [name, []]));
    try {
      // The first start fills the agent's home folder.
      await timeWith(agent.entry, CASES.first);
      for (let round = 0; round < ROUNDS; round++)
        for (const name of round % 2 ? names.toReversed() : names)
          times[name].push(await timeWith(agent.entry, CASES[name]));
    } finally {
      await agent.dispose?.();
    }
    const [neither, tools, ...relayed] = names.map((name) => median(times[name]));
    const ms = (time) => `${time.toFixed(0)} ms`;
    row(
      agent.entry.name,
      ms(neither),
      ms(tools),
      ratio(tools, neither),
      ...relayed.flatMap((time) => [ms(time), ratio(time, tools)]),
    );
  }
  const mb = (key) => median(relayMemory.map((each) => each[key])).toFixed(0);
  if (relayMemory.length > 0)
    console.log(`\nA relay has ${mb("resident")} MB resident, of which ${mb("own")} MB are its own.`);
} finally {
  await rm(scratch, { recursive: true, force: true });
}
