import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { standingOf } from "../../src/host/history/attention.ts";
import { derive } from "../../src/host/work/derive.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { submit } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { text } from "../support/sessions.ts";
import { relayMachine } from "./machine.ts";

/** Works on by itself right after each turn. After "Twice", a cancel comes just as its next turn begins. */
function goesOn(agent) {
  const state = (state, stopReason) => agent.update({ sessionUpdate: "state_update", state, stopReason });
  const info = { name: "a", version: "1" };
  let isBetween = false;
  agent.on("initialize", () => ({ protocolVersion: 2, info, capabilities: { session: {} } }));
  agent.on("session/resume", () => ({}));
  agent.on("session/cancel", () => {
    state("idle", "cancelled");
    if (isBetween) state("running");
    isBetween = false;
  });
  agent.on("session/prompt", ({ prompt }) => {
    isBetween = prompt.at(-1).text === "Twice";
    state("running");
    // The answer goes first. An idle state before it, with more work after it, would not end this turn.
    setImmediate(async () => {
      await agent.waitForFile("accepted");
      state("idle", "end_turn");
      state("running");
      if (prompt.at(-1).text !== "Briefly") return;
      await agent.waitForFile("enough");
      state("idle", "end_turn");
      setTimeout(() => agent.fs.writeFileSync("over", ""), 20);
    });
    return { messageId: "m" };
  });
}

async function atOwnWork(prompt, options) {
  const agent = fakeAgent(goesOn);
  agent.entry.protocol = 2;
  const machine = relayMachine({ agent }, options);
  const window = machine.window();
  const session = window.add();
  const news = [];
  window.attention.onNews((_, call) => news.push(call));
  const turn = session.prompt(text(prompt));
  await expect.poll(() => session.turn?.state.is).toBe("sent");
  await expect.poll(() => agent.received("session/prompt")).toHaveLength(1);
  machine.touch("accepted");
  await turn;
  await expect.poll(() => session.state).toBe("working");
  return { agent, machine, window, session, news };
}

async function standings(machine) {
  const { history } = machine.window();
  await history.refresh();
  return history.summaries.map((summary) => standingOf(summary));
}

test("work with no prompt shows as working, bars a commit and a fork, and stops even between two of its turns", async () => {
  const { agent, window, session, news } = await atOwnWork("Twice");
  expect(session.view.get("status")).toMatchObject({ state: "working", busy: true });
  expect(standingOf(session.features.recorder.summary, session)).toBe("working");
  expect(() => session.work.check("commit")).toThrow("is still working");
  await expect(derive(window, session.id, { why: "fork" })).rejects.toThrow("is still working");
  await session.stop();
  await expect.poll(() => session.state).toBe("idle");
  expect([agent.received("session/cancel").length, news]).toEqual([2, []]);
});

test("work with no prompt goes on through a reload, and ends if no window comes in time", async () => {
  const { machine, window, session } = await atOwnWork("Once");
  const [{ pid }] = session.tree.roots;
  await session.features.review.settled();
  submit(session, "Afterwards");
  await window.close();
  machine.touch("in-the-gap");
  const next = await machine.reopen(session.id);
  await expect.poll(() => next.session.state).toBe("working");
  expect(next.session.view.get("queue")).toMatchObject({ paused: false, prompts: [{ state: "waiting" }] });
  const { review } = next.session.features;
  await review.settled();
  machine.touch("after-the-gap");
  await review.scan();
  expect(review.files().map(({ label }) => label)).toEqual(["accepted", "after-the-gap", "in-the-gap"]);
  machine.settings.outliveMs = 50;
  await next.window.close();
  await expect.poll(() => isRunning(pid), { timeout: 15_000 }).toBe(false);
  expect(await standings(machine)).toEqual(["cutShort"]);
  const last = await machine.window().history.restore(session.id);
  expect(last.view.get("interruption")).toMatchObject({ cause: "cutShort" });
  expect(standingOf(last.features.recorder.summary, last)).toBe("cutShort");
  await last.start();
  expect(last.state).toBe("idle");
});

test.runIf(process.platform !== "win32").each(["with", "without"])(
  "work with no prompt that ends %s a window is not listed as cut short",
  async (how) => {
    const { machine, window, session } = await atOwnWork("Briefly");
    if (how === "without") await window.close();
    machine.touch("enough");
    await expect.poll(() => existsSync(join(machine.cwd, "over"))).toBe(true);
    if (how === "with") await expect.poll(() => session.state).toBe("idle");
    await window.close();
    const pids = machine.records().map(({ pid }) => pid);
    for (const pid of pids) process.kill(pid, "SIGTERM");
    await expect.poll(() => pids.filter(isRunning)).toEqual([]);
    expect(await standings(machine)).toEqual(["unread"]);
  },
);
