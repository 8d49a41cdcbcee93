import { cpSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { keepWaits } from "../../src/host/continuing/waits.ts";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { pendingChanges } from "../../src/host/worktrees/unapplied.ts";
import { continueWith, forkSession } from "../support/derive.ts";
import { memoryStorage, submit } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { scratchFolder } from "../support/sessions.ts";
import { git } from "../work/model/world.ts";
import { alter, barOf, ended, resultsOf, setUp, value } from "./support.ts";

const zone = new Intl.DateTimeFormat().resolvedOptions().timeZone;
const LIMIT = { message: "The limit is reached.", data: { errorKind: "rate_limit" } };
const LIMIT_WITH_RESET = { ...LIMIT, message: `The limit is reached, and resets Jan 5, 2999, 3pm (${zone})` };

test("a round that a reload cuts short goes on by itself, also in a session without a tab", async () => {
  const { place, window, command, prompts } = setUp([value("a"), value("b", { hangs: true }), {}, value("right")]);
  const state = memoryStorage();
  await keepWaits(window.history, state);
  const session = window.add();
  submit(session, `/until ${command}\nMend it`);
  await expect.poll(prompts).toHaveLength(2);
  await window.close();
  const next = place.window();
  await keepWaits(next.history, state);
  expect((await ended(next.sessions.get(session.id))).title).toContain("passed after 3 rounds");
  expect(prompts().slice(2)).toEqual([
    expect.stringMatching(/^<interrupted>.*Round 2.*Continue\.$/s),
    expect.stringMatching(/^Round 3.*got b/s),
  ]);
  expect(state.get("waitingSessions.v1")).toEqual([]);
});

test("a check that a reload cuts short runs again, after the prompt that waited for it", async () => {
  const { session, start, prompts, runs, gate, reload } = setUp([value("a"), {}, value("right")]);
  writeFileSync(gate, "");
  start();
  await expect.poll(runs).toHaveLength(1);
  submit(session, "Why?");
  const again = await reload();
  expect(isRunning(Number(runs()[0]))).toBe(false);
  rmSync(gate);
  expect((await ended(again.session)).title).toContain("passed after 2 rounds");
  expect(prompts().slice(1)).toEqual(["Why?", expect.stringMatching(/^Round 2/)]);
});

test("reloads during the check and just after it count no round and no failure twice", async () => {
  const plan = [value("a"), { files: { one: "" } }, { files: { two: "" } }];
  const { window, session, start, reload, runs, gate, prompts } = setUp(plan);
  writeFileSync(gate, "");
  start();
  let now = { window, session };
  for (const count of [1, 2, 3]) {
    await expect.poll(runs).toHaveLength(count);
    now = await reload(now.window);
  }
  const { saved } = now.session;
  const judged = new Promise((resolve) => {
    saved.onDidChange(
      () => saved.get("until.v1").failures.length > 0 && !now.session.isClosed && resolve(reload(now.window)),
    );
  });
  rmSync(gate);
  const result = await ended((await judged).session);
  expect(result.title).toContain("The same failure came 3 times");
  expect(prompts().map((prompt) => /Round (\d)/i.exec(prompt)?.[1])).toEqual([undefined, "2", "3"]);
});

test("a round that a reload stops before the agent has it is sent once, with its failure", async () => {
  const { session, start, reload, prompts } = setUp([value("a"), value("right")]);
  const reloaded = new Promise((resolve) => {
    session.onEvent(({ purpose }) => purpose === "round" && resolve(reload()));
  });
  start();
  const result = await ended((await reloaded).session);
  expect(result.title).toContain("after 2 rounds");
  expect(prompts().slice(1)).toEqual([expect.stringContaining("FAIL: got a")]);
});

test("a loop whose time ran out while the editor was closed sends nothing more", async () => {
  const { session, start, prompts, reload } = setUp([{ hangs: true }]);
  start();
  await expect.poll(prompts).toHaveLength(1);
  await alter(session, { since: Date.now() - 86_400_000 });
  expect([(await ended((await reload()).session)).until.verdict, prompts().length]).toEqual(["gaveUp", 1]);
});

test("a loop whose end is in the journal does not run again after a kill", async () => {
  const { session, start, runs, reload, window } = setUp([value("right")]);
  start();
  await expect.poll(() => session.saved.get("until.v1")).toBeDefined();
  const loop = session.saved.get("until.v1");
  await ended(session);
  window.sessions.get(session.id).isClosed = true;
  session.saved.set("until.v1", loop);
  await session.close();
  const again = (await reload()).session;
  await expect.poll(() => again.saved.get("until.v1")).toBeUndefined();
  expect([runs().length, resultsOf(again).length]).toEqual([1, 1]);
});

test("it waits for a limit's reset by itself, with its clock standing, tells of a long wait, and goes on after a reload", async () => {
  const { session, window, start, prompts, reload } = setUp([value("a"), { error: LIMIT_WITH_RESET }, value("right")]);
  const news = [];
  window.attention.onNews((_, call) => news.push(call));
  start();
  await expect.poll(() => session.saved.get("wait")?.until).toBeGreaterThan(Date.now());
  expect([barOf(session).state, session.saved.get("until.v1").since, news]).toEqual(["paused", undefined, ["limit"]]);
  const again = (await reload()).session;
  again.saved.set("wait", { until: Date.now() });
  expect((await ended(again)).title).toContain("passed after 2 rounds");
  expect(prompts().at(-1)).toMatch(/Round 2.*got a.*Continue\.$/s);
});

test("a short wait for an overloaded provider is not told", async () => {
  const { session, window, start } = setUp([{ error: { message: "Overloaded", data: { errorKind: "overloaded" } } }]);
  const news = [];
  window.attention.onNews((_, call) => news.push(call));
  start();
  await expect.poll(() => !session.turn && session.saved.get("wait")?.until).toBeGreaterThan(0);
  expect(news).toEqual([]);
});

test.each([
  ["failed", LIMIT],
  ["limit", LIMIT_WITH_RESET],
])(
  "after “%s”, Continue With takes the loop along, with its rounds and changes, and a fork does not",
  async (call, error) => {
    const plan = [{ files: { "test/wanted.txt": "odd" } }, { error }, value("odd")];
    const { session, window, start, prompts, otherPrompts } = setUp(plan);
    const news = [];
    window.attention.onNews((_, call) => news.push(call));
    start();
    await expect.poll(() => news).toEqual([call]);
    session.features.continuing.checkCanMove();
    expect((await forkSession(window, session)).saved.get("until.v1")).toBeUndefined();
    const next = await continueWith(window, session, "other");
    expect(await ended(next)).toMatchObject({
      detail: expect.stringContaining("after 3 rounds"),
      until: { verdict: "checkChanged" },
    });
    expect(otherPrompts()).toEqual([expect.stringMatching(/User: Mend it.*Round 3: the check failed/s)]);
    expect([barOf(session), prompts().length, otherPrompts()[0].includes("Round 2")]).toEqual([undefined, 2, false]);
    expect(session.saved.get("wait")).toBeUndefined();
  },
);

test("dismissing an error ends the loop, and so does closing the session", async () => {
  const { session, window, start, prompts } = setUp([{ error: { message: "Broken" } }, { hangs: true }]);
  await keepWaits(window.history, memoryStorage());
  start();
  await expect.poll(() => barOf(session)?.state).toBe("paused");
  session.features.continuing.dismiss();
  expect((await ended(session)).title).toContain("The last turn did not get to its end.");
  start();
  await expect.poll(prompts).toHaveLength(2);
  expect(() => session.features.continuing.checkCanMove()).toThrow("is still working");
  await window.sessions.close(session);
  expect((await window.history.savedOf(session.id)).saved["until.v1"]).toBeUndefined();
});

test("in a worktree, what the check writes is no part of the work", async () => {
  const { place, window, command } = setUp([value("a"), value("right")]);
  for (const args of [["init"], ["add", "-A"], ["commit", "-m", "Begin"]]) git(place.cwd, ...args);
  const worktree = await createWorktree(scratchFolder(), place.cwd);
  const session = window.add("agent", { cwd: worktree.cwd });
  submit(session, `/until ${command}\nMend it`);
  expect((await ended(session)).until.verdict).toBe("passed");
  const { changes: pending } = await worktree.locked((record) => pendingChanges(worktree, record));
  expect(pending.map(({ name }) => name)).toEqual(["value.txt"]);
  expect(readFileSync(join(place.cwd, "value.txt"), "utf8")).toBe("wrong");
});

test("a loop that is stored in format 1 opens", async () => {
  const { session, window, place, reload } = setUp([]);
  await session.features.recorder.commit();
  session.saved.set("draftText", "Kept");
  await window.close();
  cpSync(join(import.meta.dirname, "../fixtures/until-v1"), join(place.root, "sessions", session.id, "saved"), {
    recursive: true,
  });
  const again = (await reload()).session;
  await expect
    .poll(() => barOf(again))
    .toEqual({ command: "npm test", state: "gaveUp", round: 4, maxRounds: 10, minutesLeft: 48 });
});
