// How long the reference server takes to answer `initialize`, against a bundled script that only loads the SDK.
// Run `npm run build` first.
import { spawn } from "node:child_process";
import { once } from "node:events";
import { mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { build } from "esbuild";

const ROUNDS = 21;
const TARGET = 1.5;
const root = join(import.meta.dirname, "..");
const scratch = await mkdtemp(join(tmpdir(), "acp-host-bench-"));
const baseline = join(scratch, "sdk-only.mjs");

await build({
  stdin: { contents: 'import { agent } from "@agentclientprotocol/sdk/unstable"; agent();', resolveDir: root },
  outfile: baseline,
  bundle: true,
  minify: true,
  format: "esm",
  platform: "node",
});

async function timeBaseline() {
  const start = performance.now();
  const [code] = await once(spawn(process.execPath, [baseline], { stdio: "inherit" }), "exit");
  if (code !== 0) throw new Error("The baseline failed.");
  return performance.now() - start;
}

async function timeServer(...flags) {
  const start = performance.now();
  const server = spawn(process.execPath, [join(root, "dist/acp-server.js"), "--store", scratch, ...flags], {
    stdio: ["pipe", "pipe", "inherit"],
  });
  const exited = once(server, "exit");
  const request = { jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: 1 } };
  server.stdin.write(`${JSON.stringify(request)}\n`);
  const [answer] = await Promise.race([once(server.stdout, "data"), exited]);
  const time = performance.now() - start;
  if (!String(answer).includes("agentCapabilities")) throw new Error("The server did not answer initialize.");
  server.stdin.end();
  await exited;
  return time;
}

const cases = [
  { name: "A script that only loads the SDK", run: timeBaseline, times: [] },
  { name: "Server, offline, to `initialize`", run: () => timeServer(), times: [] },
  { name: "Server, with `--model`, to `initialize`", run: () => timeServer("--model", "anthropic/any"), times: [] },
];
try {
  for (let round = 0; round < ROUNDS; round++) {
    for (const { run, times } of cases) times.push(await run());
  }
} finally {
  await rm(scratch, { recursive: true, force: true });
}

const median = ({ times }) => times.sort((a, b) => a - b)[Math.floor(times.length / 2)];
console.log(`| Server start (median of ${ROUNDS}) | Time | Ratio (at most ${TARGET}) |\n| --- | --- | --- |`);
for (const each of cases) {
  const ratio = median(each) / median(cases[0]);
  console.log(
    `| ${each.name} | ${median(each).toFixed(0)} ms | ${ratio.toFixed(2)}${ratio > TARGET ? ", missed" : ""} |`,
  );
}
