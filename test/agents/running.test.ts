import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { listMembers } from "../../src/platform/process-members.ts";
import { pidServing, SERVER } from "../running/support.ts";
import { answerRequests, machine } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { text } from "../support/sessions.ts";
import { realAgent } from "./support/real-agent.ts";

/** What makes each agent keep a command running. OpenCode has only the shell's `&`. */
const IN_BACKGROUND = {
  claude: { run_in_background: true },
  codex: { yield_time_ms: 1000 },
  gemini: { is_background: true },
  opencode: {},
  qwen: { is_background: true },
};

test.each(Object.keys(IN_BACKGROUND))("%s's dev server is shown, outlasts idle release, and stops", async (id) => {
  const agent = await realAgent(id);
  onTestFinished(agent.dispose);
  // It starts a child of its own, and neither is a command.
  const helper = { command: process.execPath, args: [join(import.meta.dirname, "../server/mcp-server.mjs")] };
  const { cwd, window } = machine({ agent }, { mcpServers: { helper }, releaseAfterMs: () => 200 });
  const server = id === "codex" ? SERVER.replace(/;$/, '.on("request", () => console.log("Asked"));') : SERVER;
  fs.writeFileSync(join(cwd, "serve.cjs"), server);
  const host = window();
  answerRequests(host);
  const session = host.add();
  const { running } = session.features;
  const command = id === "opencode" ? "node serve.cjs > dev.log 2>&1 &" : "node serve.cjs";
  const { name, input } = agent.tools.shell(command);
  agent.model.script({ call: { name, input: { ...input, ...IN_BACKGROUND[id] } } });
  await session.prompt(text("Start the server"));

  await expect.poll(() => session.view.get("running")).toMatchObject([{ command, ports: [expect.any(Number)] }]);
  const commandLines = async () => (await listMembers([session.tree]))[0].map(({ commandLine }) => commandLine).join();
  await expect.poll(commandLines).toContain("mcp-server.mjs");
  expect(await running.look()).toHaveLength(1);
  const [{ id: job, ports }] = running.commands;
  // Codex passes on the output of an earlier turn's command only to a client that asks for it.
  if (id === "codex") {
    agent.model.script({ call: agent.tools.shell("cat serve.cjs") });
    await session.prompt(text("Read it"));
    const { content } = session.thread.entries.findLast(({ type }) => type === "tool");
    expect(content).toMatchObject([{ output: server, exit: { code: 0 } }]);
  }
  const pid = await pidServing(ports[0]);
  // Gemini CLI keeps a background command's output to itself.
  if (id !== "gemini") await expect.poll(() => running.output(job)).toContain(`localhost:${ports[0]}`);
  if (id === "codex") await expect.poll(() => running.output(job)).toContain("Asked");
  expect(session.state).toBe("idle");
  await running.stop(job);
  expect([isRunning(pid), running.commands]).toEqual([false, []]);
  await expect.poll(() => session.state).toBe("stopped");
});
