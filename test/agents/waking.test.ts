import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { allow, questionOf, relayMachine } from "../relay/machine.ts";
import { snapshot, writeFiles } from "../review/workspace.ts";
import { agreeing } from "../support/host.ts";
import { scratchFolder, text } from "../support/sessions.ts";
import { realAgent } from "./support/real-agent.ts";

test("what claude wakes to do with no window is listed and undone, and what the person did before is not", async () => {
  const agent = await realAgent("claude");
  onTestFinished(() => agent.dispose());
  const { model, tools } = agent;
  const machine = relayMachine({ agent }, { questions: agreeing });
  const [{ cwd }, signals] = [machine, scratchFolder()];
  const window = machine.window();
  const session = window.add();
  await session.setControl("mode", "acceptEdits");
  const input = {
    command: `until [ -e "${signals}/over" ]; do sleep 0.1; done; touch "${signals}/seen"`,
    run_in_background: true,
  };
  const calls = [tools.create(join(cwd, "made"), "new"), tools.shell("touch by-a-command")];
  const held = model.hold({ call: { name: "Bash", input } }, { say: "Started." }, ...calls.map((call) => ({ call })));
  const turn = session.prompt(text("Go"));
  allow(await questionOf(window, session));
  await turn;
  writeFiles(cwd, { mine: "mine\n" });
  await window.close();
  writeFiles(signals, { over: "" });
  await held;
  expect(existsSync(join(cwd, "by-a-command"))).toBe(true);

  const { session: back } = await machine.reopen(session.id);
  await expect.poll(() => back.state).toBe("working");
  await back.stop();
  const { review } = back.features;
  await review.settled();
  expect(review.files().map(({ label }) => label)).toEqual(["by-a-command", "made"]);
  await review.undo.lastTurn();
  expect(snapshot(cwd)).toEqual({ mine: "- mine\n" });
});
