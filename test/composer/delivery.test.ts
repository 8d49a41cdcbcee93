import { rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { textAttachment } from "../../src/host/composer/attachments.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { machine, submit } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { outline } from "../support/sessions.ts";

/** The agent cannot start while the file `broken` exists. It asks on "ask", and on "wait" works until it is stopped. */
function setUp(init) {
  const agent = fakeAgent((agent) => {
    if (agent.fs.existsSync("broken")) process.exit(1);
    const agentCapabilities = { loadSession: true };
    agent.on("initialize", () => ({ protocolVersion: 1, agentCapabilities, _meta: { steering: { supported: true } } }));
    agent.on("session/load", () => agent.say("From before"));
    agent.on("_session/steering", () => ({ outcome: "injected" }));
    agent.onPrompt(async (text) => {
      if (text === "ask") await agent.ask({ toolCallId: "t", title: "Run" });
      if (text === "ask" || text === "wait") await agent.cancelled;
    });
  });
  const { window, cwd } = machine({ agent });
  const host = window();
  const session = host.add("agent", init);
  return {
    ...host,
    agent,
    session,
    window,
    broken: join(cwd, "broken"),
    sent: (method = "session/prompt") => agent.received(method).map(({ prompt }) => prompt[0].text),
    queue: () => session.view.get("queue"),
  };
}

const notDelivered = (preview) => ({ preview, state: "waiting", problem: expect.stringContaining("Not delivered") });
const atTurnEnd = (session, act) =>
  new Promise((resolve) => session.onEvent(({ type }) => type === "turnEnd" && resolve(act())));

test("Stop during the closing checkpoint pauses the queue", async () => {
  const { session, sent, queue } = setUp();
  for (const text of ["one", "two"]) submit(session, text);
  await atTurnEnd(session, () => session.stop());
  expect([sent(), queue()]).toMatchObject([["one"], { paused: true, prompts: [{ preview: "two", state: "waiting" }] }]);
});

test("a shutdown during the closing checkpoint starts no second process, and keeps the queue", async () => {
  const { session, agent, close, window } = setUp();
  for (const text of ["one", "two"]) submit(session, text);
  await atTurnEnd(session, close);
  expect(agent.starts().map(({ pid }) => isRunning(pid))).toEqual([false]);
  expect((await window().history.restore(session.id)).saved.get("queue")).toMatchObject([{ text: "two" }]);
});

test.each(["text", "an attachment"])("a prompt with %s waits for an agent that fails to start", async (kind) => {
  const { session, sent, broken, queue } = setUp();
  writeFileSync(broken, "");
  if (kind !== "text") await session.features.composer.attach(() => textAttachment("Diff", "diff", "+a"));
  submit(session, "patient");
  await expect.poll(() => session.state).toBe("failed");
  await session.restart();
  expect(session.state).toBe("failed");
  rmSync(broken);
  await session.restart();
  await expect.poll(() => outline(session)).toEqual([expect.stringContaining("user: patient"), "end: end_turn"]);
  expect([sent(), queue().prompts]).toEqual([["patient"], []]);
});

test("a replay that comes only after a failed start is still shown, above the prompt that waited", async () => {
  const { session, broken } = setUp({ agentSessionId: "s1" });
  writeFileSync(broken, "");
  submit(session, "patient");
  await expect.poll(() => session.state).toBe("failed");
  rmSync(broken);
  await session.restart();
  await expect.poll(() => outline(session)).toEqual(["agent: From before", "user: patient", "end: end_turn"]);
});

test("a prompt that still waits for its agent is in the queue after a reload", async () => {
  const { session, broken, close, window } = setUp();
  writeFileSync(broken, "");
  submit(session, "patient");
  await expect.poll(() => session.state).toBe("failed");
  await close();
  const restored = await window().history.restore(session.id);
  expect(restored.view.get("queue")).toMatchObject({ paused: true, prompts: [notDelivered("patient")] });
  expect(outline(restored).at(-1)).toContain("back in the queue");
});

test("Send now waits for an open request, and after Stop it is in the queue, marked as not delivered", async () => {
  const { session, sent, queue } = setUp();
  submit(session, "ask");
  await expect.poll(() => session.need).toBe("permission");
  submit(session, "use tabs", { now: true });
  await session.stop();
  expect(queue()).toMatchObject({ paused: true, prompts: [notDelivered("use tabs")] });
  expect([sent(), sent("_session/steering")]).toEqual([["ask"], []]);
});

test("Send now steers once the request is answered, and comes back if the agent never takes it up", async () => {
  const { session, sent, queue, requests } = setUp();
  submit(session, "ask");
  await expect.poll(() => session.need).toBe("permission");
  submit(session, "use tabs", { now: true });
  const [question] = requests.of(session);
  question.answer(question.options.find(({ id }) => id === "yes"));
  await expect.poll(() => outline(session)).toContain("user: use tabs");
  await session.stop();
  expect([sent("_session/steering"), queue().prompts]).toMatchObject([["use tabs"], [notDelivered("use tabs")]]);
});

test("Restart during a turn cancels it before the process ends", async () => {
  const { session, sent, agent } = setUp();
  submit(session, "wait");
  await expect.poll(sent).toEqual(["wait"]);
  await session.restart();
  expect(agent.received("session/cancel")).toHaveLength(1);
  expect([outline(session), session.state]).toEqual([["user: wait", "end: cancelled"], "idle"]);
});
