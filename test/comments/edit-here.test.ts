import { join } from "node:path";
import { expect, test } from "vitest";
import { stageChanges } from "../../src/host/commit/stage.ts";
import { editLine, git, numbered, obedientAgent, script as promptFor } from "../review/workspace.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { machine } from "../support/host.ts";
import { memoryAgent } from "../support/memory-agent.ts";
import { repository } from "../worktrees/support.ts";

function script(agent) {
  const availableModes = ["plan", "yolo", "default"].map((id) => ({ id, name: id }));
  agent.session = { modes: { currentModeId: "plan", availableModes } };
  agent.on("session/set_mode", () => ({}));
  agent.onPrompt(async (_, { prompt }) => {
    const content = [{ type: "diff", path: agent.path.resolve(prompt[0].text), newText: "x" }];
    await agent.ask({ toolCallId: "t", title: "Edit", kind: "edit", content });
  });
}

test("edits share one process, ask only about other files, and leave a session that was opened alone", async () => {
  const agent = fakeAgent(script);
  const { cwd, window } = machine({ agent });
  const { sessions, rules, requests, editHere: edits } = window();
  const place = { agentId: "agent", cwd, additionalDirectories: [] };
  const edit = async (instruction, { signal } = new AbortController()) =>
    edits.run(
      await edits.prepare(place),
      { instruction, path: join(cwd, "a.txt"), first: 1, last: 1, text: "old" },
      signal,
    );

  await edit("a.txt");
  const { session } = edits;
  const cancel = new AbortController();
  const second = edit("b.txt", cancel);
  await expect.poll(() => requests.of(session)).toHaveLength(1);
  cancel.abort();
  expect((await second).reason).toBe("cancelled");
  expect(agent.answers().map(({ result }) => result.outcome.optionId)).toEqual(["yes", undefined]);
  expect(agent.received("session/set_mode")).toMatchObject([{ modeId: "default" }]);
  expect([agent.starts().length, sessions.active, rules.list(session)]).toEqual([1, undefined, []]);

  session.setVisible(true);
  expect(await edits.prepare(place)).not.toBe(session);
});

test("after a reload, Commit takes an edit of this workspace until it is committed or has had a chat", async () => {
  const cwd = repository({ "a.txt": numbered(9) });
  const { window } = machine({ agent: obedientAgent(memoryAgent) }, { cwd });
  let open = window();
  async function reload() {
    await open.close();
    open = window();
  }
  async function edit(line) {
    const session = await open.editHere.prepare({ agentId: "agent", cwd, additionalDirectories: [] });
    const instruction = promptFor(editLine, [line, "edited"]);
    const request = { instruction, path: join(cwd, "a.txt"), first: 1, last: 1, text: "line 1" };
    await open.editHere.run(session, request, new AbortController().signal);
    return session.id;
  }

  await edit(2);
  await reload();
  expect(await open.editHere.uncommitted([join(cwd, "other")])).toEqual([]);
  const edits = (await open.editHere.uncommitted([cwd])).map(({ features }) => features.review);
  await stageChanges(open.add().features.review, {}, edits);
  expect(git(cwd, "show", ":a.txt")).toBe(numbered(9, { 2: "edited" }));

  const opened = await edit(8);
  await reload();
  git(cwd, "commit", "-m", "The first edit");
  (await open.history.restore(opened)).setVisible(true);
  await reload();
  expect([await open.editHere.uncommitted([cwd]), open.sessions.all()]).toEqual([[], []]);
  expect(open.history.summaries.filter(({ chatless }) => chatless)).toEqual([]);
});
