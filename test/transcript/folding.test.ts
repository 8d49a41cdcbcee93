import { expect, test } from "vitest";
import { Finder } from "../../src/core/transcript/find.ts";
import { describeDuration } from "../../src/core/transcript/wording.ts";
import { call, outlineOf, prompt, rowsOf, say, sketch } from "./rows.ts";

const end = (at) => ({ type: "turnEnd", reason: "end_turn", at });
const edit = (id, path = id, more = {}) =>
  call(id, "edit", { edits: [{ path, added: 1, removed: 0, preview: [] }], ...more });
const run = (id, command, status = "completed", more = {}) =>
  call(id, "execute", { title: command, command, status, ...more });

test("a finished turn is one line above its answer, and opens to all its steps", () => {
  const steps = [
    say("Looking"),
    edit("a"),
    run("1", "npm test", "failed"),
    edit("again", "a"),
    edit("b"),
    run("2", "npm test"),
  ];
  const running = [prompt("Fix it", 1000), ...steps, say("Fixed")];
  expect(sketch(outlineOf(running))).toHaveLength(8);
  const outline = outlineOf([...running, end(125_000)], { live: true });
  expect(sketch(outline)).toEqual([
    "prompt",
    "Worked for 2 min: 2 files · 2 commands, 1 failed at first",
    "npm test",
    "Fixed",
    "turnEnd",
  ]);
  outline.setOpen(rowsOf(outline)[1].key, true);
  expect(sketch(outline)).toHaveLength(10);
});

test("failures that nothing made good, rejections, plans, steering and what still runs stay in view", () => {
  const outline = outlineOf([
    prompt("Go"),
    { type: "plan", id: "plan", items: [] },
    call("Look", "fetch"),
    run("1", "npm run lint"),
    run("2", "npm run lint", "failed"),
    run("3", "npm test", "completed", { content: [{ type: "terminal", id: "t" }] }),
    { type: "terminal", id: "t", exit: { code: 1 } },
    run("4", "npm test -- one"),
    run("5", "rm -r x", "failed", { permission: { decision: "rejected" } }),
    call("Leave planning", "switch_mode"),
    { ...prompt("Also this"), steering: true },
    run("6", "npm run dev", "in_progress"),
    say("Done"),
    { ...end(), background: ["6"] },
  ]);
  expect(sketch(outline).slice(1, -1)).toEqual([
    "Worked: 5 commands, 2 failed",
    ...[
      "plan",
      "npm run lint",
      "npm test",
      "npm test -- one",
      "rm -r x",
      "Leave planning",
      "prompt",
      "npm run dev",
      "Done",
    ],
  ]);
});

const keptOf = (...steps) => sketch(outlineOf([prompt("Go"), edit("a"), edit("b"), ...steps, end()])).slice(2, -1);

test.each([
  ["npx ava 2>&1 | tail -20", "npx ava --verbose 2>&1 | tail -5"],
  ["npx ava test/a.js", "cd /project && npx ava"],
  ["npm run test", "CI=1 npm test && echo done"],
  ["npx vitest run a.test.ts", "npx tsc && npx vitest a.test.ts"],
  ["node check.js", "node check.js 2>&1 | head"],
])("after `%s` fails and `%s` passes, only the last result is in view", (first, last) => {
  expect(keptOf(run("1", first, "failed"), edit("c"), run("2", last))).toEqual([last]);
});

test.each([
  ["npx ava", "npx ava test/a.js"],
  ["node --test", "node --test --test-name-pattern=sum"],
  ["cd a && npm test", "cd b && npm test"],
  ["npx tsc && npm test", "npm test"],
  ["npm test", "npm run lint"],
])("a failure of `%s` stays in view above `%s`, which ran something else or less", (first, last) => {
  expect(keptOf(run("1", first, "failed"), edit("c"), run("2", last))).toEqual([first, last]);
});

test("of several failures of one command only the last shows, and a check that an edit follows is no result", () => {
  expect(keptOf(run("1", "npm test", "failed"), run("2", "npm test | tail", "failed"))).toEqual(["npm test | tail"]);
  expect(keptOf(run("1", "npm test"), run("2", "git status"))).toEqual(["npm test"]);
  expect(keptOf(run("1", "npm test"), edit("c"))).toEqual([]);
  expect(keptOf(run("1", "ls a", "failed"), run("2", "ls b"))).toEqual(["ls a"]);
});

test("failed reads and edits are counted", () => {
  const steps = [call("r", "read", { status: "failed" }), edit("1", "a", { status: "failed" }), edit("2", "a")];
  expect(sketch(outlineOf([prompt("Go"), ...steps, end()])).slice(1, -1)).toEqual([
    "Worked: 1 file · 1 edit failed at first · 1 read failed",
    "r",
  ]);
});

test("a turn whose end has no time says none, and one step is not worth a fold", () => {
  expect(sketch(outlineOf([prompt("Go", 5), edit("a"), edit("b"), end()]))[1]).toBe("Worked: 2 files");
  expect(sketch(outlineOf([prompt("Go"), edit("a"), say("Done"), end()]))).toEqual(["prompt", "a", "Done", "turnEnd"]);
});

test("the turns of an agent's replay fold too, the last once the replay is over", () => {
  const turn = (n) => [say("Why?", { role: "user" }), call(`a${n}`, "read"), call(`b${n}`, "fetch"), say("So")];
  const folded = ["prompt", "Worked: 2 steps", "So"];
  expect(sketch(outlineOf([...turn(1), ...turn(2)], { live: true }))).toEqual([...folded, "prompt", "a2", "b2", "So"]);
  expect(sketch(outlineOf([...turn(1), ...turn(2), { type: "settled" }], { live: true }))).toEqual([
    ...folded,
    ...folded,
  ]);
});

test("an edit that is worked out after the turn's end still counts", () => {
  const late = { type: "tool", id: "b", edits: [{ path: "b", preview: [] }] };
  const outline = outlineOf([prompt("Go"), edit("a"), call("b", "edit"), end(), late], { live: true });
  expect(sketch(outline)[1]).toBe("Worked: 2 files");
});

test("find opens the turn that hides its match, and no other", () => {
  const outline = outlineOf([prompt("Go"), edit("a"), edit("needle"), say("The answer"), end()]);
  new Finder().find(outline, "answer", 0);
  expect(sketch(outline)).not.toContain("needle");
  const { current } = new Finder().find(outline, "needle", 0);
  expect(sketch(outline)[current.row]).toBe("needle");
});

test("an error that the agent first said as a message shows once", () => {
  const failed = { type: "turnEnd", reason: "error", error: "Internal error: API Error: 400 bad request" };
  const shown = (words) => sketch(outlineOf([prompt("Go"), say(words), failed], { live: true }));
  expect(shown("API Error: 400 bad request")).toEqual(["prompt", "turnEnd"]);
  expect(shown("I will look")).toEqual(["prompt", "I will look", "turnEnd"]);
  const ofOwnWork = { type: "notice", severity: "error", title: "API Error: 529 Overloaded" };
  expect(sketch(outlineOf([say("API Error: 529"), ofOwnWork], { live: true }))).toEqual([ofOwnWork.title]);
});

test("durations", () => {
  expect([200, 59_900, 95_000, 3_599_000].map((ms) => describeDuration(ms))).toEqual([
    "1 s",
    "59 s",
    "2 min",
    "1 h 0 min",
  ]);
  expect(describeDuration(95_000, { exact: true })).toBe("1 min 35 s");
});
