import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { fileAttachment } from "../../src/host/composer/attachments.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { outline } from "../support/sessions.ts";
import { setUp } from "./support.ts";

test("prompts sent while the agent starts arrive once each, in order", async () => {
  const { submit, sent, settled, agent, session } = setUp();
  for (const text of ["one", "two", "three"]) submit(text);
  await settled(3);
  expect([sent(), agent.starts().length, session.saved.all()]).toEqual([["one", "two", "three"], 1, {}]);
});

test("queued prompts can be reordered, removed and edited, and one that is being edited waits", async () => {
  const { working, composer, idOf, queued, finish, settled, sent, submit, draft } = setUp();
  await working("wait", "a", "b", "c", "d");
  composer.queue.move(idOf("c"), 0);
  composer.queue.remove(idOf("b"));
  composer.editQueued(idOf("a"));
  expect([queued(), draft()]).toMatchObject([["c", "a", "d"], { text: "a", editing: "queued" }]);
  finish();
  await settled(2);
  submit("a, edited");
  await settled(4);
  expect(sent()).toEqual(["wait", "c", "a, edited", "d"]);
});

test("after Stop the queue waits, a new prompt passes it, and Resume sends it", async () => {
  const { working, session, queue, submit, settled, composer, sent } = setUp();
  await working("wait", "later");
  const stopped = session.stop();
  submit("typed while stopping");
  await stopped;
  await settled(2);
  submit("instead");
  await settled(3);
  expect(queue()).toMatchObject({ paused: true, prompts: [{ preview: "later" }] });
  composer.queue.resume();
  await settled(4);
  expect(sent()).toEqual(["wait", "typed while stopping", "instead", "later"]);
});

test("after an error the queue waits", async () => {
  const { working, finish, settled, queue } = setUp();
  await working("wait, then fail", "later");
  finish();
  await settled(1);
  expect(queue()).toMatchObject({ paused: true, prompts: [{ preview: "later", state: "waiting" }] });
});

test("after a crash the queue waits, and starts no process", async () => {
  const { working, agent, settled, queue, session } = setUp({ agentOf: fakeAgent });
  await working("wait", "later");
  process.kill(agent.starts()[0].pid, "SIGKILL");
  await settled(1);
  expect([queue(), session.state]).toMatchObject([{ paused: true, prompts: [{ preview: "later" }] }, "failed"]);
});

test("Send now steers an agent that can be steered", async () => {
  const { working, submit, agent, session, queued } = setUp({ steering: "injected" });
  await working("wait", "later");
  submit("use tabs", { now: true });
  await expect.poll(() => outline(session)).toEqual(["user: wait", "user: use tabs"]);
  expect(agent.received("_session/steering")).toMatchObject([{ prompt: [{ text: "use tabs" }] }]);
  expect([agent.received("session/cancel"), queued()]).toEqual([[], ["later"]]);
});

test("a prompt that the agent never had is saved before the steps after its turn, which a kill can cut short", async () => {
  const { working, submit, session, queued } = setUp({ steering: "injected" });
  await working("wait", "later");
  submit("use tabs", { now: true });
  await expect.poll(() => outline(session)).toContain("user: use tabs");
  let saved = {};
  session.features.steps.afterEnd.unshift(() => (saved = session.saved.all()));
  await session.stop();
  expect([queued(), setUp({ saved }).queued()]).toEqual(Array(2).fill(["use tabs", "later"]));
});

test("a prompt that comes too late to steer begins the next turn", async () => {
  const { working, submit, finish, settled, sent, queue } = setUp({ steering: "promptRequired" });
  await working("wait", "later");
  submit("use tabs", { now: true });
  await expect.poll(() => queue().prompts[1].problem).toContain("The turn ended");
  finish();
  await settled(3);
  expect(sent()).toEqual(["wait", "use tabs", "later"]);
});

test("Send now stops any other agent first, and the rest of the queue follows", async () => {
  const { working, composer, idOf, settled, session } = setUp();
  await working("wait", "a", "b");
  composer.queue.sendNow(idOf("b"));
  await settled(3);
  expect(outline(session)).toEqual([
    "user: wait",
    "end: cancelled",
    "user: b",
    "end: end_turn",
    "user: a",
    "end: end_turn",
  ]);
});

test("files are saved when a prompt is sent or queued, before the checkpoint, and never when it leaves", async () => {
  const steps = [];
  const saveFiles = async () => {
    await new Promise(setImmediate);
    steps.push("save");
  };
  const { working, session, finish, settled } = setUp({ services: { saveFiles } });
  session.features.steps.beforeSend.push(() => void steps.push("checkpoint"));
  await working("wait", "later");
  await expect.poll(() => steps).toEqual(["save", "checkpoint", "save"]);
  finish();
  await settled(2);
  expect(steps).toEqual(["save", "checkpoint", "save", "checkpoint"]);
});

test("a queued prompt carries a file as it is when it leaves, and stays if the file is gone", async () => {
  const { working, session, composer, submit, finish, settled, prompts, queue } = setUp({
    capabilities: { embeddedContext: true },
  });
  const path = join(session.cwd, "a.txt");
  await working("wait");
  for (const name of ["a.txt", "gone.txt"]) {
    await composer.attach(() => fileAttachment(join(session.cwd, name)));
    submit(name);
  }
  writeFileSync(path, "written during the turn");
  finish();
  await settled(2);
  expect(prompts()[1][1].resource.text).toBe("written during the turn");
  expect(queue()).toMatchObject({
    paused: true,
    prompts: [{ problem: expect.stringContaining("gone.txt no longer exists") }],
  });
});

test("a prompt stays saved until the session has recorded it", async () => {
  let release = () => {};
  const held = new Promise((resolve) => {
    release = resolve;
  });
  const { session, submit, settled } = setUp();
  session.features.loaded = () => held;
  submit("precious");
  await expect.poll(() => session.turn).toBeDefined();
  expect(session.saved.get("queue")).toMatchObject([{ text: "precious" }]);
  release();
  await settled(1);
  expect(session.saved.get("queue")).toBeUndefined();
});
