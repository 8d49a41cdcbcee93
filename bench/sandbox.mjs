// What the sandbox, with its probe, adds to the time from an agent's start until its session in a worktree is ready.
// Run `npm run build` first. `npm run bench -- sandbox claude` measures one agent.
import { execFileSync } from "node:child_process";
import { mkdtemp, realpath, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { delimiter, dirname, join } from "node:path";
import { agentNode, installPackage, sandboxPackage } from "../scripts/agents.mjs";
import { root } from "../scripts/paths.mjs";
import { loadModules } from "./support/test-modules.mjs";
import { timeUntilReady } from "./support/time-until-ready.mjs";

const ROUNDS = 5;
const TARGET = 1.5;
const { openWindow, realAgent, entryForSandbox, recipes, createWorktree } = await loadModules("sandbox", [
  "test/support/window.ts",
  "test/agents/support/real-agent.ts",
  "test/agents/support/recipes.ts",
  "src/host/worktrees/create.ts",
]);
const scratch = await realpath(await mkdtemp(join(tmpdir(), "acp-host-bench-")));
const project = join(scratch, "project");
execFileSync("git", ["init", "--quiet", project]);
process.env.PATH = [dirname(await agentNode()), process.env.PATH].join(delimiter);
const installed = join(await installPackage(sandboxPackage), "@anthropic-ai", "sandbox-runtime");
const sandbox = {
  runner: join(root, "dist", "sandbox.js"),
  runtime: async () => installed,
  storage: { hidden: [], visible: [] },
  allowedHosts: () => [],
  proxy: () => ({}),
};

// A relay, and the sandbox's runner in it, start while the person chooses an agent. Without a relay, nothing starts ahead.
const WAYS = [{ relay: { script: join(root, "dist/relay.cjs"), outliveMs: () => 60_000 }, idleMs: 500 }, {}];
const timeIn = (entry, cwd, way) => timeUntilReady(openWindow, { scratch, entry, cwd, sandbox, ...way });
const median = (times) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];
const chosen = process.argv.slice(2);
const row = (...cells) => console.log(`| ${cells.join(" | ")} |`);
row(`Until ready (median of ${ROUNDS})`, "In a worktree", `A new task (at most ${TARGET} times)`, "Both with no relay");
row(...Array(4).fill("---"));
try {
  for (const id of chosen.length > 0 ? chosen : Object.keys(recipes)) {
    const agent = await realAgent(id);
    const times = WAYS.map(() => ({ off: [], on: [] }));
    try {
      // The first round fills the agent's usual folders, and does not count. A new task's own are always empty.
      for (let round = 0; round <= ROUNDS; round++)
        for (const [at, way] of WAYS.entries())
          for (const confined of round % 2 ? [false, true] : [true, false]) {
            const { cwd } = await createWorktree(join(scratch, "worktrees"), project, { confined });
            times[at][confined ? "on" : "off"].push(
              await timeIn(confined ? entryForSandbox(agent) : agent.entry, cwd, way),
            );
          }
    } finally {
      await agent.dispose();
    }
    const [usual, bare] = times.map(({ off, on }) => ({ off: median(off.slice(1)), on: median(on.slice(1)) }));
    const ratio = ({ off, on }) =>
      `${on.toFixed(0)} ms, ${(on / off).toFixed(2)}${on / off > TARGET ? ", missed" : ""}`;
    row(agent.entry.name, `${usual.off.toFixed(0)} ms`, ratio(usual), ratio(bare));
  }
} finally {
  await rm(scratch, { recursive: true, force: true });
}
