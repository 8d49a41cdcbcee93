import assert from "node:assert/strict";
import { once } from "node:events";
import { existsSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { test } from "node:test";
import { ownNode, startProcess } from "../../src/platform/process.ts";
import { send } from "../../src/platform/process-tree.ts";
import { recordsIn, storageIn } from "../relay/support.ts";
import { openWindow } from "../support/window.ts";
import { folder, project, until } from "./support.ts";

/** It asks, runs a command through the client, and ends its turn once that has ended. */
const AGENT = `import { run } from ${JSON.stringify(`file:///${project}/test/support/fake-agent-runtime.mjs`)};
await run((agent) => agent.onPrompt(async () => {
  agent.say("Before " + process.pid + ". ");
  const args = ["-e", "setInterval(() => fs.existsSync('go') && process.exit(3), 50)"];
  const { terminalId } = await agent.request("terminal/create", { command: process.execPath, args });
  agent.fs.writeFileSync("started", "");
  const { exitCode } = await agent.request("terminal/wait_for_exit", { terminalId });
  agent.say("After " + exitCode + ".");
}), {}, "log");`;

test("a turn and its command outlive a window that is killed, and end when no window comes in time", async () => {
  const [root, cwd, secrets] = [folder(), folder({ "agent.mjs": AGENT }), folder()];
  const script = join(project, "dist", "relay.cjs");
  const agents = { agent: { command: process.execPath, args: [join(cwd, "agent.mjs")] } };
  const given = { root, checkpoints: folder(), agents };
  const args = [
    join(import.meta.dirname, "killed-window.mjs"),
    JSON.stringify({ ...given, id: "a", cwd, secrets, script, isFirst: true }),
  ];
  const first = await startProcess({ ...ownNode, args });
  first.stderr.pipe(process.stderr);
  await once(first.stdout, "data");
  await until(() => existsSync(join(cwd, "started")));
  process.kill(first.pid);
  await first.exited;

  const window = openWindow({ ...given, secretStorage: storageIn(secrets), relay: { script, outliveMs: () => 200 } });
  const session = await window.history.restore("a");
  writeFileSync(join(cwd, "go"), "");
  await until(() => !session.turn);
  const said = session.thread.entries.filter(({ role }) => role === "agent").map(({ content }) => content[0].text);
  const [, agentPid] = /^Before (\d+)\. After 3\.$/.exec(said.join("")) ?? assert.fail(said.join("|"));

  for (const name of ["go", "started"]) rmSync(join(cwd, name));
  void session.prompt([{ type: "text", text: "Again" }]);
  await until(() => existsSync(join(cwd, "started")));
  const [{ pid }] = recordsIn(join(root, "relays"));
  const pids = [pid, Number(agentPid)];
  await window.close();
  await until(() => !pids.some((each) => send(each, 0)));
});
