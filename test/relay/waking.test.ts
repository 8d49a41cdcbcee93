import { existsSync, readFileSync, statSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { derive } from "../../src/host/work/derive.ts";
import { git, numbered, snapshot, writeFiles } from "../review/workspace.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { refusing } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { scratchFolder, text } from "../support/sessions.ts";
import { relayMachine } from "./machine.ts";

/** Like Claude, it ends its turn with a command in the background, and wakes when that ends. `signals` is no part of the project. */
function sleeper(agent, signals) {
  const { fs, path } = agent;
  const state = (state, more) => agent.update({ sessionUpdate: "state_update", state, ...more });
  const call = (toolCallId, fields) =>
    agent.update({ sessionUpdate: "tool_call", toolCallId, title: "Call", ...fields });
  const wait = async (name) => {
    while (!fs.existsSync(path.join(signals, name))) await agent.sleep(5);
  };
  const edit = (name, from, to) => {
    const file = path.resolve(name);
    fs.writeFileSync(file, from ? fs.readFileSync(file, "utf8").replace(from, to) : to);
    const hunk = from ? `@@ -1 +1 @@\n-${from}\n+${to}\n` : `@@ -0,0 +1 @@\n+${to}`;
    const patch = { format: "git_patch", text: `diff --git ${file} ${file}\n--- ${file}\n+++ ${file}\n${hunk}` };
    const content = [{ type: "diff", changes: [{ operation: "modify", path: file }], patch }];
    call(`${name} ${to}`, { kind: "edit", status: "completed", content });
  };
  const deeds = {
    Work() {
      edit("new", undefined, "draft\n");
      edit("new", "draft", "final");
      edit("a", "line 5", "woken");
      fs.appendFileSync("mine", "by a command\n");
      fs.rmSync("private");
      call("shell", { kind: "execute", status: "completed" });
    },
    Ask() {
      call("look", { kind: "read", status: "completed" });
      call("shell", { kind: "execute", status: "pending" });
      const options = [{ optionId: "yes", name: "Allow", kind: "allow_once" }];
      const subject = { type: "tool_call", toolCall: { toolCallId: "shell" } };
      void agent.request("session/request_permission", { title: "Run", subject, options });
    },
    Talk: () => agent.say("The build is done."),
  };
  const info = { name: "a", version: "1" };
  agent.on("initialize", () => ({ protocolVersion: 2, info, capabilities: { session: {} } }));
  agent.on("session/resume", () => ({}));
  agent.onPrompt((words) => {
    const [deed, when] = words.split("\n").at(-1).split(" ");
    state("running");
    setImmediate(async () => {
      if (deed === "Serve") call("server", { kind: "execute", status: "in_progress" });
      const background = deed === "Serve" ? [{ type: "tool_call", toolCallId: "server" }] : [];
      if (!deeds[deed]) return state("idle", { stopReason: "end_turn", background });
      edit("a", "line 1", "first");
      call("build", { kind: "execute", status: "in_progress" });
      await wait(when === "late" ? "wake" : "end");
      state("idle", { stopReason: "end_turn", background: [{ type: "tool_call", toolCallId: "build" }] });
      await wait("wake");
      state("running");
      deeds[deed]();
      await agent.sleep(20);
      fs.writeFileSync(path.join(signals, "done"), "");
      await wait("rest");
      state("idle", { stopReason: "end_turn" });
    });
    return { messageId: "m" };
  });
}

const BEFORE = { a: `- ${numbered(9)}`, mine: "- mine\nand more\n", private: "- key\n" };

/** With `earlier`, the session goes on with the work of one that had that prompt, and which is opened again first. */
async function beforeGap(prompt, earlier, prepare) {
  const signals = scratchFolder();
  const agent = fakeAgent(sleeper, signals);
  agent.entry.protocol = 2;
  const asked = [];
  const unnamed = async ({ files, cautions }) => {
    asked.push(
      files.map(({ label }) => label),
      cautions,
    );
    return "all";
  };
  const machine = relayMachine({ agent }, { questions: { ...refusing, unnamed } });
  const { cwd } = machine;
  const isLate = prompt.endsWith("late");
  writeFiles(cwd, { a: numbered(9), mine: isLate ? "mine\nand more\n" : "mine\n" });
  writeFileSync(join(cwd, "private"), "key\n", { mode: 0o600 });
  prepare?.(cwd);
  const signal = (name) => writeFileSync(join(signals, name), "");
  const window = machine.window();
  const first = window.add();
  if (earlier) await first.prompt(text(earlier));
  const session = earlier ? await derive(window, first.id, { why: "continue" }) : first;
  const turn = session.prompt(text(prompt));
  await expect.poll(() => session.features.review.files()).toHaveLength(1);
  if (!isLate) {
    signal("end");
    await turn;
    writeFiles(cwd, { mine: "mine\nand more\n" });
  }
  async function wake() {
    signal("wake");
    await expect.poll(() => existsSync(join(signals, "done"))).toBe(true);
  }
  async function comeBack(way) {
    if (way === "the next day") {
      const pids = machine.records().map(({ pid }) => pid);
      for (const pid of pids) process.kill(pid, "SIGTERM");
      await expect.poll(() => pids.filter(isRunning)).toEqual([]);
    }
    const { history, sessions } = machine.window();
    await (await history.restore(first.id)).features.review.settled();
    const next = sessions.get(session.id);
    signal("rest");
    await expect.poll(() => next.need ?? next.state).not.toBe("working");
    await next.features.review.settled();
    return next.features.review;
  }
  return { window, session, cwd, asked, wake, comeBack };
}

const labels = (review) => review.files().map(({ status, label }) => `${status} ${label}`);

describe.runIf(process.platform !== "win32").each(["after a reload", "the next day"])("%s", (way) => {
  test.each(["Work", "Work late"])("all that an agent woke to do with no window is undone (%s)", async (prompt) => {
    const { window, cwd, asked, wake, comeBack } = await beforeGap(prompt);
    await window.close();
    await wake();
    const review = await comeBack(way);
    expect(labels(review)).toEqual(["edited a", "edited mine", "created new", "deleted private"]);
    expect(review.turns.all()).toHaveLength(1);
    await review.undo.lastTurn();
    expect(snapshot(cwd)).toEqual(BEFORE);
    expect(statSync(join(cwd, "private")).mode & 0o777).toBe(0o600);
    expect(asked).toEqual([["mine", "private"], [expect.stringMatching(/editor closed|by itself/)]]);
  });

  test.each([
    ["Work", "Hello"],
    ["Work", "Serve"],
    ["Work late", "Serve"],
  ])("that (%s) is listed too if an earlier session of its work (%s) opens first", async (...prompts) => {
    const { window, session, wake, comeBack } = await beforeGap(...prompts);
    await window.close();
    await wake();
    const review = await comeBack(way);
    expect(labels(review)).toEqual(["edited a", "edited mine", "created new", "deleted private"]);
    expect(review.turns.all().at(-1).by.session).toBe(session.id);
  });

  test("edits in the gap stay the person's if the agent changed nothing", async () => {
    const { window, cwd, wake, comeBack } = await beforeGap(way === "the next day" ? "Ask" : "Talk");
    await window.close();
    await wake();
    writeFiles(cwd, { mine: "pulled\n", a: readFileSync(join(cwd, "a"), "utf8").replace("line 9", "pulled") });
    const review = await comeBack(way);
    expect(labels(review)).toEqual(["edited a"]);
    await review.undo.lastTurn();
    expect(snapshot(cwd)).toEqual({ ...BEFORE, a: `- ${numbered(9, { 9: "pulled" })}`, mine: "- pulled\n" });
  });
});

test("what is staged with no window is unstaged by the undo, and what the person staged before is not", async () => {
  const { window, cwd, wake, comeBack } = await beforeGap("Work", undefined, (cwd) => {
    git(cwd, "init");
    git(cwd, "add", ".");
  });
  git(cwd, "add", "mine");
  await window.close();
  await wake();
  git(cwd, "add", "-A");
  await (await comeBack("after a reload")).undo.lastTurn();
  expect(git(cwd, "status", "--short")).toBe("A  a\nA  mine\nA  private\n");
});

test("if the window took no checkpoint as it ended, an undo since the last one still holds", async () => {
  const { window, session, cwd, asked, wake, comeBack } = await beforeGap("Work");
  await session.features.review.undo.lastTurn();
  session.features.review.beforeGap = () => {};
  await window.close();
  await wake();
  const review = await comeBack("after a reload");
  expect(review.files().find(({ label }) => label === "a")).toMatchObject({ added: 1, removed: 1 });
  await review.undo.lastTurn();
  // Nothing tells the person's line from the command's, and the question says so.
  expect(snapshot(cwd)).toEqual({ ...BEFORE, mine: "- mine\n" });
  expect(asked[1]).toEqual([expect.stringContaining("since its last checkpoint")]);
});
