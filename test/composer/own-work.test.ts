import { expect, onTestFinished, test, vi } from "vitest";
import { standingOf } from "../../src/host/history/attention.ts";
import { holdGoal } from "../../src/host/sessions/goal.ts";
import { GAP_MS } from "../../src/host/sessions/own-work.ts";
import { continueWith } from "../support/derive.ts";
import { machine, submit } from "../support/host.ts";
import { memoryAgent } from "../support/memory-agent.ts";
import { text } from "../support/sessions.ts";

/** Like Codex, it goes on after "/goal Win" and answers other commands on the side. A mode ends or begins that work. */
function script(agent) {
  const status = (type) =>
    agent.update({ sessionUpdate: "session_info_update", _meta: { codex: { threadStatus: { type } } } });
  const agentCapabilities = { sessionCapabilities: { resume: {} } };
  const agentInfo = { name: "codex-acp", version: "0" };
  agent.on("initialize", () => ({ protocolVersion: 1, agentInfo, agentCapabilities }));
  agent.on("session/resume", () => {
    setImmediate(() => status("active"));
    return agent.session;
  });
  agent.on("session/cancel", () => status("idle"));
  agent.on("session/set_mode", ({ modeId }) => {
    const error = { Bad: "Out of credit.", Limit: "rate limit exceeded" }[modeId];
    if (modeId === "Rejected") agent.tool({ toolCallId: "edit", title: "Edit", status: "in_progress" });
    status(error || modeId === "Mute" ? "systemError" : modeId === "Busy" ? "active" : "idle");
    if (error) agent.say(error);
    return {};
  });
  agent.session = {
    modes: {
      currentModeId: "None",
      availableModes: ["None", "Bad", "Mute", "Limit", "Rejected", "Good", "Busy"].map((id) => ({ id, name: id })),
    },
  };
  agent.on("session/prompt", ({ prompt }) => {
    const availableCommands = [{ name: "goal", description: "" }];
    agent.update({ sessionUpdate: "available_commands_update", availableCommands });
    if (prompt.length === 0 || prompt[0].text === "/goal Win") status("active");
    else if (prompt[0].text.startsWith("/goal ")) status("idle");
    return { stopReason: "end_turn" };
  });
}

function start() {
  const agent = memoryAgent(script);
  const window = machine({ agent }).window();
  const session = window.add();
  const news = [];
  window.attention.onNews((_, call) => news.push(call));
  const heard = () => agent.received("session/prompt").flatMap(({ prompt }) => prompt[0]?.text ?? []);
  const end = (how) => session.setControl(session.thread.controls[0].id, how);
  return { agent, window, session, news, heard, end, queue: () => session.view.get("queue") };
}

async function atGoal(...queued) {
  const started = start();
  for (const typed of ["/goal Win", ...queued]) submit(started.session, typed);
  await expect.poll(() => started.session.ownWork).toBeDefined();
  return started;
}

function holdTimers() {
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
}

const said = ({ thread }) => thread.entries.flatMap((entry) => entry.title ?? entry.content?.[0].text ?? []);

test("prompts wait for an agent's own work, and the person is told once all is done", async () => {
  const { session, news, heard, end, queue } = await atGoal("One");
  submit(session, "Two");
  expect(queue()).toMatchObject({ waitsFor: session.agentName, prompts: [{ state: "waiting" }, { state: "waiting" }] });
  await end("Good");
  await expect.poll(() => news).toEqual(["finished"]);
  expect(heard()).toEqual(["/goal Win", "One", "Two"]);
});

test.each([
  ["/goal clear", {}],
  ["Now", { now: true }],
])("%s stops an agent's own work, and goes before the prompts that wait", async (typed, options) => {
  const { session } = await atGoal("Later");
  submit(session, typed, options);
  await expect.poll(() => said(session)).toEqual(["/goal Win", "Stopped.", typed, "Later"]);
});

test("Stop ends an agent's own work with a line that says so, and keeps the queue", async () => {
  const { session, news, queue } = await atGoal("Later");
  await session.stop();
  expect([said(session), news]).toEqual([["/goal Win", "Stopped."], []]);
  expect(queue()).toMatchObject({ paused: true, prompts: [{ preview: "Later" }] });
});

test("a stopped goal does not go on because its agent starts again, so no command crosses it", async () => {
  const { session } = await atGoal();
  await session.release();
  await session.prompt(text("/goal clear"));
  expect([session.state, said(session).at(-1)]).toEqual(["idle", "/goal clear"]);
});

test("a goal is preceded by an empty prompt, which gives Codex its mode, only if that has changed", async () => {
  const { agent, session, end } = await atGoal();
  const lengths = () => agent.received("session/prompt").map(({ prompt }) => prompt.length);
  await session.stop();
  await session.prompt(text("/goal Win"));
  expect(lengths()).toEqual([0, 1, 1]);
  await end("Good");
  await session.prompt(text("/goal resume"));
  expect(lengths()).toEqual([0, 1, 1, 0, 1]);
});

test("Codex is still shown at work after a command that it has answered on the side", async () => {
  const { session } = await atGoal();
  await session.prompt(text("/status"));
  expect(session.state).toBe("working");
});

test("own work that ends in an error is told and listed as failed, and keeps the queue", async () => {
  const { session, news, end, queue } = await atGoal("Later");
  await end("Bad");
  await expect.poll(() => news).toEqual(["failed"]);
  expect(session.thread.entries.at(-1)).toMatchObject({ severity: "error", title: "Out of credit." });
  expect(session.view.get("interruption")).toMatchObject({ cause: "error" });
  expect(standingOf(session.features.recorder.summary, session)).toBe("failed");
  expect(queue()).toMatchObject({ paused: true, prompts: [{ preview: "Later" }] });
});

test("a goal that reaches a limit gets the card, and Continue resumes it and then the queue", async () => {
  const { session, heard, end } = await atGoal("Later");
  const resetsAt = Date.now() + 3_600_000;
  session.record({ type: "usage", usage: { limits: [{ name: "Week", used: 1, resetsAt }] } });
  await end("Limit");
  await expect.poll(() => session.view.get("interruption")).toMatchObject({ cause: "limit", resetsAt });
  session.features.continuing.continueNow();
  await expect.poll(heard).toEqual(["/goal Win", "/goal resume", "Later"]);
});

test("a goal that fails without a word has lost its sign-in, which is told and listed, and keeps the queue", async () => {
  const { session, news, heard, end } = await atGoal("Later");
  await end("Mute");
  await expect.poll(() => news).toEqual(["failed"]);
  expect(session.view.get("interruption")?.cause).toBe("signIn");
  expect(standingOf(session.features.recorder.summary, session)).toBe("failed");
  expect(said(session)).toEqual(["/goal Win"]);
  session.features.continuing.continueNow();
  await expect.poll(heard).toEqual(["/goal Win", "/goal resume", "Later"]);
});

test("a look at the status leaves the card and its wait, and the goal is still resumed", async () => {
  const { session, heard, end } = await atGoal("Later");
  session.record({ type: "usage", usage: { limits: [{ name: "Week", used: 1, resetsAt: Date.now() + 3_600_000 }] } });
  await end("Limit");
  await expect.poll(() => session.view.get("interruption")?.resetsAt).toBeDefined();
  session.features.continuing.wait();
  await session.prompt(text("/status"));
  expect(session.view.get("interruption")?.until).toBeDefined();
  session.features.continuing.continueNow();
  await expect.poll(heard).toEqual(["/goal Win", "/status", "/goal resume", "Later"]);
});

test("a goal that the agent refuses to resume is set again", async () => {
  const { session, heard, end } = await atGoal();
  await end("Limit");
  await expect.poll(() => session.view.get("interruption")?.cause).toBe("limit");
  vi.spyOn(session.connection, "prompt").mockImplementation(async (_, [first]) => {
    if (!first) return { type: "turnEnd", reason: "cancelled" };
    session.connection.prompt.mockRestore();
    throw new Error("no goal exists");
  });
  session.features.continuing.continueNow();
  await expect.poll(() => session.view.get("interruption")?.cause).toBe("error");
  session.features.continuing.continueNow();
  await expect.poll(heard).toEqual(["/goal Win", "/goal Win"]);
});

test("the session that continues a resumed goal is given the goal itself", async () => {
  const { window, session } = await atGoal();
  await session.stop();
  await session.prompt(text("/goal resume"));
  session.record({ type: "cutOff", cutOff: { cause: "limit" }, endsOwnWork: true });
  const next = await continueWith(window, session, "agent");
  await expect.poll(() => said(next)).toContain("/goal Win");
});

test("own work whose agent dies is cut short", async () => {
  const { session } = await atGoal();
  session.connection.dispose();
  await expect.poll(() => session.view.get("interruption")?.cause).toBe("cutShort");
});

test("the end of a goal is not told as finished, even in its first turn, and a later turn's is", async () => {
  const { session, news, end } = await atGoal();
  await end("Good");
  await expect.poll(() => news).toEqual(["goalEnded"]);
  submit(session, "/goal Be quick");
  await expect.poll(() => news).toEqual(["goalEnded", "goalEnded"]);
  submit(session, "Thanks");
  await expect.poll(() => news.at(2)).toBe("finished");
});

test.each([
  ["Good", "over"],
  ["Limit", "over"],
  ["Rejected", "open"],
])("after the end %s a goal is %s, and only an open one is waited for at the next start", async (how, goal) => {
  const { session, end } = await atGoal();
  await end(how);
  await expect.poll(() => session.ownWork).toBeUndefined();
  expect(session.thread.goal).toBe(goal);
  holdTimers();
  void holdGoal(session, session.live);
  expect(vi.getTimerCount() > 0).toBe(goal === "open");
  vi.useRealTimers();
});

test("a command that is queued waits for the first turn of a goal that the model has set", async () => {
  const { session, heard, end } = start();
  // The last step's wait gets a timer that never runs out, and the goal begins only then.
  session.features.steps.afterEnd.splice(-1, 0, () => {
    if (heard().length > 1) return;
    holdTimers();
    process.nextTick(() => {
      vi.useRealTimers();
      void end("Busy");
    });
  });
  submit(session, "Make it your goal to win");
  submit(session, "/status");
  await expect.poll(() => session.ownWork).toBeDefined();
  expect(heard()).toEqual(["Make it your goal to win"]);
});

test("a turn in which the model has set a goal is not told as finished", async () => {
  const { session, news } = start();
  await session.start();
  session.features.steps.afterEnd.push(holdTimers);
  await session.prompt(text("Make it your goal to win"), { isAwaited: false });
  session.record({ type: "ownGoal", pursues: true });
  vi.advanceTimersByTime(GAP_MS);
  vi.useRealTimers();
  expect(news).toEqual([]);
  session.record({ type: "ownGoal", pursues: false });
  await expect.poll(() => news).toEqual(["goalEnded"]);
});

test("two turns of a goal count as one piece of work, and a Stop between them holds for the second", async () => {
  const { session } = await atGoal();
  const cancel = vi.spyOn(session.connection, "cancel");
  holdTimers();
  session.record({ type: "ownGoal", pursues: false });
  vi.advanceTimersByTime(GAP_MS - 1);
  expect(session.state).toBe("working");
  void session.stop();
  session.record({ type: "ownGoal", pursues: true });
  vi.advanceTimersByTime(GAP_MS);
  expect([session.state, cancel.mock.calls.length]).toEqual(["stopping", 2]);
  session.record({ type: "ownGoal", pursues: false });
  vi.advanceTimersByTime(GAP_MS);
  vi.useRealTimers();
  expect(session.state).toBe("idle");
});
