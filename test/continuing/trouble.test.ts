import { expect, test } from "vitest";
import { Refusal } from "../../src/acp/peer.ts";
import { quirksOf } from "../../src/acp/quirks.ts";
import { readCodexReset } from "../../src/acp/trouble-quirks.ts";

test.each([
  ["OpenCode", { message: "Internal error: You exceeded your current quota, please check your plan." }, "limit"],
  ["OpenCode", { message: "Internal error: The tool was not found" }, undefined],
  ["qwen-code", { code: 429, message: "Rate limit exceeded. Try again later." }, "limit"],
  ["qwen-code", { message: "Internal error", data: { details: "529 The server is overloaded" } }, "unavailable"],
  ["gemini-cli", { code: 500, message: "Model stream ended with an empty response." }, undefined],
  ["some-agent", { code: 429, message: "Rate limit exceeded" }, undefined],
])("%s's error %j has the cause %s", (name, error, cause) => {
  expect(new Refusal(error, quirksOf(name)).trouble?.cause).toBe(cause);
});

test.each([
  ["or try again at 1:05 PM.", new Date(2027, 0, 1, 13, 5).getTime()],
  ["Try again at Jan 3rd, 2027 12:30 AM.", new Date(2027, 0, 3, 0, 30).getTime()],
  ["Quota exceeded.", undefined],
])("Codex's reset in %s is read", (message, time) => {
  expect(readCodexReset(message, new Date(2027, 0, 1, 9))).toBe(time);
});
