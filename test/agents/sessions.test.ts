import { expect, onTestFinished, test } from "vitest";
import { machine, submit } from "../support/host.ts";
import { outline, text } from "../support/sessions.ts";
import { realAgent } from "./support/real-agent.ts";

test("Claude keeps the chosen model over a reload, and loses no prompt that Stop overtakes", async () => {
  const agent = await realAgent("claude");
  onTestFinished(() => agent.dispose());
  const { model, tools } = agent;
  const { window } = machine({ agent });
  const before = window();
  const first = before.add();
  await first.setControl("model", "haiku");
  await first.setControl("mode", "plan");
  // Claude plans with a stronger model than Haiku, and reports that as the session's.
  await first.prompt(text("Think it over"));
  await before.close();

  const session = await window().history.restore(first.id);
  await session.setControl("mode", "default");
  model.script({ call: tools.shell("touch made.txt") });
  submit(session, "Make a file");
  await expect.poll(() => session.need).toBe("permission");
  expect(model.models.at(-1)).toContain("haiku");

  submit(session, "Call it marmalade", { now: true });
  await session.stop();
  const [waiting] = session.view.get("queue").prompts;
  expect(waiting).toMatchObject({ preview: "Call it marmalade", problem: expect.stringContaining("Not delivered") });
  expect(outline(session)).not.toContain("user: Call it marmalade");
  session.features.composer.queue.resume();
  await expect.poll(() => model.requests.at(-1).match(/marmalade/g)).toHaveLength(1);
});
