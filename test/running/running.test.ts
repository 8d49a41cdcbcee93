import fs from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { isSettled } from "../../src/host/history/actions.ts";
import { rewindLastTurn } from "../../src/host/rewind/actions.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { machine } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { text } from "../support/sessions.ts";
import { pidServing, runsCommands, SERVER } from "./support.ts";

const onPosix = test.skipIf(process.platform === "win32");

function start(options = {}) {
  const { cwd, window } = machine({ agent: fakeAgent(runsCommands) }, options);
  fs.writeFileSync(join(cwd, ".gitignore"), "*.log");
  fs.writeFileSync(join(cwd, "serve.cjs"), SERVER);
  const session = window().add();
  const { running } = session.features;
  async function serving(count = 1) {
    await expect.poll(async () => (await running.look()).filter(({ ports }) => ports.length > 0)).toHaveLength(count);
    return Promise.all(running.commands.map(({ ports }) => pidServing(ports[0])));
  }
  const notices = () => session.thread.entries.filter(({ type }) => type === "notice").map(({ title }) => title);
  return { session, running, serving, notices, shown: () => session.view.get("running") };
}

onPosix(
  "commands that are left running show with their ports and output, helpers do not, and Stop ends only one",
  async () => {
    const { session, running, serving, shown, notices } = start();
    const prompts = ["terminal node serve.cjs one", "own node serve.cjs two > two.log &", "own node serve.cjs three"];
    for (const prompt of prompts) await session.prompt(text(prompt));
    const pids = await serving(3);
    const ready = (at) => expect.stringContaining(`Ready on http://localhost:${shown()[at].ports[0]}`);
    await expect
      .poll(async () => (await running.look()) && shown())
      .toMatchObject([
        { command: "node serve.cjs one", toolId: "call-1", output: ready(0) },
        { command: "node serve.cjs two > two.log &", toolId: "call-2", output: ready(1) },
        { command: "node serve.cjs three", toolId: "call-3", output: undefined },
      ]);
    expect(await running.output(shown()[1].id)).toEqual(ready(1));

    await running.stop(shown()[1].id);
    expect(pids.map(isRunning)).toEqual([true, false, true]);
    await running.stop(shown()[0].id);
    expect([pids.map(isRunning), session.state]).toEqual([[false, false, true], "idle"]);
    expect(notices().at(-1)).toMatch(/^You stopped node serve.cjs one \(port \d+\)$/);
    process.kill(pids[2]);
    await expect.poll(shown).toBeUndefined();
  },
);

onPosix("Stop also ends the program that a script starts as it is being ended", async () => {
  const { session, running } = start();
  const file = (name) => join(session.cwd, name);
  const script = "trap 'sleep 600 & echo $! > next; exit' TERM; touch ready; while :; do sleep 600 & wait; done";
  await session.prompt(text(`own ${script}`));
  await expect.poll(async () => fs.existsSync(file("ready")) && (await running.look()).length).toBe(1);
  await running.stop(running.commands[0].id);
  expect(isRunning(Number(fs.readFileSync(file("next"), "utf8")))).toBe(false);
});

/** Like Codex toward a goal, it runs a command with no prompt, and leaves that running when it is stopped. */
function runsOnItsOwn(agent) {
  const status = (type) =>
    agent.update({ sessionUpdate: "session_info_update", _meta: { codex: { threadStatus: { type } } } });
  agent.on("initialize", () => ({ protocolVersion: 1, agentInfo: { name: "codex-acp", version: "0" } }));
  agent.on("session/cancel", () => status("idle"));
  agent.on("session/prompt", () => {
    status("active");
    void agent.waitForFile("go").then(() => {
      const command = "touch begun; sleep 600";
      agent.tool({ toolCallId: "call", title: command, kind: "execute", status: "in_progress", rawInput: { command } });
      agent.childProcess.spawn("sh", ["-c", command], { detached: true, stdio: "ignore" });
    });
    return { stopReason: "end_turn" };
  });
}

onPosix("a command of work with no prompt counts as left running once that work is stopped", async () => {
  const { cwd, window } = machine({ agent: fakeAgent(runsOnItsOwn) });
  const session = window().add();
  await session.prompt(text("Go"));
  fs.writeFileSync(join(cwd, "go"), "");
  await expect.poll(() => fs.existsSync(join(cwd, "begun")) && session.thread.unfinished.size).toBe(1);
  expect(await session.features.running.look()).toEqual([]);
  await session.stop();
  await expect.poll(() => session.view.get("running")).toMatchObject([{ toolId: "call" }]);
});

onPosix("idle release waits for a dev server to end", async () => {
  const { session, running, serving } = start({ releaseAfterMs: () => 20 });
  const asked = vi.spyOn(running, "mayHaveAny");
  await session.prompt(text("own node serve.cjs &"));
  const [pid] = await serving();
  await expect.poll(() => asked.mock.calls.length).toBeGreaterThan(2);
  expect([session.state, isRunning(pid), isSettled(session)]).toEqual(["idle", true, false]);
  process.kill(pid);
  await expect.poll(() => session.state).toBe("stopped");
});

onPosix("a rewind asks before it ends a command, and the chat says that it has ended", async () => {
  const confirmEnding = vi.fn().mockResolvedValueOnce(false).mockResolvedValue(true);
  const { session, serving, shown, notices } = start({ confirmEnding });
  await session.prompt(text("own node serve.cjs"));
  await expect.poll(shown).toHaveLength(1);
  const [pid] = await serving();
  await rewindLastTurn(session);
  expect(confirmEnding.mock.calls).toMatchObject([["Rewind", [{ command: "node serve.cjs" }]]]);
  expect([isRunning(pid), notices()]).toEqual([true, []]);
  await rewindLastTurn(session);
  await expect.poll(() => isRunning(pid)).toBe(false);
  expect(shown()).toBeUndefined();
  expect(notices().at(-1)).toMatch(/^Ended with the agent: node serve.cjs \(port \d+\)$/);
});

test.runIf(process.platform === "linux")(
  "once a look has found nothing, the processes are not read again",
  async () => {
    const { session, running } = start();
    await session.prompt(text("own true"));
    await expect.poll(() => running.look()).toEqual([]);
    const read = vi.spyOn(fs, "readdirSync");
    onTestFinished(() => read.mockRestore());
    const looks = () => read.mock.calls.filter(([folder]) => folder === "/proc").length;
    await new Promise((resolve) => setTimeout(resolve, 600));
    await running.look();
    expect(looks()).toBe(1);
    await session.prompt(text("Only words"));
    await new Promise((resolve) => setTimeout(resolve, 600));
    expect(looks()).toBe(1);
  },
);
