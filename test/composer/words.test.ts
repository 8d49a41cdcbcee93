import { expect, test } from "vitest";
import { commandOf, matchCommands } from "../../src/core/composer/commands.ts";
import { summarizeUsage } from "../../src/core/composer/usage.ts";

const commands = ["security-review", "review-pr", "review", "init"].map((name) => ({ name, description: "" }));

test("the very command comes first, then those that begin with the word", () => {
  expect(matchCommands(commands, "review").map(({ name }) => name)).toEqual(["review", "review-pr", "security-review"]);
  expect([commandOf(commands, "/init now")?.name, commandOf(commands, "/in now")]).toEqual(["init", undefined]);
});

test("usage shows the share of the context, the cost with its currency, and the plan's limits", () => {
  const usage = {
    used: 180_000,
    size: 200_000,
    cost: { amount: 0.0123, currency: "EUR" },
    limits: [{ name: "5 hours", used: 0.4 }],
  };
  expect(summarizeUsage(usage, "en-US")).toEqual({
    fullness: 0.9,
    nearlyFull: true,
    short: "90%",
    details: [
      { name: "Context", value: "180,000 of 200,000 tokens" },
      { name: "Cost", value: "0.0123 EUR" },
      { name: "5 hours", value: "40% used" },
    ],
  });
});

test("usage with size 0 is tokens without a percentage, and no usage is nothing", () => {
  expect(summarizeUsage({ used: 1200, size: 0 }, "en-US")).toMatchObject({ fullness: undefined, short: "1.2K tokens" });
  expect(summarizeUsage({ account: "" })).toBeUndefined();
});
