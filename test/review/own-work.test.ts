import fs from "node:fs";
import { expect, test } from "vitest";
import { reviewed } from "./support.ts";
import { git, numbered, snapshot, writeFiles } from "./workspace.ts";

const FILES = { a: numbered(9), b: "b\n", mine: "mine\n" };

/** After one turn that changes `a`. The test then plays the agent, through the events that an adapter would give. */
async function afterTurn() {
  const made = reviewed(FILES);
  const { session, review, at } = made;
  const turnId = await made.run((agent) => agent.replace("a", "line 1", "first"));
  let calls = 0;
  function report(name, oldText, newText) {
    const content = [{ type: "diff", path: at(name), oldText, newText }];
    session.record({ type: "tool", id: `own-${++calls}`, title: "Edit", kind: "edit", status: "completed", content });
  }
  const replace = (name, from, to) => fs.writeFileSync(at(name), made.read(name).replace(from, to));
  const wake = () => session.record({ type: "ownWork", isOn: true });
  async function rest() {
    session.record({ type: "ownWork", isOn: false });
    await expect.poll(() => session.state).toBe("idle");
    await review.settled();
  }
  async function alone(work) {
    wake();
    await review.settled();
    await work();
    await rest();
  }
  return { ...made, turnId, report, replace, wake, rest, alone };
}

test("what an agent does with no prompt is listed and undone with its last turn, and the person's edits stay", async () => {
  const { alone, report, replace, save, listed, undo, review, turnId, cwd, read } = await afterTurn();
  replace("mine", "mine", "before");
  await alone(async () => {
    writeFiles(cwd, { made: "new\n" });
    report("made", undefined, "new\n");
    replace("b", "b", "by a command");
    await save("a", read("a").replace("line 9", "during"));
  });
  writeFiles(cwd, { after: "mine\n" });
  expect(listed()).toEqual(["edited a +1 -1", "edited b +1 -1", "created made +1 -0"]);
  expect(review.turns.all()).toMatchObject([{ id: turnId }]);
  await undo.lastTurn();
  expect(snapshot(cwd)).toEqual({
    a: `- ${numbered(9, { 9: "during" })}`,
    b: "- b\n",
    mine: "- before\n",
    after: "- mine\n",
  });
});

test.each(["its turn", "an undo of its turn"])("edits ahead of the checkpoint, after %s, are undone", async (after) => {
  const { wake, rest, report, replace, undo, read } = await afterTurn();
  if (after !== "its turn") await undo.lastTurn();
  for (const line of [4, 7]) replace("a", `line ${line}`, `early ${line}`);
  wake();
  for (const line of [4, 7]) report("a", `line ${line}`, `early ${line}`);
  await rest();
  await undo.lastTurn();
  expect(read("a")).toBe(FILES.a);
});

test.each([true, false])(
  "a file made ahead of any checkpoint is undone (the agent says that it works: %s)",
  async (says) => {
    const { wake, rest, report, undo, cwd } = await afterTurn();
    writeFiles(cwd, { made: "new\n" });
    if (says) wake();
    report("made", undefined, "new\n");
    await rest();
    await undo.lastTurn();
    expect(Object.keys(snapshot(cwd))).toEqual(Object.keys(FILES));
  },
);

test("what a command does ahead of the checkpoint is undone, and the next such work has a checkpoint of its own", async () => {
  const { session, wake, rest, alone, replace, listed, undo, at, cwd } = await afterTurn();
  fs.rmSync(at("b"));
  wake();
  session.record({ type: "tool", id: "rm", title: "rm b", kind: "execute", status: "completed" });
  await rest();
  replace("mine", "mine", "between");
  await alone(() => {});
  expect(listed()).toEqual(["edited a +1 -1", "deleted b +0 -1"]);
  await undo.lastTurn();
  expect(snapshot(cwd)).toEqual({ a: `- ${FILES.a}`, b: "- b\n", mine: "- between\n" });
});

test("a prompt in the middle of such work leaves what came before it to the turn before", async () => {
  const { wake, replace, run, review, turnId, at } = await afterTurn();
  wake();
  await review.settled();
  replace("b", "b", "by a command");
  await run((agent) => agent.write("next", ""));
  expect(review.turns.filesOf([turnId]).map(({ path }) => path)).toEqual([at("a"), at("b")]);
});

test("closing the session ends the record of such work, so later edits are the person's", async () => {
  const { wake, replace, review, sessions, session, add } = await afterTurn();
  wake();
  await review.settled();
  replace("b", "b", "by a command");
  await sessions.close(session);
  replace("mine", "mine", "later");
  const again = add({ id: session.id });
  await again.review.settled();
  expect(again.listed()).toEqual(["edited a +1 -1", "edited b +1 -1"]);
});

test("a commit before such work is not taken for wiped work, and what that work wipes is", async () => {
  const { alone, replace, session, cwd, run } = await afterTurn();
  const notices = () => session.thread.entries.flatMap(({ title }) => (title?.includes("wiped") ? title : []));
  git(cwd, "init");
  git(cwd, "add", ".");
  git(cwd, "commit", "-m", "First");
  await run((agent) => agent.replace("a", "line 2", "second"));
  git(cwd, "commit", "-am", "Second");
  replace("mine", "mine", "uncommitted");
  await alone(() => git(cwd, "checkout", "mine"));
  await alone(() => {});
  expect(notices()).toEqual(["This turn wiped uncommitted work in mine."]);
});
