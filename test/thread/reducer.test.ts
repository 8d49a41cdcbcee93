import { expect, test } from "vitest";
import { applyEvent } from "../../src/core/thread/reducer.ts";
import { createThread } from "../../src/core/thread/thread.ts";
import { TERMINAL_OUTPUT_LIMIT } from "../../src/core/thread/tools.ts";

const text = (words) => ({ type: "text", text: words });
const prompt = (id, more) => ({ type: "prompt", id, content: [text(id)], at: 0, ...more });
const chunk = (words, more) => ({ type: "chunk", role: "agent", content: text(words), ...more });
const tool = (more) => ({ type: "tool", id: "t", ...more });
const END = { type: "turnEnd", reason: "end_turn" };

function freeze(value) {
  if (typeof value === "object" && value) for (const inner of Object.values(Object.freeze(value))) freeze(inner);
  return value;
}

/** Events are frozen, so every test also shows that the reducer leaves them as they are. */
function reduce(...events) {
  const thread = createThread();
  const changed = events.map((event) => applyEvent(thread, freeze(event)));
  return { ...thread, changed };
}

test("chunks join until something else comes between them", () => {
  const { entries, changed } = reduce(chunk("a"), chunk("b"), tool(), chunk("c"), END, chunk("late"));
  expect(entries).toMatchObject([
    { content: [text("ab")] },
    {},
    { content: [text("c")] },
    END,
    { content: [text("late")] },
  ]);
  expect(changed).toEqual([[0], [0], [1], [2], [1, 3], [4]]);
});

test("a subagent's work does not split its parent's message", () => {
  const { entries } = reduce(chunk("a"), chunk("x", { parentId: "p" }), tool({ parentId: "p" }), chunk("b"));
  expect(entries).toMatchObject([{ content: [text("ab")] }, { parentId: "p" }, { parentId: "p" }]);
});

test("a message can be replaced and then extended", () => {
  const whole = { type: "message", role: "agent", id: "m", content: [text("new")] };
  expect(reduce(chunk("old", { id: "m" }), whole, chunk("!", { id: "m" })).entries).toMatchObject([
    { content: [text("new!")] },
  ]);
});

test.each([
  ["live", prompt("2")],
  ["replayed", chunk("2", { role: "user" })],
])("ids that come again in a later %s turn get new entries", (_, next) => {
  const turn = (output) => [
    chunk(output, { id: "m" }),
    tool({ announced: true, status: "completed", content: [{ type: "terminal", id: "t" }] }),
    { type: "terminal", id: "t", append: output },
    { type: "plan", id: "p", markdown: output },
  ];
  const shown = (output) => [{ content: [text(output)] }, { content: [{ output }] }, { markdown: output }];
  expect(reduce(...turn("one"), next, ...turn("two")).entries).toMatchObject([...shown("one"), {}, ...shown("two")]);
});

test("steering begins no turn", () => {
  const { entries, turnStart } = reduce(
    prompt("1"),
    tool(),
    prompt("2", { steering: true }),
    tool({ announced: true }),
  );
  expect(entries.map(({ turnId }) => turnId)).toEqual(["1", undefined, undefined]);
  expect(turnStart).toBe(0);
});

test("a proposed diff stays readable after an error has replaced it", () => {
  const diff = { type: "diff", path: "/a", newText: "b" };
  const { entries } = reduce(tool({ content: [diff] }), tool({ content: [text("No")] }), tool({ content: [] }));
  expect(entries).toMatchObject([{ content: [], proposal: [diff] }]);
});

test("background work outlives its turn with what is nested in it, until all has settled", () => {
  const events = [
    { type: "subagent", id: "s" },
    tool({ parentId: "s" }),
    { type: "compaction", id: "c" },
    { ...END, background: ["s"] },
  ];
  const statuses = ({ entries }) => entries.map(({ status }) => status);
  expect(statuses(reduce(...events))).toEqual(["in_progress", "pending", "cancelled", undefined]);
  const settled = reduce(...events, { type: "settled" });
  expect(statuses(settled)).toEqual(["cancelled", "cancelled", "cancelled", undefined]);
  expect(settled.changed.at(-1)).toEqual([0, 1]);
});

test("terminal output is kept before its call comes, and is bounded", () => {
  const flood = { type: "terminal", id: "t", append: "x".repeat(TERMINAL_OUTPUT_LIMIT) };
  const { entries } = reduce(
    flood,
    flood,
    { ...flood, append: "end" },
    tool({ content: [{ type: "terminal", id: "t" }] }),
  );
  const [{ output, truncated }] = entries[0].content;
  expect([output.length, output.slice(-4), truncated]).toEqual([TERMINAL_OUTPUT_LIMIT, "xend", true]);
});

test("usage is merged, and a prompt withdraws the suggestions", () => {
  const cost = { amount: 1, currency: "USD" };
  const thread = reduce(
    { type: "usage", usage: { used: 1, cost } },
    { type: "usage", usage: { used: 2, cost: undefined } },
    { type: "suggestions", suggestions: [[text("next")]] },
    prompt("1"),
  );
  expect(thread).toMatchObject({ usage: { used: 2, cost }, suggestions: [] });
});
