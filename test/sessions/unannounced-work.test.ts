import { expect, onTestFinished, test, vi } from "vitest";
import { STOP_PATIENCE_MS } from "../../src/host/sessions/turn.ts";
import { machine, submit } from "../support/host.ts";
import { memoryAgent } from "../support/memory-agent.ts";
import { outline, text } from "../support/sessions.ts";

/** It speaks whenever its mode is set, and does not heed a cancel. */
function script(agent) {
  agent.session = { modes: { currentModeId: "a", availableModes: [{ id: "a", name: "A" }] } };
  agent.on("session/set_mode", () => agent.say("Still here."));
}

/** Time passes only when the test says so. */
async function betweenTurns() {
  const agent = memoryAgent(script);
  const session = machine({ agent }).window().add();
  await session.prompt(text("Go"));
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] });
  onTestFinished(() => vi.useRealTimers());
  const speak = () => session.setControl(session.thread.controls[0].id, "a");
  return { agent, session, speak, status: () => session.view.get("status") };
}

test("words between turns offer Stop for a while, and the session is not busy", async () => {
  const { speak, status } = await betweenTurns();
  expect(status().canStop).toBe(false);
  await speak();
  expect(status()).toMatchObject({ canStop: true, busy: false, state: "idle" });
  vi.advanceTimersByTime(10_000);
  expect(status().canStop).toBe(false);
});

test("Stop cancels such work, and Force Stop is offered if it goes on", async () => {
  const { agent, session, speak, status } = await betweenTurns();
  await speak();
  await session.stop();
  expect(status().canStop).toBe(false);
  await speak();
  expect([agent.received("session/cancel").length, status().canForceStop]).toEqual([1, false]);
  vi.advanceTimersByTime(STOP_PATIENCE_MS);
  await speak();
  expect(status().canForceStop).toBe(true);
});

test("no prompt waits for such work", async () => {
  const { session, speak, status } = await betweenTurns();
  await speak();
  vi.useRealTimers();
  submit(session, "Next");
  await expect.poll(() => outline(session).filter((line) => line === "end: end_turn")).toHaveLength(2);
  await expect.poll(() => status().canStop).toBe(false);
});
