import { expect, onTestFinished, test } from "vitest";
import { checkAgent } from "../../src/host/checks/protocol-checks.ts";
import { realAgent } from "./support/real-agent.ts";

test("Check Agent finds the private methods of Qwen Code, and no fault that it does not have", async () => {
  const agent = await realAgent("qwen");
  onTestFinished(agent.dispose);
  const { model, tools } = agent;
  const file = () => /Create the file (.*?) with/.exec(model.requests.at(-1))[1];
  model.script({ say: "ready" }, { call: tools.shell("touch held") }, () => ({ call: tools.create(file(), "ok") }));

  const options = { clientVersion: "0", signal: new AbortController().signal, onProgress() {} };
  const { results } = await checkAgent({ launch: { ...agent.entry, protocol: 1 }, mayPrompt: true }, options);
  expect(results.filter(({ status }) => status === "failed")).toEqual([
    expect.objectContaining({ detail: expect.stringMatching(/qwen\/notify.*must begin with "_"/) }),
  ]);
  const skipped = results.filter(({ status }) => status === "skipped");
  expect(skipped.map(({ name }) => name.split(" ")[0])).toEqual(["Close", "Fork", "Fork", "Delete"]);
});
