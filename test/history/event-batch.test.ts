import fc from "fast-check";
import { expect, test } from "vitest";
import { MASK } from "../../src/base/mask.ts";
import { EventBatch } from "../../src/core/history/event-batch.ts";
import { Masker } from "../../src/core/masker.ts";
import { applyEvent } from "../../src/core/thread/reducer.ts";
import { createThread } from "../../src/core/thread/thread.ts";
import { chunk, prompt, text, turnEnd } from "./support.ts";

const KEY = "sk-live-0123456789s";
const WRITE = "write";

/** Gives the live thread, the events as written, and the thread that those reduce to. */
function journalled(steps) {
  const masker = new Masker();
  masker.remember(KEY);
  const batch = new EventBatch(masker);
  const live = createThread();
  const written = [];
  for (const step of steps) {
    if (step === WRITE) {
      written.push(...batch.take());
      continue;
    }
    const before = live.entries.length;
    applyEvent(live, step);
    batch.add(step, live.entries.length > before);
  }
  written.push(...batch.take({ final: true }));
  const stored = createThread();
  for (const event of JSON.parse(JSON.stringify(written))) applyEvent(stored, event);
  return { live, written, stored };
}

const words = fc.constantFrom("s", "k", "sk-", "-l", "word ", "");
const ids = fc.constantFrom("a", "b");
const optional = (arbitrary) => fc.option(arbitrary, { nil: undefined });
const image = fc.constant({ type: "image", mimeType: "image/png", data: "AAAA" });
const toolBlock = fc.oneof(
  words.map(text),
  ids.map((id) => ({ type: "terminal", id })),
  words.map((newText) => ({ type: "diff", path: "/f", newText })),
);
const event = (type, fields) => fc.record({ type: fc.constant(type), ...fields });
const steps = fc.array(
  fc.oneof(
    fc.constant(WRITE),
    fc.constantFrom(prompt("go"), turnEnd, { type: "usage", usage: { used: 1 } }, { type: "notice", title: "n" }),
    {
      weight: 4,
      arbitrary: event("chunk", {
        role: fc.constantFrom("agent", "agent", "thought", "user"),
        id: optional(ids),
        parentId: optional(fc.constant("p")),
        content: fc.oneof({ weight: 6, arbitrary: words.map(text) }, image),
      }),
    },
    event("message", { role: fc.constant("agent"), id: ids, content: words.map((word) => [text(word)]) }),
    {
      weight: 3,
      arbitrary: event("tool", {
        id: ids,
        announced: optional(fc.constant(true)),
        asks: optional(fc.constant(true)),
        title: optional(fc.constantFrom("ls", "pwd")),
        status: optional(fc.constantFrom("in_progress", "completed")),
        content: optional(fc.array(toolBlock, { maxLength: 2 })),
      }),
    },
    event("toolContent", { id: ids, content: toolBlock }),
    event("terminal", {
      id: ids,
      output: optional(words),
      append: optional(words),
      exit: optional(fc.constant({ code: 0 })),
    }),
  ),
  { maxLength: 40, size: "max" },
);

test("merged and held-back events reduce to the thread that was shown", () => {
  fc.assert(
    fc.property(steps, (steps) => {
      const { live, stored } = journalled(steps);
      expect(stored.entries).toEqual(live.entries);
    }),
    { seed: 5, numRuns: 2000 },
  );
});

test("two quick calls with one id and one title stay two", () => {
  const call = [
    { type: "tool", id: "a", announced: true, title: "ls", status: "pending" },
    { type: "tool", id: "a", status: "completed" },
  ];
  expect(journalled([...call, ...call]).stored.entries).toHaveLength(2);
});

test("a run of chunks is written as one event", () => {
  const { written } = journalled(Array.from({ length: 500 }, () => chunk("word ")));
  expect(written).toEqual([chunk("word ".repeat(500))]);
});

test.each([
  ["a message", (part) => chunk(part)],
  ["a terminal's output", (part) => ({ type: "terminal", id: "t", append: part })],
  ["a call's result", (part) => ({ type: "toolContent", id: "call", content: text(part) })],
])("a key is masked wherever chunks and writes split it in %s", (_, toEvent) => {
  const whole = `use ${KEY} now`;
  const call = { type: "tool", id: "call", content: [{ type: "terminal", id: "t" }] };
  const between = [WRITE, { type: "usage", usage: { used: 1 } }, { type: "tool", id: "call", status: "in_progress" }];
  for (let first = 0; first < whole.length; first++) {
    for (let second = first; second < whole.length; second++) {
      const parts = [whole.slice(0, first), whole.slice(first, second), whole.slice(second)];
      const { stored } = journalled([call, ...parts.flatMap((part) => [toEvent(part), ...between])]);
      expect(JSON.stringify(stored.entries)).toContain(`use ${MASK} now`);
    }
  }
});
