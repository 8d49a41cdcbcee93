import { expect, test } from "vitest";
import { modelName } from "../../src/core/thread/controls.ts";
import { textAttachment } from "../../src/host/composer/attachments.ts";
import { setUp } from "./support.ts";

test("a mention's chip goes with its text, comes back with it, and is not sent without it", async () => {
  const { session, composer, type, submit, settled, prompts } = setUp();
  const chips = () => session.view.get("chips").map(({ label }) => label);
  type("See @diff");
  await composer.attach(() => textAttachment("Diff", "file", "the diff"), "@diff");
  await composer.attach(() => textAttachment("Pasted", "file", "the paste"));
  type("See @di");
  expect(chips()).toEqual(["Pasted"]);
  type("See @diff");
  expect(chips()).toEqual(["Diff", "Pasted"]);
  submit("See");
  await settled(1);
  expect(JSON.stringify(prompts())).toContain("the paste");
  expect(JSON.stringify(prompts())).not.toContain("the diff");
});

test.each([
  [{ value: "default", name: "Default (recommended)", description: "Opus" }, "Opus"],
  [{ value: "default", name: "Default", description: "Sonnet 5.5 · Efficient for routine tasks" }, "Sonnet 5.5"],
  [{ value: "default", name: "Default", description: "Whichever model your account is set to use" }, "Default"],
  [{ value: "gpt-5.5", name: "5.5" }, "gpt-5.5"],
  [{ value: "opus", name: "Opus 5.5" }, "Opus 5.5"],
])("the button for the model %j reads %s", (option, name) => {
  expect(modelName(option)).toBe(name);
});
