import { rmSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { expect, test, vi } from "vitest";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { createBranch } from "../../src/host/worktrees/branch.ts";
import { workToShow } from "../../src/host/worktrees/difference.ts";
import { git, numbered, writeFiles } from "../review/workspace.ts";
import { scratchFolder } from "../support/sessions.ts";
import { REPOSITORIES } from "./repositories.ts";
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

test.each([
  ["--rebase", "\r\n"],
  ["--no-rebase", "\n"],
])("work on a file that others renamed goes to the person's name for it, after a pull %s", async (how, end) => {
  const { remote, project, tree, apply } = await behindRemote({ "core.autocrlf": end === "\r\n" });
  const text = (lines) => `- ${numbered(20, lines).replaceAll("\n", end)}`;
  git(remote, "mv", "a", "b");
  commit(remote);
  git(tree, "pull", how, "origin", "main");
  rewrite(project, "a", 15, "mine");
  expect(await apply()).toMatchObject({ files: 1, skipped: [], fromUpstream: ["a", "added", "b", "old"] });
  rewrite(tree, "b", 5, "later");
  expect([(await apply()).files, (await apply()).files]).toEqual([1, 0]);
  const lines = { 2: "agent", 5: "later", 15: "mine" };
  expect(filesOf(project)).toEqual({ a: text(lines), old: `- old${end}` });

  git(project, "pull", "--autostash", "--ff-only");
  rewrite(tree, "b", 18, "last");
  expect(await apply()).toMatchObject({ files: 1, skipped: [], fromUpstream: [] });
  expect(filesOf(project)).toEqual({ added: `- added${end}`, b: text({ ...lines, 10: "upstream", 18: "last" }) });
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

test("a project that keeps no reflogs gets the agent's work, pushed or not, and none of upstream's", async () => {
  const { project, tree, apply } = await behindRemote({ "core.logAllRefUpdates": false });
  git(tree, "pull", "--rebase", "origin", "main");
  git(tree, "push", "origin", "HEAD:refs/heads/work");
  await apply();
  expect(filesOf(project)).toEqual({ a: `- ${numbered(20, { 2: "agent" })}`, old: "- old\n" });
});

test("once its reflogs are gone, what the agent has pushed is still its work", async () => {
  const { project, worktree, tree, apply } = await behindRemote();
  git(tree, "push", "origin", "HEAD:refs/heads/work");
  rmSync(join(worktree.files.git, "logs"), { recursive: true });
  expect([(await apply()).files, filesOf(project).a]).toEqual([1, `- ${numbered(20, { 2: "agent" })}`]);
});

test("a pull from an address with a colon is no commit of the agent's", async () => {
  const { remote, tree, apply } = await behindRemote();
  git(tree, "reset", "--hard", "HEAD~");
  git(tree, "fetch", "origin");
  git(tree, "pull", "--ff-only", `${pathToFileURL(remote)}`, "main");
  expect(await apply()).toMatchObject({ files: 0, fromUpstream: ["a", "added", "old"] });
});

/** The remote has merged what the agent pushed, and others have gone on from there, also on the agent's lines. */
async function mergedUpstream() {
  const made = await behindRemote();
  const { remote, tree } = made;
  writeFiles(tree, { made: numbered(20) });
  commit(tree);
  git(tree, "push", "origin", "HEAD:refs/heads/work");
  git(remote, "merge", "work");
  for (const name of ["a", "made"]) for (const line of [2, 10]) rewrite(remote, name, line, "later");
  commit(remote);
  git(tree, "pull", "--no-rebase", "origin", "main");
  rewrite(tree, "a", 18, "agent");
  return made;
}

test("what others commit on top of the agent's pushed commits is left out", async () => {
  const { project, worktree, apply } = await mergedUpstream();
  const own = { a: numbered(20, { 2: "agent", 18: "agent" }), made: numbered(20) };
  const { sides } = await workToShow(worktree, undefined, 9);
  expect(Object.fromEntries(sides.map(({ name, theirs }) => [name, `${theirs.bytes}`]))).toEqual(own);
  expect([await apply(), await apply()]).toMatchObject([
    { files: 2, skipped: [], fromUpstream: ["a", "added", "made", "old"] },
    { files: 0 },
  ]);
  expect(filesOf(project)).toEqual({ a: `- ${own.a}`, made: `- ${own.made}`, old: "- old\n" });
});

test("a person who has pulled the agent's commits and others' on top gets only the rest", async () => {
  const { remote, project, tree, apply } = await mergedUpstream();
  git(project, "pull", "--ff-only", "origin", "main");
  rewrite(remote, "made", 10, "latest");
  commit(remote);
  git(tree, "pull", "--ff-only", "origin", "main");
  const before = filesOf(project);
  expect(await apply()).toMatchObject({ files: 1, skipped: [], fromUpstream: ["made"] });
  expect(filesOf(project)).toEqual({ ...before, a: `- ${numbered(20, { 2: "later", 10: "later", 18: "agent" })}` });
});

test("the commit that Create Branch made is still the agent's work when it comes back from the remote", async () => {
  const { project, worktree, tree, apply } = await behindRemote();
  rewrite(tree, "a", 18, "agent");
  await createBranch(worktree, "work", "The rest");
  git(project, "push", "origin", "work");
  git(tree, "fetch", "origin");
  git(tree, "reset", "--hard", "origin/work");
  await apply();
  expect(filesOf(project).a).toBe(`- ${numbered(20, { 2: "agent", 18: "agent" })}`);
});

for (const { name, isPossible = true, make, special } of REPOSITORIES.filter(({ name }) =>
  /LFS|filter|ident/.test(name),
))
  test.runIf(isPossible)(`upstream's changes to a file that git converts are left out: ${name}`, async () => {
    const project = make();
    const { worktree, tree, review } = await worktreeOf(project);
    const before = filesOf(project);
    git(project, "checkout", "-b", "other");
    rewrite(project, special, 10, "upstream");
    commit(project);
    git(project, "checkout", "main");
    git(tree, "remote", "add", "project", `${pathToFileURL(project)}`);
    git(tree, "config", "remote.lfsdefault", "project");
    git(tree, "pull", "--ff-only", "project", "other");
    expect(await applyToWorkspace(worktree, review)).toMatchObject({ files: 0, skipped: [], fromUpstream: [special] });
    rewrite(tree, special, 2, "agent");
    await applyToWorkspace(worktree, review);
    expect(filesOf(project)).toEqual({ ...before, [special]: before[special].replace("line 2", "agent") });
  });
