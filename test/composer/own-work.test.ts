import { expect, test } from "vitest";
import { standingOf } from "../../src/host/history/attention.ts";
import { machine, submit } from "../support/host.ts";
import { memoryAgent } from "../support/memory-agent.ts";
import { text } from "../support/sessions.ts";

/** Like Codex, it goes on after "/goal Win" and answers other commands on the side. A mode ends that work. */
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
    status(modeId === "Bad" ? "systemError" : "idle");
    if (modeId === "Bad") agent.say("Out of credit.");
    return {};
  });
  agent.session = {
    modes: { currentModeId: "None", availableModes: ["None", "Bad", "Good"].map((id) => ({ id, name: id })) },
  };
  agent.on("session/prompt", ({ prompt }) => {
    const availableCommands = [{ name: "goal", description: "" }];
    agent.update({ sessionUpdate: "available_commands_update", availableCommands });
    if (prompt.length === 0 || prompt[0].text === "/goal Win") status("active");
    return { stopReason: "end_turn" };
  });
}

async function atGoal(...queued) {
  const agent = memoryAgent(script);
  const window = machine({ agent }).window();
  const session = window.add();
  const news = [];
  window.attention.onNews((_, call) => news.push(call));
  for (const typed of ["/goal Win", ...queued]) submit(session, typed);
  await expect.poll(() => session.ownWork).toBeDefined();
  const heard = () => agent.received("session/prompt").flatMap(({ prompt }) => prompt[0]?.text ?? []);
  const end = (how) => session.setControl(session.thread.controls[0].id, how);
  return { agent, session, news, heard, end, queue: () => session.view.get("queue") };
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
  expect(standingOf(session.features.recorder.summary, session)).toBe("failed");
  expect(queue()).toMatchObject({ paused: true, prompts: [{ preview: "Later" }] });
});
