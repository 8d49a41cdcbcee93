import { rmSync } from "node:fs";
import { join } from "node:path";
import { expect, test, vi } from "vitest";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { workToShow } from "../../src/host/worktrees/difference.ts";
import { git, numbered, writeFiles } from "../review/workspace.ts";
import { scratchFolder } from "../support/sessions.ts";
import { commit, filesOf, identify, repository, rewrite, worktreeOf } from "./support.ts";

/** The agent has committed line 2, and the remote has moved on since the worktree began. */
async function behindRemote(config = {}) {
  const [remote, project] = [repository({ a: numbered(20), old: "old\n" }), scratchFolder()];
  git(project, "clone", ...Object.entries(config).flatMap((each) => ["-c", each.join("=")]), remote, ".");
  const { worktree, tree, review } = await worktreeOf(identify(project));
  rewrite(tree, "a", 2, "agent");
  commit(tree);
  writeFiles(remote, { a: numbered(20, { 10: "upstream" }), added: "added\n" });
  rmSync(join(remote, "old"));
  commit(remote);
  return { remote, project, worktree, tree, apply: (ask) => applyToWorkspace(worktree, review, ask) };
}

test.each([
  ["--rebase", "\n"],
  ["--no-rebase", "\r\n"],
])("Apply and the worktree's diff leave out what the agent's pull %s brought", async (how, end) => {
  const { project, worktree, tree, apply } = await behindRemote({ "core.autocrlf": end === "\r\n" });
  const text = (lines) => numbered(20, lines).replaceAll("\n", end);
  git(tree, "pull", how, "origin", "main");
  git(tree, "push", "origin", "HEAD:refs/heads/work");
  const { sides } = await workToShow(worktree, undefined, 9);
  expect(sides.map(({ name, theirs }) => [name, `${theirs.bytes}`])).toEqual([["a", text({ 2: "agent" })]]);
  expect(await apply()).toMatchObject({ files: 1, fromUpstream: ["a", "added", "old"] });
  expect(filesOf(project)).toEqual({ a: `- ${text({ 2: "agent" })}`, old: `- old${end}` });

  // What the agent makes of those lines is its work.
  rewrite(tree, "a", 10, "upstream, corrected");
  expect([(await apply()).files, (await apply()).files]).toEqual([1, 0]);
  expect(filesOf(project).a).toBe(`- ${text({ 2: "agent", 10: "upstream, corrected" })}`);
});

test("commits that the agent fetches from the project itself are not its work", async () => {
  const project = repository({ a: numbered(20), b: "b\n" });
  const { worktree, tree, review } = await worktreeOf(project);
  rewrite(project, "a", 10, "newer");
  commit(project);
  git(project, "checkout", "-b", "other");
  rewrite(project, "b", 1, "other");
  commit(project);
  git(project, "checkout", "main");
  rewrite(project, "a", 10, "newer, and mine");
  git(tree, "pull", "--ff-only", project, "other");
  rewrite(tree, "a", 2, "agent");
  expect(await applyToWorkspace(worktree, review)).toMatchObject({ files: 1, skipped: [], fromUpstream: ["b"] });
  expect(filesOf(project)).toEqual({ a: `- ${numbered(20, { 2: "agent", 10: "newer, and mine" })}`, b: "- b\n" });
});

/** The person and the agent have both pulled. */
async function bothPulled() {
  const made = await behindRemote();
  writeFiles(made.remote, { added: numbered(20) });
  commit(made.remote);
  for (const folder of [made.project, made.tree]) git(folder, "pull", "--rebase", "origin", "main");
  return made;
}

test("work on commits that the person has too is merged with their own edits, with no question", async () => {
  const { project, tree, apply } = await bothPulled();
  rewrite(tree, "a", 10, "upstream, corrected");
  rewrite(tree, "added", 3, "agent");
  rewrite(project, "added", 15, "mine");
  expect([await apply(), await apply()]).toMatchObject([{ files: 2, skipped: [], fromUpstream: [] }, { files: 0 }]);
  expect(filesOf(project)).toEqual({
    a: `- ${numbered(20, { 2: "agent", 10: "upstream, corrected" })}`,
    added: `- ${numbered(20, { 3: "agent", 15: "mine" })}`,
  });
});

test("what the agent takes back of commits that the person has too arrives, once they agree", async () => {
  const { project, tree, apply } = await bothPulled();
  rewrite(tree, "a", 10, "line 10");
  rmSync(join(tree, "added"));
  const ask = vi.fn().mockResolvedValueOnce("keep").mockResolvedValueOnce("remove");
  await apply(ask);
  expect(filesOf(project)).toEqual({
    a: `- ${numbered(20, { 2: "agent", 10: "upstream" })}`,
    added: `- ${numbered(20)}`,
  });
  expect([(await apply(ask)).files, (await apply(ask)).files]).toEqual([2, 0]);
  expect(filesOf(project)).toEqual({ a: `- ${numbered(20, { 2: "agent" })}` });
  expect(ask.mock.calls).toEqual([[["a", "added"]], [["a", "added"]]]);
});

test("applied work that comes back from upstream is not taken away", async () => {
  const { remote, project, tree, apply } = await behindRemote();
  await apply();
  rewrite(remote, "a", 2, "agent");
  commit(remote);
  git(tree, "pull", "--rebase", "origin", "main");
  expect([(await apply()).files, filesOf(project).a]).toEqual([0, `- ${numbered(20, { 2: "agent" })}`]);
});

test("without a reflog, what the agent has pushed is still its work", async () => {
  const { project, tree, apply } = await behindRemote({ "core.logAllRefUpdates": false });
  git(tree, "push", "origin", "HEAD:refs/heads/work");
  expect([(await apply()).files, filesOf(project).a]).toEqual([1, `- ${numbered(20, { 2: "agent" })}`]);
});
