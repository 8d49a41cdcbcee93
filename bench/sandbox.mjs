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

const timeIn = (entry, cwd) => timeUntilReady(openWindow, { scratch, entry, cwd, sandbox });
const median = (times) => times.toSorted((a, b) => a - b)[Math.floor(times.length / 2)];
const chosen = process.argv.slice(2);
console.log(
  `| Until ready (median of ${ROUNDS}) | In a worktree | A new task (at most ${TARGET} times) | Its restart |`,
);
console.log("| --- | --- | --- | --- |");
try {
  for (const id of chosen.length > 0 ? chosen : Object.keys(recipes)) {
    const agent = await realAgent(id);
    const times = [[], [], []];
    const [ordinary, begun, restarted] = times;
    try {
      // The first round fills the agent's usual folders, and does not count. A new task's own are always empty.
      for (let round = 0; round <= ROUNDS; round++)
        for (const confined of round % 2 ? [false, true] : [true, false]) {
          const { cwd } = await createWorktree(join(scratch, "worktrees"), project, { confined });
          for (const each of confined ? [begun, restarted] : [ordinary])
            each.push(await timeIn(confined ? entryForSandbox(agent) : agent.entry, cwd));
        }
    } finally {
      await agent.dispose();
    }
    const [off, ...on] = times.map((each) => median(each.slice(1)));
    const cells = on.map((ms) => `${ms.toFixed(0)} ms, ${(ms / off).toFixed(2)}${ms / off > TARGET ? ", missed" : ""}`);
    console.log(`| ${agent.entry.name} | ${off.toFixed(0)} ms | ${cells.join(" | ")} |`);
  }
} finally {
  await rm(scratch, { recursive: true, force: true });
}
