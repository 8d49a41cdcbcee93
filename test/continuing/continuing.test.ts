import { afterEach, expect, test, vi } from "vitest";
import { WAITS_MS } from "../../src/core/continuing/interruption.ts";
import { keepWaits } from "../../src/host/continuing/waits.ts";
import { standingOf } from "../../src/host/history/attention.ts";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { continueWith } from "../support/derive.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { machine, memoryStorage, submit } from "../support/host.ts";
import { outline, scratchFolder } from "../support/sessions.ts";
import { filesOf, repository } from "../worktrees/support.ts";
import { troubledAgent, withPrompts } from "./troubled-agent.ts";

const HOUR = 3_600_000;
const realNow = Date.now;
afterEach(() => vi.restoreAllMocks());

const cardOf = (session) => session.view.get("interruption");
const untilCard = (session, card) => expect.poll(() => cardOf(session)).toMatchObject(card);
const untilDone = (session, agent, prompts) => expect.poll(() => !session.turn && agent.prompts()).toEqual(prompts);

/** Moves the clock as a sleep does, with no timer firing, and has the session look at it. */
function sleepUntil(time, session) {
  const ahead = time - realNow();
  vi.spyOn(Date, "now").mockImplementation(() => realNow() + ahead);
  session.setVisible(false);
}

function begin(agent, others = {}) {
  const world = machine({ agent, ...others });
  const window = world.window();
  const session = window.add();
  for (const prompt of ["task", "second"]) submit(session, prompt);
  return { world, window, session, continuing: session.features.continuing };
}

test.each(["limit", "unavailable", "crash", "unknown"])(
  "after %s, Continue says where it was cut off, and the queue follows",
  async (trouble) => {
    const agent = troubledAgent(trouble);
    const { session, continuing } = begin(agent);
    await untilCard(session, { cause: { crash: "cutShort", unknown: "error" }[trouble] ?? trouble, until: undefined });
    continuing.continueNow();
    continuing.continueNow();
    await untilDone(session, agent, ["task", "Continue.", "second"]);
    expect(agent.sent(1)).toContain('"Write half.txt" (done)');
    expect(agent.sent(1)).not.toContain("task");
    expect([cardOf(session), session.features.review.total.files]).toEqual([undefined, 1]);
  },
);

test("a request on which nothing was done goes again", async () => {
  const agent = troubledAgent("limit", { acts: false, failures: 2 });
  const { session, continuing } = begin(agent);
  for (const count of [1, 2]) {
    await expect.poll(() => cardOf(session) && agent.prompts().length).toBe(count);
    continuing.continueNow();
  }
  await untilDone(session, agent, ["task", "Continue.", "Continue.", "second"]);
  expect(agent.sent(2)).toMatch(/It follows again.*task\s+Continue/s);
});

test.each(["here", "elsewhere"])("going on %s with an agent's own work repeats no answered request", async (where) => {
  const [agent, other] = [troubledAgent("limit", { acts: false, failures: 0 }), withPrompts(fakeAgent())];
  const { window, session, continuing } = begin(agent, { other });
  await untilDone(session, agent, ["task", "second"]);
  session.record({ type: "cutOff", cutOff: { cause: "limit" }, endsOwnWork: true });
  if (where === "here") continuing.continueNow();
  else await continueWith(window, session, "other");
  const [next, at] = where === "here" ? [agent, 2] : [other, 0];
  await expect.poll(() => next.prompts().slice(at)).toEqual(["Continue."]);
  expect(next.sent(at)).toMatch(/Go on from there[^<]*<\/interrupted>\s*Continue\.$/);
});

test("the person's own Stop gets no card", async () => {
  const agent = troubledAgent("hang");
  const { session } = begin(agent);
  await expect.poll(() => outline(session).join()).toContain("half.txt");
  await session.stop();
  await untilDone(session, agent, ["task"]);
  expect([outline(session).at(-1), cardOf(session)]).toEqual(["end: cancelled", undefined]);
});

test("a turn that a reload cut short goes on with one click", async () => {
  const agent = troubledAgent("hang");
  const { world, window, session } = begin(agent);
  await expect.poll(() => outline(session).join()).toContain("half.txt");
  await window.close();
  const again = await world.window().history.restore(session.id);
  expect(cardOf(again)).toMatchObject({ cause: "cutShort" });
  again.features.continuing.continueNow();
  await untilDone(again, agent, ["task", "Continue.", "second"]);
});

const spent = (resetsAt) => [{ rateLimitType: "five_hour", status: "rejected", resetsAt: resetsAt / 1000 }];

test("a wait for the reset survives a reload and a sleep, with no tab open", async () => {
  const resetsAt = Math.round(Date.now() / 1000) * 1000 + 2 * HOUR;
  const agent = troubledAgent("limit", { limits: spent(resetsAt) });
  const world = machine({ agent });
  const state = memoryStorage();
  const first = world.window();
  await keepWaits(first.history, state);
  const session = first.add();
  for (const prompt of ["task", "second"]) submit(session, prompt);
  await untilCard(session, { cause: "limit", resetsAt, until: undefined });
  session.features.continuing.wait();
  await first.close();

  const second = world.window();
  await keepWaits(second.history, state);
  const again = second.sessions.get(session.id);
  expect([cardOf(again).until > resetsAt, agent.prompts()]).toEqual([true, ["task"]]);
  sleepUntil(cardOf(again).until, again);
  await untilDone(again, agent, ["task", "Continue.", "second"]);
  expect([...state.values.values()]).toEqual([[]]);
});

test.each(["cancelled", "closed"])("a wait that is %s is over", async (how) => {
  const agent = troubledAgent("unavailable");
  const { window, session, continuing } = begin(agent);
  await keepWaits(window.history, memoryStorage());
  await untilCard(session, { cause: "unavailable" });
  continuing.wait();
  if (how === "closed") await window.sessions.close(session);
  else continuing.cancelWait();
  expect(cardOf(await window.history.restore(session.id))).toMatchObject({ cause: "unavailable", until: undefined });
});

test("the waits for a provider grow, and end", async () => {
  const agent = troubledAgent("unavailable", { failures: 99 });
  const { window, session, continuing } = begin(agent);
  const calls = [];
  window.attention.onCall((_, call) => calls.push(call));
  await untilCard(session, { cause: "unavailable" });
  continuing.wait();
  expect(standingOf(window.history.summaries[0], session)).toBe("waiting");
  for (const [index, wait] of WAITS_MS.entries()) {
    await untilCard(session, { attempt: [index + 1, WAITS_MS.length] });
    const left = cardOf(session).until - Date.now();
    expect([left > wait / 2, left <= wait]).toEqual([true, true]);
    sleepUntil(cardOf(session).until, session);
  }
  await untilCard(session, { cause: "unavailable", until: undefined });
  expect(agent.prompts()).toEqual(["task", ...WAITS_MS.map(() => "Continue.")]);
  expect(calls, "the first failure and the last").toEqual(["failed", "failed"]);
});

test("a full context is compacted by the agent's own command, and then the work goes on", async () => {
  const agent = troubledAgent("contextFull", { commands: ["compact"] });
  const { session, continuing } = begin(agent);
  await untilCard(session, { cause: "contextFull", canCompact: true });
  continuing.compactAndContinue();
  await untilDone(session, agent, ["task", "/compact", "Continue.", "second"]);
  expect(agent.sent(2)).toContain("the context was full");
});

test("if compacting fails, nothing more is sent, and the card is back", async () => {
  const agent = troubledAgent("contextFull", { commands: ["compact"], failures: 2 });
  const { session, continuing } = begin(agent);
  await untilCard(session, { cause: "contextFull" });
  continuing.compactAndContinue();
  await expect.poll(() => cardOf(session) && agent.prompts()).toEqual(["task", "/compact"]);
  continuing.continueNow();
  await untilDone(session, agent, ["task", "/compact", "Continue.", "second"]);
});

test.each(["at once", "later"])("after a sign-in %s, a prompt that was acted on is not sent again", async (when) => {
  const agent = troubledAgent("signIn");
  const { window, session, continuing } = begin(agent);
  await expect.poll(() => session.need).toBe("signIn");
  if (when === "at once") window.signIns.of(session).choose("account");
  else {
    window.signIns.of(session).cancel();
    await untilCard(session, { cause: "signIn" });
    continuing.continueNow();
  }
  await untilDone(session, agent, ["task", "Continue.", "second"]);
  expect(agent.sent(1)).toMatch(/the sign-in had expired.*Write half.txt/s);
});

test.each([
  ["limit", "limit", "a usage limit was reached"],
  ["unknown", "error", "the turn ended with an error"],
])("after %s, another agent goes on with the work, the queue and the changes", async (trouble, cause, why) => {
  const [agent, other] = [troubledAgent(trouble), withPrompts(fakeAgent())];
  const { window, session } = begin(agent, { other });
  submit(session, "third");
  await untilCard(session, { cause });
  const next = await continueWith(window, session, "other");
  await untilDone(next, other, ["task", "second", "third"]);
  expect(other.sent(0)).toContain(why);
  expect([agent.prompts(), session.view.get("queue").prompts, cardOf(session)]).toEqual([["task"], [], undefined]);
  expect([session, next].map(({ features }) => features.review.total.files)).toEqual([1, 1]);
});

test("a new session goes on in the same worktree, whose work can then be applied", async () => {
  const [agent, project] = [troubledAgent("contextFull"), repository({ a: "a" })];
  const worktree = await createWorktree(scratchFolder(), project);
  const window = machine({ agent }, { cwd: worktree.cwd }).window();
  const session = window.add();
  submit(session, "task");
  await untilCard(session, { cause: "contextFull", canCompact: false });
  const next = await continueWith(window, session, "agent");
  await untilDone(next, agent, ["task", "task"]);
  expect([next.cwd, next.features.review.total.files]).toEqual([worktree.cwd, 1]);
  await applyToWorkspace(worktree, next.features.review);
  expect(filesOf(project)).toEqual({ a: "- a", "half.txt": "- half\n" });
});
