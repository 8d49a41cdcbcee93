import { existsSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { allow, questionOf, relayMachine } from "../relay/machine.ts";
import { forkSession } from "../support/derive.ts";
import { submit } from "../support/host.ts";
import { text } from "../support/sessions.ts";
import { FAILURES, RESETS_AT } from "./support/failing-provider.ts";
import { impatientAgent } from "./support/impatient-agent.ts";
import { realAgent } from "./support/real-agent.ts";

test("codex is seen to work toward a goal between prompts, and only then, until it is stopped", async () => {
  const agent = await realAgent("codex", { onDefaults: true });
  onTestFinished(() => agent.dispose());
  const machine = relayMachine({ agent });
  const window = machine.window();
  const session = window.add();
  await session.prompt(text("Hello"));
  await session.prompt(text("Hello again"));
  expect(session.thread.pursuesGoal).toBeUndefined();
  const held = agent.model.hold({ say: "Begun." }, { think: "More is needed.", call: agent.tools.read("notes.txt") });
  await session.prompt(text("/goal Finish"));
  await expect.poll(() => session.thread.pursuesGoal).toBe(true);
  await held;
  expect(session.state).toBe("working");
  const heldAgain = agent.model.hold({ say: "Begun anew." });
  submit(session, "/goal Finish sooner");
  await heldAgain;
  await expect.poll(() => session.ownWork).toEqual({ is: "working" });

  await window.close();
  const { session: back } = await machine.reopen(session.id);
  await expect.poll(() => back.state).toBe("working");
  const asked = agent.model.requests.length;
  await back.stop();
  expect([back.state, agent.model.requests.length]).toEqual(["idle", asked]);
});

test("a goal that codex's model has set gets the card at a limit, goes on, and is not called finished when blocked", async () => {
  const agent = await impatientAgent("codex");
  agent.provider.rewrite = (answer) => answer.replace(/"name":"\w+_goal"/g, '"namespace":"goals",$&');
  const window = relayMachine({ agent }).window();
  const session = window.add();
  const news = [];
  window.attention.onNews((_, call) => news.push(call));
  const reachLimit = () => {
    agent.provider.failure = FAILURES.codex.limit;
    return { say: "More is needed." };
  };
  agent.model.script({ call: { name: "create_goal", input: { objective: "Win" } } }, { say: "Set." }, reachLimit);
  submit(session, "Make it your goal to win");
  await expect.poll(() => session.view.get("interruption")).toMatchObject({ cause: "limit", resetsAt: RESETS_AT });

  agent.provider.failure = undefined;
  const block = { call: { name: "update_goal", input: { status: "blocked" } } };
  agent.model.script({ say: "Again." }, block, { say: "I am stuck." });
  session.features.continuing.continueNow();
  await expect.poll(() => JSON.stringify(session.thread.entries.at(-1))).toContain("I am stuck.");
  await expect.poll(() => [news.at(-1), session.thread.goal]).toEqual(["goalEnded", "over"]);
  expect(session.view.get("interruption")).toBeUndefined();
});

test("a fork of codex's interrupted goal sets that goal again, since its copy has none", async () => {
  const agent = await impatientAgent("codex");
  const window = relayMachine({ agent }).window();
  const session = window.add();
  agent.model.script({ say: "Begun." }, () => {
    agent.provider.failure = FAILURES.codex.limit;
    return { say: "More is needed." };
  });
  submit(session, "/goal Win the race");
  await expect.poll(() => session.view.get("interruption")?.cause).toBe("limit");
  const fork = await forkSession(window, session);
  await expect.poll(() => fork.live && !fork.saved.get("needsHandOver")).toBe(true);
  agent.provider.failure = undefined;
  const held = agent.model.hold({ say: "Again." });
  fork.features.continuing.continueNow();
  await held;
  await expect.poll(() => fork.thread.pursuesGoal).toBe(true);
  await fork.stop();
});

async function codexAfterFullAccess() {
  const agent = await realAgent("codex", { onDefaults: true });
  onTestFinished(() => agent.dispose());
  const machine = relayMachine({ agent });
  const session = machine.window().add();
  await session.setControl("mode", "agent-full-access");
  await session.prompt(text("Hello"));
  return { agent, machine, session };
}

test("a goal of codex's asks before it edits in the mode that says so, also after a prompt with full access", async () => {
  const { agent, machine, session } = await codexAfterFullAccess();
  await session.setControl("mode", "read-only");
  const made = join(machine.cwd, "made");
  // The empty prompt that goes first may get as far as the model.
  const call = agent.tools.create(made, "new");
  agent.model.script({ call }, { call });
  submit(session, "/goal Finish");
  await expect.poll(() => session.need).toBe("permission");
  expect(existsSync(made)).toBe(false);
  await session.release(0);
});

test("a mode that is chosen in the middle of codex's goal holds at once", async () => {
  const { agent, machine, session } = await codexAfterFullAccess();
  const held = agent.model.hold({ say: "Begun." });
  await session.prompt(text("/goal Finish"));
  await held;
  await expect.poll(() => session.ownWork).toEqual({ is: "working" });
  const made = join(machine.cwd, "made");
  const call = agent.tools.create(made, "new");
  agent.model.script({ call }, { call });
  await session.setControl("mode", "read-only");
  await expect.poll(() => session.need).toBe("permission");
  expect(existsSync(made)).toBe(false);
  await session.release(0);
});

test("claude is seen to work when a command's end wakes it, until it is stopped, at a limit or signed out", async () => {
  const agent = await impatientAgent("claude");
  const machine = relayMachine({ agent });
  const window = machine.window();
  const session = window.add();
  async function runUntil(file) {
    const input = { command: `until [ -e ${file} ]; do sleep 0.1; done; touch seen`, run_in_background: true };
    const held = agent.model.hold({ call: { name: "Bash", input } }, { say: "Started." });
    const turn = session.prompt(text("Go"));
    allow(await questionOf(window, session));
    await turn;
    expect(session.state).toBe("idle");
    return { held };
  }
  const { held } = await runUntil("over");
  machine.touch("over");
  await held;
  await expect.poll(() => session.state).toBe("working");
  await session.stop();
  expect([session.state, session.view.get("interruption")]).toEqual(["idle", undefined]);

  await runUntil("again");
  agent.provider.failure = FAILURES.claude.limit;
  machine.touch("again");
  await expect.poll(() => session.view.get("interruption")?.cause).toBe("limit");

  agent.provider.failure = undefined;
  await runUntil("at-last");
  agent.provider.failure = FAILURES.claude.signIn;
  machine.touch("at-last");
  await expect.poll(() => session.view.get("interruption")?.cause).toBe("signIn");
});
