import { expect, test } from "vitest";
import { quirksOf } from "../../src/acp/quirks.ts";
import { Refusal } from "../../src/acp/refusal.ts";
import { readClaudeReset, readCodexReset } from "../../src/acp/trouble-quirks.ts";

const CODEX = "@agentclientprotocol/codex-acp";

test.each([
  ["OpenCode", { message: "Internal error: You exceeded your current quota, please check your plan." }, "limit"],
  ["OpenCode", { message: "Internal error: The tool was not found" }, undefined],
  ["qwen-code", { code: 429, message: "Rate limit exceeded. Try again later." }, "limit"],
  ["qwen-code", { message: "Internal error", data: { details: "529 The server is overloaded" } }, "unavailable"],
  ["gemini-cli", { code: 500, message: "Model stream ended with an empty response." }, undefined],
  ["some-agent", { code: 429, message: "Rate limit exceeded" }, undefined],
  ["some-agent", { code: -32003, message: "No more for today" }, "limit"],
  ["some-agent", { code: -32004, message: "Busy" }, "unavailable"],
  [CODEX, { message: "Selected model is at capacity. Please try a different model." }, "unavailable"],
  [CODEX, { message: "We’re currently experiencing high demand, which may cause temporary errors." }, "unavailable"],
  [CODEX, { message: "You’ve hit your usage limit." }, "limit"],
  [CODEX, { message: "Quota exceeded. Check your plan and billing details." }, "limit"],
  [CODEX, { message: "rate limit exceeded: slow down" }, "limit"],
])("%s's error %j has the cause %s", (name, error, cause) => {
  expect(new Refusal(error, quirksOf(name)).trouble?.cause).toBe(cause);
});

test.each([
  ["2027-01-01T13:05:00Z", Date.UTC(2027, 0, 1, 13, 5)],
  ["soon", undefined],
])("a quota error's reset at %s is read, from any agent", (resetsAt, time) => {
  const error = { code: -32003, message: "No more", data: { poolId: "plan", resetsAt } };
  expect(new Refusal(error).trouble).toEqual({ cause: "limit", resetsAt: time });
});

test.each([
  ["or try again at 1:05 PM.", new Date(2027, 0, 1, 13, 5).getTime()],
  ["Try again at Jan 3rd, 2027 12:30 AM.", new Date(2027, 0, 3, 0, 30).getTime()],
  ["Quota exceeded.", undefined],
])("Codex's reset in %s is read", (message, time) => {
  expect(readCodexReset(message, new Date(2027, 0, 1, 9))).toBe(time);
});

const { timeZone } = new Intl.DateTimeFormat().resolvedOptions();

test.each([
  [`resets 3:46pm (${timeZone})`, new Date(2027, 0, 1, 15, 46).getTime()],
  [`resets 3am (${timeZone})`, new Date(2027, 0, 2, 3).getTime()],
  [`resets Jan 5, 12am (${timeZone})`, new Date(2027, 0, 5).getTime()],
  [`resets Jan 5, 2028 at 1:05pm (${timeZone})`, new Date(2028, 0, 5, 13, 5).getTime()],
  ["resets 3am (Another/Zone)", undefined],
  ["Credit balance is too low", undefined],
])("Claude's reset in %s is read", (message, time) => {
  expect(readClaudeReset(message, new Date(2027, 0, 1, 9))).toBe(time);
});

test("Codex's quota error has the reset of its sentence, unless its data has one", () => {
  const error = { code: -32003, message: "Try again at Jan 3rd, 2027 12:30 AM." };
  const resetOf = (data) => new Refusal({ ...error, data }, quirksOf(CODEX)).trouble.resetsAt;
  expect(resetOf({})).toBe(new Date(2027, 0, 3, 0, 30).getTime());
  expect(resetOf({ resetsAt: "2027-01-01T13:05:00Z" })).toBe(Date.UTC(2027, 0, 1, 13, 5));
});

test("an unknown agent's wrapped error is its sentence, and no cause is guessed", () => {
  const body = JSON.stringify({ detail: "You have reached the 5-hour usage limit." });
  const { message, trouble } = new Refusal({ code: -32603, message: `Agent error: ${JSON.stringify(`402 ${body}`)}` });
  expect([message, trouble]).toEqual(["Agent error: 402 You have reached the 5-hour usage limit.", undefined]);
});
