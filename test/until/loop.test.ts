import { readFileSync, rmSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { codexGoal } from "../../src/acp/goal-quirks.ts";
import { asPrompt } from "../../src/core/composer/commands.ts";
import { Outline } from "../../src/core/transcript/outline.ts";
import { rowAt } from "../../src/core/transcript/row-at.ts";
import { standingOf } from "../../src/host/history/attention.ts";
import { rewind } from "../../src/host/rewind/actions.ts";
import { submit } from "../support/host.ts";
import { catalogOn } from "../support/memory.ts";
import { isRunning } from "../support/processes.ts";
import { scratchFolder } from "../support/sessions.ts";
import { alter, barOf, ended, setUp, value } from "./support.ts";

const standing = (session) => standingOf(session.features.recorder.summary, session);

test("each failure goes back as a round until the check passes, and the person is told once", async () => {
  const { session, window, start, prompts, runs, command } = setUp([
    value("a"),
    value("sk-known-1234"),
    value("right"),
  ]);
  window.masker.remember("sk-known-1234");
  const news = [];
  window.attention.onNews((_, call) => news.push(call));
  start();
  expect(await ended(session)).toMatchObject({ severity: "info", title: `“${command}” passed after 3 rounds.` });
  expect(prompts()).toEqual([
    expect.stringMatching(/^<editor_note>.*node check\.cjs.*<\/editor_note>\nMend it$/s),
    expect.stringMatching(/^Round 2: the check failed.*FAIL: got a in.*\(Exit code 1\)/s),
    expect.stringMatching(/^Round 3: .*FAIL: got \[secret\] in/s),
  ]);
  expect([runs().length, news, standing(session), barOf(session)]).toEqual([3, ["passed"], "passed", undefined]);
  expect(session.title).toBe("Mend it");
  // The report that the check writes is nobody's work.
  await session.features.review.scan();
  expect(session.features.review.files().map(({ label }) => label)).toEqual(["value.txt"]);
});

test("with no task the check runs first, and if it passes no agent is asked", async () => {
  const { session, start, prompts, command } = setUp([value("right")]);
  start("");
  expect((await ended(session)).title).toMatch(/passed after 1 round\.$/);
  submit(session, `/until ${command}`);
  expect((await ended(session, 2)).title).toMatch(/passed at once\.$/);
  expect(prompts()).toEqual([expect.stringMatching(/^Round 1: .*FAIL: got wrong/s)]);
});

test.each([
  ["a round changes nothing", [{}, {}], 2, "The last round changed nothing."],
  ["failures take turns", ["a", "b", "a", "b", "a"].map((text) => value(text)), 5, "The same failure came 3 times."],
  ["the model refuses", [{ stopReason: "refusal" }], 1, "The model refused to go on."],
])("it gives up when %s, and goes on when told to", async (_, plan, sent, why) => {
  const { session, start, prompts } = setUp([...plan, value("right")]);
  start();
  expect((await ended(session)).title).toContain(why);
  expect([prompts().length, standing(session), barOf(session).state]).toEqual([sent, "gaveUp", "gaveUp"]);
  session.features.until.extend();
  expect((await ended(session, 2)).until.verdict).toBe("passed");
});

test("it gives up after its rounds, which are shown and can be raised", async () => {
  const { session, start, prompts } = setUp([value("a"), value("b"), value("c", { hangs: true })]);
  start();
  await expect.poll(() => barOf(session)).toMatchObject({ round: 1, maxRounds: 10, minutesLeft: 60 });
  await alter(session, { maxRounds: 2 });
  expect([(await ended(session)).title, prompts().length]).toEqual([expect.stringContaining("had its 2 rounds"), 2]);
  session.features.until.extend();
  await expect.poll(() => barOf(session)).toMatchObject({ round: 3, maxRounds: 12, minutesLeft: 60 });
  session.features.until.extend();
  expect(barOf(session)).toMatchObject({ maxRounds: 22, minutesLeft: 120 });
});

test.each(["turn", "check"])("when its time is up it ends the %s that hangs", async (what) => {
  const { session, start, prompts, runs, gate } = setUp([{ hangs: what === "turn" }]);
  writeFileSync(gate, "");
  start();
  await expect.poll(() => (what === "turn" ? prompts() : runs()).length).toBe(1);
  await alter(session, { spentMs: 3_600_000 });
  expect((await ended(session)).title).toContain("It has had its 1 h 0 min.");
  expect(runs().map(Number).filter(isRunning)).toEqual([]);
});

test.each(["turn", "check"])("Stop during a %s ends the loop, and a rewind can follow at once", async (what) => {
  const { session, start, prompts, runs, gate, at } = setUp([value("a", { hangs: what === "turn" })]);
  writeFileSync(gate, "");
  start();
  await expect.poll(() => (what === "turn" ? prompts() : runs()).length).toBe(1);
  await rewind(session, 0);
  expect((await ended(session)).title).toContain("You stopped it.");
  expect([prompts().length, barOf(session), readFileSync(at("value.txt"), "utf8")]).toEqual([1, undefined, "wrong"]);
  expect(runs().map(Number).filter(isRunning)).toEqual([]);
});

test("a round is rewound by itself", async () => {
  const { session, start, at } = setUp([value("a"), value("b"), value("right")]);
  start();
  await ended(session);
  await rewind(
    session,
    session.thread.entries.findLastIndex(({ purpose }) => purpose === "round"),
  );
  expect([readFileSync(at("value.txt"), "utf8"), session.features.recorder.summary.ending]).toEqual(["b", undefined]);
  expect(session.view.get("draft").text).toMatch(/^Round 3/);
  const outline = new Outline(session.thread);
  const rows = Array.from({ length: outline.update() }, (_, index) => rowAt(outline, index));
  expect(rows.find(({ kind }) => kind === "left").detail).toMatch(/^1 prompt · Round 3/);
});

test("the person's prompts wait for a check, go before the next round, and count as no round", async () => {
  const { session, start, prompts, runs, gate } = setUp([value("a"), {}, {}, value("right")]);
  writeFileSync(gate, "");
  start();
  await expect.poll(runs).toHaveLength(1);
  submit(session, "Why?");
  submit(session, "Really?");
  expect([session.view.get("queue").waitsFor, standing(session)]).toEqual(["The check", "working"]);
  expect(() => session.work.check("commit")).toThrow("The check is still working.");
  rmSync(gate);
  expect((await ended(session)).title).toContain("passed after 2 rounds");
  expect(prompts().slice(1)).toEqual(["Why?", "Really?", expect.stringMatching(/^Round 2/)]);
});

test("the clock stands while a request waits for the person", async () => {
  const { session, window, start } = setUp([value("right", { asks: true })]);
  start();
  await expect.poll(() => barOf(session)?.state).toBe("paused");
  expect(session.saved.get("until.v1").since).toBeUndefined();
  const [question] = window.requests.of(session);
  question.answer(question.options.find(({ kind }) => kind === "allow_once"));
  expect((await ended(session)).until.verdict).toBe("passed");
});

test("it never runs beside the agent's own goal", async () => {
  const { session, start, prompts, runs, gate } = setUp([]);
  writeFileSync(gate, "");
  start();
  await expect.poll(runs).toHaveLength(1);
  submit(session, "/goal All is well");
  rmSync(gate);
  expect((await ended(session)).title).toContain("has a goal of its own now");
  start();
  await expect.poll(() => session.view.get("composerNote")).toContain("Send /goal clear first.");
  submit(session, "/goal clear");
  await expect.poll(() => prompts().length === 3 && !session.turn).toBe(true);
  start();
  expect((await ended(session, 2)).until.verdict).toBe("gaveUp");
});

test("a goal that the agent has set itself ends the check, and the loop can go on once it is met", async () => {
  const [begun, met] = ["begun", "met"].map((name) => join(scratchFolder(), name));
  const { session, start, runs, gate } = setUp([{ goesOn: [begun, met] }, value("right")], { name: "codex-acp" });
  writeFileSync(gate, "");
  start();
  await expect.poll(runs).toHaveLength(1);
  writeFileSync(begun, "");
  expect((await ended(session)).title).toMatch(/^Gave up.*may still have a goal of its own/);
  expect(runs().map(Number).filter(isRunning)).toEqual([]);
  expect(() => session.features.until.extend()).toThrow("a goal of its own");
  rmSync(gate);
  writeFileSync(met, "");
  await expect.poll(() => session.thread.pursuesGoal).toBe(false);
  session.features.until.extend();
  expect((await ended(session, 2)).until.verdict).toBe("passed");
});

test("an agent that wakes up ends the check, which runs again after it and sees what it did to the tests", async () => {
  const [woke, rests] = ["woke", "rests"].map((name) => join(scratchFolder(), name));
  const { session, start, runs, gate, at } = setUp([value("right", { goesOn: [woke, rests] })]);
  writeFileSync(gate, "");
  start();
  await expect.poll(runs).toHaveLength(1);
  writeFileSync(woke, "");
  await expect.poll(() => barOf(session).state).toBe("working");
  await session.features.review.settled();
  rmSync(gate);
  rmSync(at("test/wanted.txt"));
  writeFileSync(rests, "");
  expect((await ended(session)).title).toContain("test/wanted.txt");
  expect(runs()).toHaveLength(2);
});

test("Codex's own turn is known by its first words, if it began before ours had ended", () => {
  const see = codexGoal().updated;
  const status = (type) => ({ _meta: { codex: { threadStatus: { type } } } });
  const seen = [
    ...["active", "idle", "active"].map((type) => see(status(type), true)),
    ...["usage_update", "agent_thought_chunk", "tool_call"].map((sessionUpdate) => see({ sessionUpdate }, false)),
    see(status("idle"), false),
  ];
  expect(seen.map((event) => event?.pursues)).toEqual([...Array(4), true, undefined, false]);
});

test.each([
  ["is pasted or suggested", (command) => asPrompt(`/until ${command}`), "did not type"],
  ["has its command on the next line", (command) => `/until\r\n${command}`, "Type a command after /until"],
  ["is in an untrusted workspace", (command) => `/until ${command}`, "untrusted", catalogOn({ trusted: false })],
])("a /until that %s runs nothing, and stays in the composer", async (_, textFor, note, parts = {}) => {
  const { session, command, runs, prompts } = setUp([], parts);
  submit(session, textFor(command));
  await expect.poll(() => session.view.get("composerNote")).toContain(note);
  expect([session.view.get("draft").text, barOf(session), runs(), prompts()]).toEqual([
    textFor(command),
    undefined,
    [],
    [],
  ]);
});

test("a task that is taken out of the queue ends the loop", async () => {
  const { session, start, runs } = setUp([]);
  await session.work.exclusive("commit", async () => {
    start();
    await expect.poll(() => barOf(session)).toBeDefined();
    session.features.composer.queue.remove(session.view.get("queue").prompts[0].id);
  });
  expect([(await ended(session)).title, runs()]).toEqual([expect.stringContaining("Its task was not sent."), []]);
});

test.each([
  ["deletes the test", { "test/wanted.txt": null }, "test/wanted.txt (deleted)", "-right"],
  ["edits the test", { "test/wanted.txt": "a" }, "test/wanted.txt (edited)", "-right\n+a"],
  ["empties the script", { "check.cjs": "" }, "check.cjs (edited)", '-const fs = require("fs");'],
])("a round that %s has not passed, and the result begins with that", async (_, files, named, lines) => {
  const { session, start } = setUp([value("a"), { files }]);
  start();
  const { title, diff, severity } = await ended(session);
  expect([title, severity, standing(session)]).toEqual([
    `The check itself was changed: ${named}.`,
    "warning",
    "checkChanged",
  ]);
  expect(diff).toContain(lines);
});

test("a test that a round adds to a file is not flagged, though the person has edited that file between rounds", async () => {
  const one = (name) => `test("${name}", () => {\n  check();\n});\n`;
  const plan = [{ files: { "a.test.js": one("old") + one("new") } }, value("right")];
  const { session, start, runs, gate, at } = setUp(plan, { files: { "a.test.js": one("old") } });
  writeFileSync(gate, "");
  start();
  await expect.poll(runs).toHaveLength(1);
  writeFileSync(at("a.test.js"), one("renamed") + one("new"));
  rmSync(gate);
  expect((await ended(session)).until.verdict).toBe("passed");
});

test("a snapshot that is no text is flagged when its bytes change", async () => {
  const plan = [{ files: { "value.txt": "right", "a.js.snap": "\0new" } }];
  const { session, start } = setUp(plan, { files: { "a.js.snap": "\0old" } });
  start();
  expect((await ended(session)).title).toBe("The check itself was changed: a.js.snap (edited).");
});

test("a new test, a test that is put back and the person's own edit are not flagged, but a new test that is then weakened is", async () => {
  const first = { files: { "test/wanted.txt": "odd", "test/new.txt": "strict", "test/more.txt": "strict" } };
  const second = { files: { "test/wanted.txt": "right", "value.txt": "right", "test/more.txt": "lax" } };
  const { session, start, runs, gate, at } = setUp([first, second], { files: { "test/mine.txt": "old" } });
  writeFileSync(gate, "");
  start();
  await expect.poll(runs).toHaveLength(1);
  writeFileSync(at("test/mine.txt"), "new");
  rmSync(gate);
  expect((await ended(session)).title).toBe("The check itself was changed: test/more.txt (edited).");
});
