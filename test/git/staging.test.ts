import fs from "node:fs";
import { join, resolve } from "node:path";
import { expect, test } from "vitest";
import { createWorktree } from "../../src/host/worktrees/create.ts";
import { repositoryAt } from "../../src/platform/git-repository.ts";
import { changeIndex } from "../../src/platform/git-staged.ts";
import { indexOf, staging } from "../review/staging-support.ts";
import { git, numbered, writeFiles } from "../review/workspace.ts";
import { scratchFolder } from "../support/sessions.ts";
import { commit, repository } from "../worktrees/support.ts";

const status = (cwd) => git(cwd, "status", "--short");
const two = numbered(9, { 2: "two" });
const both = numbered(9, { 2: "two", 8: "eight" });
const undoFirstHunk = async ({ undo, at, hunks }, name) => undo.files([at(name)], (await hunks(name))[0].id);

/** A repository in which merging the branch `other` gives a conflict in `a`, and changes `b`. */
function diverged() {
  const cwd = repository({ a: "a\n", b: "b\n" });
  git(cwd, "checkout", "-b", "other");
  writeFiles(cwd, { a: "theirs\n", b: "theirs\n" });
  commit(cwd);
  git(cwd, "checkout", "main");
  writeFiles(cwd, { a: "ours\n" });
  commit(cwd);
  return { cwd, merge: () => expect(() => git(cwd, "merge", "other")).toThrow() };
}

test("after a commit, by the turn or by the person, undo leaves the index as that commit has it", async () => {
  const cwd = repository({ a: numbered(9), b: "b\n", c: "c\n" });
  writeFiles(cwd, { a: numbered(9, { 5: "mine" }) });
  git(cwd, "add", "a");
  const { turn, undo } = staging(cwd);
  await turn({ a: two, b: "B\n" }, "commit -am Work", () => writeFiles(cwd, { a: both, c: "C\n" }), "add -A");
  git(cwd, "commit", "-m", "Mine", "c");
  await undo.lastTurn();
  expect(status(cwd)).toBe(" M a\n M b\n M c\n");
});

test("each undo goes back to what its turn found, and a rewind to before them all", async () => {
  const cwd = repository({ a: "0\n" });
  const { turn, undo } = staging(cwd);
  const first = await turn({ a: "1\n" }, "add a");
  await turn({ a: "half\n" }, "add a", () => writeFiles(cwd, { a: "2\n" }));
  await turn({ a: "3\n" });
  await turn({ a: "4\n" });
  for (const staged of ["half\n", "half\n", "1\n"]) {
    await undo.lastTurn();
    expect(git(cwd, "show", ":a")).toBe(staged);
  }
  await undo.redo();
  await undo.since(first);
  expect(status(cwd)).toBe("");
});

test("a later turn's git add loses only the undone change", async () => {
  const cwd = repository({ a: numbered(9), b: "b\n" });
  const { turn, undo } = staging(cwd);
  await turn({ a: two, new: "new\n" });
  writeFiles(cwd, { a: both, b: "mine\n" });
  await turn({}, "add -A");
  await undo.lastTurn();
  expect([status(cwd), git(cwd, "show", ":a")]).toEqual(["M  a\nM  b\n", numbered(9, { 8: "eight" })]);
});

test("a hunk that the person staged stays staged, though a later turn added the file again", async () => {
  const cwd = repository({ a: numbered(9) });
  const made = staging(cwd);
  await made.turn({ a: two });
  git(cwd, "add", "a");
  await made.turn({ a: both }, "add a");
  await undoFirstHunk(made, "a");
  expect(git(cwd, "show", ":a")).toBe(both);
  await undoFirstHunk(made, "a");
  expect(git(cwd, "show", ":a")).toBe(two);
});

test("a kept hunk stays staged, and an undo while the turn runs unstages too", async () => {
  const cwd = repository({ a: numbered(9) });
  const { turn, undo, review, at, hunks } = staging(cwd);
  await turn({ a: both }, "add a", async () => {
    await review.scan();
    await review.keep([at("a")], (await hunks("a"))[0].id);
    await undo.files();
    expect(git(cwd, "show", ":a")).toBe(two);
  });
  await undo.lastTurn();
  expect(status(cwd)).toBe("");
});

test("bringing back wiped work brings back what was staged of it", async () => {
  const cwd = repository({ a: numbered(9) });
  writeFiles(cwd, { a: two, new: "new\n" });
  git(cwd, "add", ".");
  writeFiles(cwd, { a: both });
  const { turn, undo } = staging(cwd);
  await turn({}, "reset --hard");
  await undo.wipe();
  expect([status(cwd), git(cwd, "show", ":a")]).toEqual(["MM a\nA  new\n", two]);
});

test("a conflict that a turn resolved is a conflict again, and redo resolves it", async () => {
  const { cwd, merge } = diverged();
  merge();
  const before = indexOf(cwd);
  const { turn, undo } = staging(cwd);
  await turn({ a: "both\n" }, "add a");
  await undo.lastTurn();
  expect([indexOf(cwd), status(cwd)]).toEqual([before, "UU a\nM  b\n"]);
  await undo.redo();
  expect(status(cwd)).toBe("M  a\nM  b\n");
});

test("a merge that a turn began keeps its index, and one that it finished gets no conflict back", async () => {
  const { cwd, merge } = diverged();
  const { turn, undo } = staging(cwd);
  await turn({}, merge);
  const merging = indexOf(cwd);
  await undo.lastTurn();
  expect(indexOf(cwd)).toBe(merging);
  await undo.redo();
  await turn({ a: "ours\n" }, "commit -am Merge");
  await undo.lastTurn();
  expect(status(cwd)).toBe(" M a\n");
});

test("an intent to add comes back as one, and the turn's own goes with its file", async () => {
  const cwd = repository({ a: "a\n" });
  writeFiles(cwd, { "mine*": "mine\n", "mine too": "" });
  git(cwd, "--literal-pathspecs", "add", "-N", "mine*");
  const { turn, undo } = staging(cwd);
  await turn({ "mine*": "edited\n", new: "new\n" }, "--literal-pathspecs add mine*", "add -N new");
  await undo.lastTurn();
  expect(git(cwd, "status", "-z")).toBe(" A mine*\0?? mine too\0");
  await undo.redo();
  expect(git(cwd, "status", "-z")).toBe("A  mine*\0 A new\0?? mine too\0");
});

test("in a sparse checkout with a split index, opened at a subfolder, every other entry stays as it is", async () => {
  const top = repository({ "in/a": "a\n", "in/b": "b\n", "out/c": "c\n" }, { config: { "core.splitIndex": "true" } });
  git(top, "sparse-checkout", "init", "--cone");
  git(top, "sparse-checkout", "set", "in");
  const { turn, undo } = staging(join(top, "in"));
  await turn({ a: "A\n", b: "B\n" }, "add .");
  git(top, "update-index", "--assume-unchanged", "in/b");
  await undo.lastTurn();
  expect([git(top, "ls-files", "-v"), status(top)]).toEqual(["H in/a\nh in/b\nS out/c\n", "M  in/b\n"]);
});

test("a hunk is unstaged with the index's line ends, and a filtered file as a whole", async () => {
  const crlf = (text) => text.replaceAll("\n", "\r\n");
  const config = { "core.autocrlf": "true", "filter.hide.clean": "sed s/line.2/hidden/" };
  const cwd = repository({ a: crlf(numbered(9)), b: numbered(9), ".gitattributes": "b filter=hide\n" }, { config });
  const made = staging(cwd);
  await made.turn({ a: crlf(both), b: both }, "add a b");
  for (const name of ["a", "b"]) await undoFirstHunk(made, name);
  expect(git(cwd, "show", ":a", ":b")).toBe(numbered(9, { 8: "eight" }) + numbered(9, { 2: "hidden" }));
  await made.undo.lastTurn();
  expect(status(cwd)).toBe("");
});

test("another git's lock is waited for and never removed, and the chat says what is still staged", async () => {
  const cwd = repository({ a: "a\n" });
  const { turn, undo, read, notices } = staging(cwd);
  await turn({ a: "A\n" }, "add a");
  writeFiles(cwd, { ".git/index.lock": "theirs" });
  await undo.lastTurn();
  expect([read("a"), read(".git/index.lock")]).toEqual(["a\n", "theirs"]);
  expect(notices()).toEqual([expect.stringMatching(/change to a may still be staged.*index\.lock/)]);
  fs.rmSync(join(cwd, ".git/index.lock"));
  await undo.redo();
  await undo.lastTurn();
  expect(status(cwd)).toBe("");
});

test("what another git stages while the index is being changed is not lost", async () => {
  const cwd = repository({ a: "a\n" });
  writeFiles(cwd, { b: "b\n" });
  let attempts = 0;
  await changeIndex(repositoryAt(cwd), async () => {
    if (attempts++ === 0) git(cwd, "add", "b");
    return new Map([["a", ""]]);
  });
  expect([git(cwd, "ls-files"), attempts]).toEqual(["b\n", 2]);
});

test("a file does not push out the folder that the person has staged in its place", async () => {
  const cwd = repository({ a: "a\n" });
  const { turn, undo } = staging(cwd);
  await turn({}, "rm a");
  writeFiles(cwd, { "a/mine": "mine\n" });
  git(cwd, "add", "a");
  fs.rmSync(join(cwd, "a"), { recursive: true });
  await undo.lastTurn();
  expect(git(cwd, "ls-files")).toBe("a/mine\n");
});

test("a repository with no commit, and one inside it, are unstaged each by itself", async () => {
  const cwd = scratchFolder();
  git(cwd, "init");
  fs.cpSync(repository({ lib: "old\n", mine: "mine\n" }), join(cwd, "inner"), { recursive: true });
  writeFiles(cwd, { mine: "mine\n", "inner/mine": "staged\n" });
  git(cwd, "add", "mine");
  git(join(cwd, "inner"), "add", "mine");
  const { turn, undo } = staging(cwd);
  for (const files of [{}, { "inner/mine": "later\n" }]) {
    await turn({ new: "new\n", "inner/lib": "new\n", ...files }, "add new", "-C inner add -A");
    await undo.lastTurn();
    expect([status(cwd), git(join(cwd, "inner"), "diff", "HEAD", "--name-only")]).toEqual([
      "A  mine\n?? inner/\n",
      "mine\n",
    ]);
    expect(status(join(cwd, "inner"))).toBe("M  mine\n");
  }
});

test("no entry names an object that gc has pruned", async () => {
  const cwd = repository({ whole: "old\n", part: numbered(9) });
  writeFiles(cwd, { whole: "mine\n", part: two });
  git(cwd, "add", ".");
  writeFiles(cwd, { part: both });
  const { turn, undo } = staging(cwd);
  await turn({ whole: "agent's\n", part: `${both}more\n` }, "add .", "gc --prune=now");
  await undo.lastTurn();
  expect([status(cwd), git(cwd, "show", ":whole")]).toEqual([" M part\nM  whole\n", "mine\n"]);
  git(cwd, "gc", "--prune=now");
  await undo.redo();
  expect(git(cwd, "show", ":whole", ":part")).toBe(`agent's\n${both}more\n`);
});

test.skipIf(process.platform === "win32").each([false, true])(
  "in a worktree (confined: %s) only its own index changes, no hook runs, and no link is followed",
  async (confined) => {
    const project = repository({ a: numbered(9), b: "b\n" });
    const theirs = fs.readFileSync(join(project, ".git/index"));
    const { cwd, files } = await createWorktree(scratchFolder(), project, { confined });
    const made = staging(cwd);
    // The agent is in memory, so it needs no sandbox.
    made.session.features.confine = undefined;
    await made.turn({ a: both, b: "B\n" }, "add -A");
    const ran = join(scratchFolder(), "ran");
    const gitDir = git(cwd, "rev-parse", "--git-common-dir").trim();
    fs.mkdirSync(resolve(cwd, gitDir, "hooks"), { recursive: true });
    fs.writeFileSync(resolve(cwd, gitDir, "hooks/post-index-change"), `#!/bin/sh\ntouch "${ran}"\n`, { mode: 0o755 });
    await undoFirstHunk(made, "a");
    expect(git(cwd, "show", ":a")).toBe(numbered(9, confined ? {} : { 8: "eight" }));

    const moved = join(scratchFolder(), "index");
    fs.renameSync(join(files.git, "index"), moved);
    fs.symlinkSync(moved, join(files.git, "index"));
    await made.undo.lastTurn();
    expect([git(cwd, "show", ":b"), made.notices().at(-1)]).toEqual([
      "B\n",
      expect.stringContaining("may still be staged"),
    ]);
    expect([fs.existsSync(ran), fs.readFileSync(join(project, ".git/index"))]).toEqual([false, theirs]);
  },
);
