import { setImmediate } from "node:timers/promises";
import { expect, test } from "vitest";
import { claudeSteering, codexSteering } from "../../src/acp/steering-quirks.ts";

const words = (text) => [{ type: "text", text }];

test("Claude has the steering prompt that it repeats, and gives no sign until it has repeated any message", () => {
  const { follow, notified } = claudeSteering();
  const repeat = (text) =>
    notified("_claude/sdkMessage", { message: { type: "user", message: { content: words(text) } } });
  const prompts = [follow(words("Use tabs")), follow(words("Be brief"))];
  expect(prompts.map((has) => has())).toEqual([undefined, undefined]);
  repeat("The turn's own prompt");
  expect(prompts.map((has) => has())).toEqual([false, false]);
  repeat("Use tabs");
  expect(prompts.map((has) => has())).toEqual([true, false]);
});

test.each([
  ["repeats its prompt", ({ notified }) => notified("_claude/sdkMessage", { message: { type: "user" } })],
  ["answers", ({ updated }) => updated({ sessionUpdate: "agent_thought_chunk" })],
])("Claude's turn can be steered once it %s", async (_, begin) => {
  const quirk = claudeSteering();
  const isReady = () => Promise.race([quirk.whenReady().then(() => true), setImmediate(false)]);
  quirk.prompted();
  quirk.updated({ sessionUpdate: "available_commands_update" });
  expect(await isReady()).toBe(false);
  begin(quirk);
  expect(await isReady()).toBe(true);
  quirk.prompted();
  expect(await isReady()).toBe(false);
});

test("with a command left running, Codex has a steering prompt once its next answer begins", () => {
  const { follow, updated } = codexSteering();
  const has = follow(words("Use tabs"));
  updated({ sessionUpdate: "agent_message_chunk" });
  updated({ sessionUpdate: "tool_call", toolCallId: "server", status: "in_progress" });
  updated({ sessionUpdate: "usage_update" });
  expect(has()).toBe(false);
  updated({ sessionUpdate: "agent_thought_chunk" });
  expect(has()).toBe(true);
});

test("Codex has a steering prompt at the report that follows a cancelled question, before the call's end", () => {
  const { follow, updated, cancelled } = codexSteering();
  const has = follow(words("Use tabs"));
  updated({ sessionUpdate: "tool_call", toolCallId: "asked", status: "in_progress" });
  cancelled("asked");
  expect(has()).toBe(false);
  updated({ sessionUpdate: "usage_update" });
  expect(has()).toBe(true);
});

test.each([
  [1, true],
  [null, false],
])("after a command that failed with the exit code %j, Codex has a steering prompt: %j", (exit_code, expected) => {
  const { follow, updated } = codexSteering();
  updated({ sessionUpdate: "tool_call", toolCallId: "run", status: "in_progress" });
  const has = follow(words("Use tabs"));
  const _meta = { terminal_exit: { exit_code } };
  updated({ sessionUpdate: "tool_call_update", toolCallId: "run", status: "failed", _meta });
  updated({ sessionUpdate: "usage_update" });
  expect(has()).toBe(expected);
});
