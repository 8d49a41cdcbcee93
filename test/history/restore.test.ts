import { appendFileSync, existsSync, mkdirSync, readdirSync, readFileSync, statSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { sessionFiles } from "../../src/host/history/session-files.ts";
import { machine } from "../support/host.ts";
import { outline, text } from "../support/sessions.ts";
import { agentWith, promptsTo } from "./agents.ts";
import { chunk, prompt, turnEnd } from "./support.ts";

const FIRST = ["user: one", "agent: re one", "end: end_turn"];
const SECOND = ["user: two", "agent: re two", "end: end_turn"];

/** Runs one turn, reloads the window, and gives the session as it comes back. */
async function reloaded(agent, prepare = (_session, _before) => {}) {
  const { window, root } = machine({ agent });
  const before = window();
  const first = before.add();
  await first.prompt(text("one"));
  await prepare(first, before);
  await before.close();
  const after = window();
  return { ...after, root, window, session: await after.history.restore(first.id) };
}

test("after a reload the transcript and the draft are back before any agent starts, and the agent resumes", async () => {
  const agent = agentWith(["resume", "load"]);
  const { session } = await reloaded(agent, ({ saved }) => saved.set("draftText", "half a thought"));
  expect([outline(session), session.saved.all(), agent.starts().length]).toEqual([
    FIRST,
    { draftText: "half a thought" },
    1,
  ]);
  await session.prompt(text("two"));
  expect(agent.received("session/resume")).toMatchObject([{ sessionId: "s1", cwd: session.cwd }]);
  expect([agent.received("session/load"), agent.received("session/new").length]).toEqual([[], 1]);
  expect([outline(session), promptsTo(agent)]).toEqual([
    [...FIRST, ...SECOND],
    ["one", "two"],
  ]);
});

test.each([
  ["nothing", () => {}],
  [
    "everything",
    (agent) =>
      agent.on("session/load", () => {
        agent.update({ sessionUpdate: "user_message_chunk", content: { type: "text", text: "one" } });
        agent.say("re one");
      }),
  ],
])("when session/load replays %s, the stored transcript shows and nothing is doubled", async (_, script) => {
  const agent = agentWith(["load"], script);
  const { session, history } = await reloaded(agent);
  await session.prompt(text("two"));
  await history.flush();
  expect(agent.received("session/load")).toHaveLength(1);
  expect(outline(session)).toEqual([...FIRST, ...SECOND]);
  expect(outline(await history.store.read(session.id))).toEqual([...FIRST, ...SECOND]);
});

test("an agent that can resume goes on with its earlier context after a restart", async () => {
  const agent = agentWith(["resume"]);
  const session = machine({ agent }).window().add();
  await session.prompt(text("one"));
  await session.restart();
  await session.prompt(text("two"));
  expect(agent.starts()).toHaveLength(2);
  expect(agent.received("session/resume")).toMatchObject([{ sessionId: "s1" }]);
  expect(promptsTo(agent)).toEqual(["one", "two"]);
});

test("when resume always fails, the reason shows, nothing loops, and a new session is given the conversation", async () => {
  const agent = agentWith(["resume"], (agent) =>
    agent.on("session/resume", () => {
      throw { code: -32603, message: "Internal error", data: { details: "no rollout found" } };
    }),
  );
  const { session } = await reloaded(agent);
  await expect(session.start()).rejects.toThrow();
  expect(session.failure).toMatchObject({
    kind: "cannotContinue",
    message: expect.stringContaining("no rollout found"),
  });
  await session.restart({ afresh: true });
  expect(session.view.get("handOver")).toMatchObject({ trimmed: false });
  await session.prompt(text("two"));
  await session.prompt(text("three"));
  expect(agent.received("session/resume")).toHaveLength(1);
  expect(promptsTo(agent)).toEqual([
    "one",
    expect.stringMatching(/User: one\n\nAgent: re one\n\n<\/earlier_conversation>\n\ntwo$/),
    "three",
  ]);
  expect(outline(session)).toContain("notice: Fake was given the conversation so far.");
  expect(session.view.get("handOver")).toBeUndefined();
});

test("a prompt is in the journal before the agent gets it", async () => {
  const { window, root } = machine({ agent: agentWith([]) });
  const session = window().add();
  let journal = "";
  session.features.steps.beforeSend.push(() => {
    journal = readFileSync(sessionFiles(root, session.id).journal, "utf8");
  });
  await session.prompt(text("precious"));
  expect(journal).toContain('"text":"precious"');
});

test("a disk that takes no more is reported, and the chat goes on", async () => {
  const { window, root } = machine({ agent: agentWith([]) });
  const { add, history } = window();
  const problems = [];
  history.onProblem((_session, problem) => problems.push(problem));
  const session = add();
  const { folder, journal } = sessionFiles(root, session.id);
  // Only Linux has a device that is always full.
  const isFull = existsSync("/dev/full");
  mkdirSync(isFull ? folder : journal, { recursive: true });
  if (isFull) symlinkSync("/dev/full", journal);
  await session.prompt(text("one"));
  await session.prompt(text("two"));
  expect(outline(session)).toEqual([...FIRST, ...SECOND]);
  expect(problems).toEqual([expect.stringContaining(isFull ? "The disk is full" : "tried again")]);
});

test("a turn that a crash cut short is ended, once, and leaves no spinner", async () => {
  const { session, window, close } = await reloaded(agentWith([]), (session) => {
    session.record(prompt("two"));
    session.record({ type: "tool", id: "t", title: "Run", status: "in_progress" });
  });
  const expected = [...FIRST, "user: two", "tool: Run (cancelled)", "end: The editor closed before this turn ended."];
  expect(outline(session)).toEqual(expected);
  await close();
  expect(outline(await window().history.restore(session.id))).toEqual(expected);
});

test("damage is reported in the chat, once", async () => {
  const { session, window, close, root } = await reloaded(agentWith([]));
  await close();
  appendFileSync(sessionFiles(root, session.id).journal, `???\n${JSON.stringify(chunk("later"))}\n`);
  for (const { history, close } of [window(), window()]) {
    const rows = outline(await history.restore(session.id));
    expect(rows).toEqual([...FIRST, "agent: later", expect.stringContaining("could not be read")]);
    await close();
  }
});

test("a long session shows its end first, and a prompt that is sent meanwhile follows the whole thread", async () => {
  const { session, history } = await reloaded(agentWith(["resume"]), (session) => {
    for (let n = 0; n < 2000; n++)
      for (const event of [prompt(`q${n}`), chunk(`a${n}`), turnEnd]) session.record(event);
  });
  expect(session.thread.entries.length).toBeLessThan(3000);
  expect([session.title, session.view.get("loadingHistory"), outline(session).at(-2)]).toEqual([
    "one",
    true,
    "agent: a1999",
  ]);
  session.warn("meanwhile");
  await session.prompt(text("two"));
  expect(outline(session)).toHaveLength(6007);
  expect(outline(session).slice(-4)).toEqual(["notice: meanwhile", ...SECOND]);
  await history.flush();
  expect(outline(await history.store.read(session.id))).toEqual(outline(session));
});

test("text that comes after the turn has ended is kept like any other", async () => {
  const { session } = await reloaded(agentWith([]), (session) => session.record(chunk("late")));
  expect(outline(session)).toEqual([...FIRST, "agent: late"]);
});

test("a session that was never prompted is not stored, unless it holds a draft", async () => {
  const { window } = machine({ agent: agentWith([], (agent) => agent.say("Welcome!")) });
  const { add, close } = window();
  const [unused, erased, drafted] = [add(), add(), add()];
  await unused.start();
  erased.saved.set("draftText", "x");
  erased.saved.set("draftText", undefined);
  drafted.saved.set("draftText", "later");
  await close();
  expect((await window().stored()).map(({ id }) => id)).toEqual([drafted.id]);
});

test("no stored file holds a key, though it came split over chunks, in a title and in a draft", async () => {
  const { window, root } = machine({ agent: agentWith([]) });
  const { add, masker, history, close } = window();
  const key = "sk-live-0123456789";
  masker.remember(key);
  const session = add();
  session.record(prompt(`${"word ".repeat(14)}${key}`, "p"));
  session.record(chunk(`It is ${key.slice(0, 10)}`));
  await history.flush();
  session.record(chunk(`${key.slice(10)}.`));
  session.saved.set("draftText", key);
  await history.describe(session.id, { name: key });
  await close();
  const files = readdirSync(root, { recursive: true }).map((name) => join(root, name));
  const stored = files.map((path) => (statSync(path).isFile() ? readFileSync(path, "utf8") : "")).join("");
  expect(stored).not.toMatch(/sk-l|456789/);
  expect(outline(await history.store.read(session.id))[1]).toBe("agent: It is [secret].");
});
