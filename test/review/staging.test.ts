import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished, test, vi } from "vitest";
import { Git } from "../../src/platform/git.ts";
import { scratchFolder } from "../support/sessions.ts";
import { copyStoredFixture } from "../support/stored-fixture.ts";
import { repository } from "../worktrees/support.ts";
import { indexOf, staging } from "./staging-support.ts";
import { git, numbered, writeFiles } from "./workspace.ts";

test("undo takes back a turn's git mv, git rm and git add, also after a reload, and redo stages them again", async () => {
  const cwd = repository({ a: "a\n", "é x": "x\n", part: numbered(9), mine: "mine\n" });
  writeFiles(cwd, { part: numbered(9, { 1: "staged" }), mine: "staged\n" });
  git(cwd, "add", ".");
  writeFiles(cwd, { part: numbered(9, { 1: "staged", 9: "not staged" }) });
  const before = indexOf(cwd);
  const first = staging(cwd);
  await first.turn(
    { part: numbered(9, { 1: "staged", 5: "five", 9: "not staged" }), new: "" },
    "mv a b",
    ["rm", "é x"],
    "add -A",
  );
  const after = indexOf(cwd);
  await first.sessions.close(first.session);

  const { undo, notices } = staging(cwd, { storage: first.storage, id: first.session.id });
  await undo.lastTurn();
  expect([indexOf(cwd), git(cwd, "status", "--short")]).toEqual([before, "M  mine\nMM part\n"]);
  await undo.redo();
  expect(indexOf(cwd)).toBe(after);
  await undo.files();
  expect([indexOf(cwd), notices()]).toEqual([before, []]);
});

test("a hunk's undo unstages only that hunk, whichever turn staged it", async () => {
  const cwd = repository({ a: numbered(20) });
  const { turn, undo, hunks, at } = staging(cwd);
  await turn({ a: numbered(20, { 2: "two" }) }, "add a");
  await turn({ a: numbered(20, { 2: "two", 10: "ten", 18: "eighteen" }) }, "add a");
  for (const left of [{ 10: "ten", 18: "eighteen" }, { 18: "eighteen" }, {}]) {
    await undo.files([at("a")], (await hunks("a"))[0].id);
    expect(git(cwd, "show", ":a")).toBe(numbered(20, left));
  }
  for (let times = 0; times < 3; times++) await undo.redo();
  await undo.lastTurn();
  expect(git(cwd, "show", ":a")).toBe(numbered(20, { 2: "two" }));
});

test("what the person stages after a turn, or after its undo, stays staged, and the chat says so", async () => {
  const cwd = repository({ a: numbered(9), b: "b\n", c: "c\n" });
  const { turn, undo, notices } = staging(cwd);
  await turn({ a: numbered(9, { 2: "two" }), b: "B\n", c: "C\n" }, "add a c");
  writeFiles(cwd, { a: numbered(9, { 2: "two", 8: "mine" }) });
  git(cwd, "add", "a", "b");
  await turn({});
  await undo.lastTurn();
  expect(git(cwd, "show", ":a", ":b", ":c")).toBe(`${numbered(9, { 2: "two", 8: "mine" })}B\nc\n`);
  expect(notices()).toEqual([expect.stringContaining("The undone change is still staged in a, b.")]);
  git(cwd, "rm", "--cached", "c");
  await undo.redo();
  expect(git(cwd, "ls-files")).toBe("a\nb\n");
});

test("an editor that is killed during the turn, and again during its undo, still gets to unstage", async () => {
  const cwd = repository({ a: "a\n" });
  const storage = scratchFolder();
  const first = staging(cwd, { id: "killed" });
  const asKilled = async () => {
    await first.review.settled();
    fs.cpSync(first.storage, storage, { recursive: true });
  };
  await first.turn({ a: "A\n" }, asKilled, "add a");
  await first.sessions.close(first.session);
  const second = staging(cwd, { storage, id: "killed" });
  await second.review.settled();
  const [record, staged] = ["record.jsonl", "staging.json"].map((name) => path.join(storage, "sessions/killed", name));
  const beforeUndo = [staged, path.join(cwd, ".git/index")].map((file) => [file, fs.readFileSync(file)]);
  await second.undo.lastTurn();
  expect(git(cwd, "status", "--short")).toBe("");
  await second.sessions.close(second.session);

  for (const [file, bytes] of beforeUndo) fs.writeFileSync(file, bytes);
  fs.writeFileSync(record, fs.readFileSync(record, "utf8").replace(/\{"type":"wrote".*\n/, ""));
  await staging(cwd, { storage, id: "killed" }).review.settled();
  expect(git(cwd, "status", "--short")).toBe("");
});

test("a turn that leaves the index alone does not have git read it", async () => {
  const { turn, undo } = staging(repository({ a: "a\n" }));
  await turn({ a: "one\n" });
  const run = vi.spyOn(Git.prototype, "run");
  onTestFinished(() => run.mockRestore());
  await turn({ a: "two\n" });
  await undo.lastTurn();
  expect(run.mock.calls.filter(([args]) => args.includes("diff-index"))).toEqual([]);
});

test("the fixture of format 1 tells what was staged and undone, and a newer format is left alone", async () => {
  const cwd = repository({ a: "a\n", b: "b\n" });
  writeFiles(cwd, { a: "A\n" });
  git(cwd, "add", "a");
  const storage = copyStoredFixture("staging-v1", scratchFolder(), cwd);
  const { undo, sessions, session } = staging(cwd, { storage, id: "staging" });
  await undo.redo();
  expect(git(cwd, "status", "--short")).toBe("M  a\nM  b\n");
  await undo.files();
  expect(git(cwd, "status", "--short")).toBe("");
  await sessions.close(session);

  const file = path.join(storage, "sessions/staging/staging.json");
  fs.writeFileSync(file, '{"format":2}');
  await staging(cwd, { storage, id: "staging" }).turn({ a: "again\n" }, "add a");
  expect(fs.readFileSync(file, "utf8")).toBe('{"format":2}');
});

test("what the person saves and stages during a turn stays staged, though the turn adds that file too", async () => {
  const cwd = repository({ a: numbered(9) });
  const { turn, undo, save, notices } = staging(cwd);
  const mine = numbered(9, { 8: "mine" });
  const edit = () => writeFiles(cwd, { a: numbered(9, { 2: "two", 8: "mine" }) });
  await turn({}, () => save("a", mine), "add a", edit, "add a");
  await undo.lastTurn();
  expect([git(cwd, "show", ":a"), notices()]).toEqual([mine, []]);
});
