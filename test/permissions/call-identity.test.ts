import { expect, test } from "vitest";
import { quirksOf } from "../../src/acp/quirks.ts";
import { applyEvent } from "../../src/core/thread/reducer.ts";
import { createThread } from "../../src/core/thread/thread.ts";

const announce = (title, more) => ({ type: "tool", id: "t", announced: true, title, ...more });
const DONE = { type: "tool", id: "t", status: "completed" };

function cards(...events) {
  const thread = createThread();
  for (const event of events) applyEvent(thread, event);
  return thread.entries;
}

test.each([
  ["another call", [announce("rm -rv drafts"), DONE, announce("ls")], ["rm -rv drafts", "ls"]],
  ["one that comes finished", [announce("rm a"), DONE, announce("ls", { status: "completed" })], ["rm a", "ls"]],
  ["the same call run again", [announce("ls"), DONE, announce("ls")], ["ls", "ls"]],
  ["a repeated report", [announce("ls"), DONE, announce("ls", { status: "completed" })], ["ls"]],
  ["a late first report", [DONE, announce("ls")], ["ls"]],
  ["a call that still runs", [announce("Shell"), announce("ls")], ["ls"]],
])("with an id that this turn has used, %s has the right cards", (_, events, titles) => {
  expect(cards(...events).map(({ title }) => title)).toEqual(titles);
});

test("two calls with one id keep their own output", () => {
  const run = (title) => [
    announce(title, { content: [{ type: "terminal", id: "t" }] }),
    { type: "terminal", id: "t", append: `of ${title}` },
    DONE,
  ];
  expect(cards(...run("rm"), ...run("ls")).map(({ content }) => content[0].output)).toEqual(["of rm", "of ls"]);
});

test.each([
  [0, "completed"],
  [3, "failed"],
])("a command of OpenCode's with exit code %i is shown as %s", (exit, status) => {
  const update = { sessionUpdate: "tool_call_update", status: "completed", rawOutput: { metadata: { exit } } };
  expect(quirksOf("OpenCode").rewrite(update, true).status).toBe(status);
});
