import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { numbered, obedientAgent, script, snapshot, writeFiles } from "../review/workspace.ts";
import { refusing, submit } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { outline } from "../support/sessions.ts";
import { relayMachine, turnEnds } from "./machine.ts";

async function work(agent) {
  agent.say("Begun.");
  await agent.waitForFile("../left");
  let calls = 0;
  // Like Claude, it announces each call. So much lies between that and the call's end that the two are read apart.
  function call(name, diff, change) {
    const toolCallId = `edit-${++calls}`;
    agent.report(name, diff, { toolCallId, status: "pending" });
    agent.say("…".repeat(30_000));
    change();
    agent.update({ sessionUpdate: "tool_call_update", toolCallId, status: "completed" });
  }
  const write = (name, newText) => call(name, { newText }, () => agent.write(name, newText));
  const edit = (name, oldText, newText) =>
    call(name, { oldText, newText }, () => agent.replace(name, oldText, newText));
  for (const name of ["new", "old", "often", "meddled"]) {
    write(name, "one\ntwo\nthree\n");
    edit(name, "two", "2");
  }
  edit("often", "2", "II");
  edit("often", "three\n", "");
  write("twice", "first\n");
  write("twice", "second\n");
  edit("lines", "line 2", "two");
  edit("lines", "two", "2");
  edit("lines", "line 8", "eight");
  agent.replace("meddled", "three", "by a command");
  agent.replace("before", "line 1", "by a command");
  edit("before", "line 5", "five");
  await agent.sleep(20);
  agent.write("../done", "");
}

test.runIf(process.platform !== "win32").each(["after a reload", "the next day"])(
  "%s, a file is the agent's as far as its calls with no window account for it, one after another",
  async (way) => {
    const asked = [];
    const unnamed = async ({ files }) => asked.push(...files.map(({ label }) => label)) && "all";
    const machine = relayMachine({ agent: obedientAgent() }, { questions: { ...refusing, unnamed } });
    const cwd = join(machine.cwd, "project");
    writeFiles(cwd, { old: "old\n", lines: numbered(9), before: numbered(9) });
    const before = snapshot(cwd);
    const first = machine.window();
    const left = first.add("agent", { cwd });
    submit(left, script(work));
    await expect.poll(() => outline(left).at(-1)).toBe("agent: Begun.");
    await first.close();
    machine.touch("left");
    await expect.poll(() => existsSync(join(machine.cwd, "done"))).toBe(true);
    if (way === "the next day") {
      const [{ pid }] = machine.records();
      process.kill(pid, "SIGTERM");
      await expect.poll(() => isRunning(pid)).toBe(false);
    }

    const session = await machine.window().history.restore(left.id);
    await turnEnds(session);
    const { review } = session.features;
    await review.settled();
    await review.undo.lastTurn();
    expect([asked.sort(), snapshot(cwd)]).toEqual([["before", "meddled"], before]);
  },
);
