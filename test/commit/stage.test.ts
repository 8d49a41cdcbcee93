import fs from "node:fs";
import { expect, test } from "vitest";
import { draftCommitMessage } from "../../src/host/commit/message.ts";
import { reviewed } from "../review/support.ts";
import { editLine, git, numbered, snapshot, writeFiles } from "../review/workspace.ts";
import { repository } from "../worktrees/support.ts";
import { committing } from "./support.ts";

const inRepository = (files = { "a.txt": numbered(9) }) => committing(repository(files));
const crlf = (text) => text.replaceAll("\n", "\r\n");
const rename = ({ fs }) => fs.renameSync("a.txt", "b.txt");

test("stages a session's changes, kept or not, and not the person's or another session's in the same file", async () => {
  const one = inRepository({
    ".gitattributes": "* text\n",
    ".gitignore": "*.env\n",
    "a.txt": numbered(9),
    gone: "gone\n",
    "dos.txt": crlf(numbered(9)),
  });
  const { run, review, cwd, stage, staged, questions, listed, noticed, save } = one;
  git(cwd, "config", "core.eol", "crlf");
  writeFiles(cwd, { ".gitattributes": "dos.txt text\n", "dos.txt": crlf(numbered(9, { 9: "mine" })) });
  await run(editLine, [2, "kept"]);
  await review.keep();
  await one.add().run(editLine, [6, "other"]);
  await run(async (agent) => {
    agent.replace("dos.txt", "line 1", "one");
    agent.fs.rmSync("gone");
    agent.write("new é.txt", "new\n");
    await agent.request("fs/write_text_file", { path: agent.at("a.env"), content: "KEY=1\n" });
  });
  await run(editLine, [4, "open"]);
  await save("a.txt", numbered(9, { 2: "kept", 4: "open", 6: "other", 8: "mine" }));
  const files = () => Object.entries(snapshot(cwd)).filter(([name]) => !name.startsWith(".git/"));
  const before = files();

  expect(await stage()).toMatchObject({
    names: ["a.txt", "dos.txt", "gone", "new é.txt"],
    leftOut: [{ name: "a.env", reason: "git ignores it" }],
  });
  expect([staged("a.txt"), staged("dos.txt")]).toEqual([
    numbered(9, { 2: "kept", 4: "open" }),
    numbered(9, { 1: "one" }),
  ]);
  await stage();
  expect(questions).toEqual([]);
  expect(files()).toEqual(before);
  git(cwd, "commit", "-m", "Work");
  await noticed();
  expect(listed()).toEqual(["created a.env +1 -0"]);
});

test("a block is staged with the person's correction to its first line, also after a commit and a further turn", async () => {
  const { run, save, read, stage, staged, questions, cwd, uncommitted } = inRepository();
  await run((agent) => agent.replace("a.txt", "line 2\n", "line 2\nif (n > 1) {\n  stop();\n}\n"));
  await save("a.txt", read("a.txt").replace("n > 1", "n > 5").replace("line 8", "mine"));
  await stage();
  expect(staged("a.txt")).toBe(numbered(9, { 2: "line 2\nif (n > 5) {\n  stop();\n}" }));
  git(cwd, "commit", "-m", "Work");
  expect(await uncommitted()).toEqual([]);
  await run((agent) => agent.replace("a.txt", "n > 5", "n >= 5"));
  await stage();
  expect([staged("a.txt"), questions]).toEqual([numbered(9, { 2: "line 2\nif (n >= 5) {\n  stop();\n}" }), []]);
});

test("an edit against a hunk is a correction, and so is the next one, but not one that was there first", async () => {
  const { run, save, stage, staged } = inRepository();
  await run(editLine, [9, "nine"]);
  await save("a.txt", numbered(9, { 2: "first", 9: "nine" }));
  await run(editLine, [3, "three"]);
  await save("a.txt", numbered(9, { 2: "first", 3: "three", 4: "against", 9: "nine" }));
  await save("a.txt", numbered(9, { 2: "first", 3: "three", 4: "against", 5: "next", 7: "apart", 9: "nine" }));
  await stage();
  expect(staged("a.txt")).toBe(numbered(9, { 3: "three", 4: "against", 5: "next", 9: "nine" }));
});

test("a file that the agent created is staged with a line that the person added, also once it is kept", async () => {
  const { run, review, cwd, stage, staged } = inRepository();
  await run((agent) => agent.write("new.txt", "one\ntwo\n"));
  await review.keep();
  writeFiles(cwd, { "new.txt": "one\ntwo\nmine\n" });
  await stage();
  expect(staged("new.txt")).toBe("one\ntwo\nmine\n");
});

test("the agent's rename is staged without the person's edits from before and after it, and so is later work in that file", async () => {
  const { run, save, cwd, stage, staged, status, questions } = inRepository();
  writeFiles(cwd, { "a.txt": numbered(9, { 2: "before" }) });
  await run(rename);
  await save("b.txt", numbered(9, { 2: "before", 8: "after" }));
  await stage();
  expect([status(), staged("b.txt"), questions]).toEqual(["D a.txt A b.txt", numbered(9), []]);
  git(cwd, "commit", "-m", "Rename");
  await run((agent) => agent.replace("b.txt", "line 5", "five"));
  await stage();
  expect([staged("b.txt"), questions]).toEqual([numbered(9, { 5: "five" }), []]);
});

test.each([
  ["a file that outgrows its source", ({ fs }) => fs.rmSync("a.txt")],
  ["a file that takes another's place", (agent) => agent.write("a.txt", "see b\n")],
])("the person's uncommitted line is shown first when the agent moves it to %s", async (_, leave) => {
  const { run, cwd, stage, questions } = inRepository();
  writeFiles(cwd, { "a.txt": numbered(9, { 2: "mine" }) });
  await run((agent, text) => agent.write("b.txt", text), numbered(30, { 2: "mine" }));
  await run(leave);
  await stage();
  expect(questions[0].unclear).toContainEqual(["b.txt", numbered(30, { 2: "mine" })]);
  expect(git(cwd, "diff", "--cached")).not.toContain("mine");
});

test("an edit beside the session is staged with it, also in the same file and a second time", async () => {
  const { run, add, save, stage, staged, status, questions } = inRepository();
  const edit = add();
  await run(editLine, [2, "chat"]);
  await edit.run(editLine, [5, "edit"]);
  await edit.run((agent) => agent.write("b.txt", "edit\n"));
  await save("a.txt", numbered(9, { 2: "chat", 5: "edit", 8: "mine" }));
  for (const _ of [1, 2]) await stage({ beside: [edit.review] });
  expect([status(), staged("a.txt"), questions]).toEqual([
    "M a.txt A b.txt",
    numbered(9, { 2: "chat", 5: "edit" }),
    [],
  ]);
});

test("the person's rename of a file that the agent edited is shown first, and is then staged under one name", async () => {
  const { run, move, stage, status, questions } = inRepository();
  await run(editLine, [2, "two"]);
  await move("a.txt", "b.txt");
  await stage();
  expect([status(), questions]).toEqual(["", [{ unclear: [["b.txt", numbered(9, { 2: "two" })]] }]]);
  await stage({ unclear: ["b.txt"] });
  expect(status()).toBe("D a.txt A b.txt");
});

test.each(["--skip-worktree", "--assume-unchanged"])(
  "an edit in a %s file is named, and the flag stays",
  async (flag) => {
    const { run, cwd, stage } = inRepository();
    git(cwd, "update-index", flag, "a.txt");
    const before = git(cwd, "ls-files", "-v", "--stage");
    await run(editLine, [2, "two"]);
    expect((await stage()).leftOut).toEqual([{ name: "a.txt", reason: expect.stringContaining(flag.slice(2)) }]);
    expect(git(cwd, "ls-files", "-v", "--stage")).toBe(before);
  },
);

test("under autocrlf=true, one line is staged of a CRLF file and of an LF file that both have edited", async () => {
  const { run, cwd, stage, questions } = inRepository({ dos: crlf(numbered(9)), unix: numbered(9) });
  git(cwd, "config", "core.autocrlf", "true");
  writeFiles(cwd, { dos: crlf(numbered(9, { 8: "mine" })), unix: numbered(9, { 8: "mine" }) });
  await run((agent) => ["dos", "unix"].map((name) => agent.replace(name, "line 2", "two")));
  await stage();
  expect([git(cwd, "diff", "--cached", "--numstat"), questions]).toEqual(["1\t1\tdos\n1\t1\tunix\n", []]);
});

test("an undo takes only its own change out of what was staged for a commit, and a redo puts it back", async () => {
  const { run, cwd, undo, stage, staged, status } = inRepository({ "a.txt": numbered(9), gone: "gone\n" });
  writeFiles(cwd, { "a.txt": numbered(9, { 8: "mine" }) });
  git(cwd, "add", "a.txt");
  await run(editLine, [2, "two"]);
  await run((agent) => {
    agent.replace("a.txt", "line 5", "five");
    agent.write("new.txt", "new\n");
    agent.fs.rmSync("gone");
  });
  await stage({ alreadyStaged: true });
  await undo.lastTurn();
  expect([status(), staged("a.txt")]).toEqual(["M a.txt", numbered(9, { 2: "two", 8: "mine" })]);
  await undo.redo();
  expect(status()).toBe("M a.txt D gone A new.txt");
  await undo.files();
  expect([status(), staged("a.txt")]).toEqual(["M a.txt", numbered(9, { 8: "mine" })]);
});

test("after an undo, running it again takes the hunk or the file out, and leaves what the person staged", async () => {
  const { run, cwd, at, undo, hunks, stage, staged, status, questions } = inRepository();
  await run(editLine, [2, "two"]);
  await run(editLine, [5, "five"]);
  await run((agent) => agent.write("new.txt", "new\n"));
  git(cwd, "add", ".");
  await undo.lastTurn();
  await undo.files([at("a.txt")], (await hunks("a.txt"))[1].id);
  await stage();
  expect([status(), staged("a.txt"), questions]).toEqual(["M a.txt", numbered(9, { 2: "two" }), []]);

  writeFiles(cwd, { "a.txt": numbered(9, { 2: "two", 8: "mine" }) });
  git(cwd, "add", "a.txt");
  await undo.files();
  expect((await stage()).names).toEqual([]);
  expect(staged("a.txt")).toBe(numbered(9, { 8: "mine" }));
});

test("the undo of a turn that was committed is staged", async () => {
  const { run, cwd, undo, stage, staged, uncommitted } = inRepository();
  await run(editLine, [2, "two"]);
  git(cwd, "commit", "-am", "Work");
  expect(await uncommitted()).toEqual([]);
  await undo.lastTurn();
  await stage();
  expect(staged("a.txt")).toBe(numbered(9));
});

test("work on top of the person's line is shown first, and is staged as shown or is named as left out", async () => {
  const { run, cwd, stage, staged, questions } = inRepository();
  writeFiles(cwd, { "a.txt": numbered(9, { 2: "mine", 8: "apart" }) });
  await run((agent) => agent.replace("a.txt", "mine", "mine, reworded"));
  expect(await stage()).toMatchObject({ names: [], leftOut: [{ name: "a.txt" }] });
  const shown = numbered(9, { 2: "mine, reworded" });
  expect([questions, staged("a.txt")]).toEqual([[{ unclear: [["a.txt", shown]] }], numbered(9)]);
  await stage({ unclear: ["a.txt"] });
  expect(staged("a.txt")).toBe(shown);
});

test("another session's edit of the work's line is shown first", async () => {
  const { run, add, stage, questions } = inRepository();
  await run(editLine, [2, "line 22"]);
  await add().run(editLine, [22, "other"]);
  await stage();
  expect(questions).toEqual([{ unclear: [["a.txt", numbered(9, { 2: "other" })]] }]);
});

test("asks first if something else is staged, and can leave out what has no known author", async () => {
  const { run, cwd, stage, staged, questions } = inRepository({ "a.txt": numbered(9), b: "b\n" });
  writeFiles(cwd, { b: "staged\n" });
  git(cwd, "add", "b");
  await run((agent) => agent.replace("a.txt", "line 8", "by a command"));
  await run(editLine, [2, "two"]);
  expect(await stage({ unknown: "known" })).toBeUndefined();
  expect([questions, staged("a.txt")]).toEqual([[{ alreadyStaged: ["b"] }], numbered(9)]);
  expect((await stage({ unknown: "known", alreadyStaged: true })).names).toEqual(["a.txt"]);
  expect(["a.txt", "b"].map(staged)).toEqual([numbered(9, { 2: "two" }), "staged\n"]);
});

test("the person's uncommitted line is not staged with a git mv of unknown author, left out or not", async () => {
  const { run, cwd, stage, staged, status, questions } = inRepository();
  writeFiles(cwd, { "a.txt": numbered(9, { 2: "mine" }) });
  await run(rename);
  await run((agent) => agent.replace("b.txt", "line 5", "five"));
  for (const [unknown, expected] of [
    ["known", ""],
    ["all", "D a.txt A b.txt"],
  ]) {
    git(cwd, "read-tree", "HEAD");
    git(cwd, "update-index", "--add", "--cacheinfo", `100644,${git(cwd, "rev-parse", ":a.txt").trim()},b.txt`);
    git(cwd, "update-index", "--force-remove", "a.txt");
    await stage({ unknown });
    expect([status(), questions]).toEqual([expected, []]);
  }
  expect(staged("b.txt")).toBe(numbered(9, { 5: "five" }));
});

test("an edit to a file that is left out for its unknown author is not offered as a file of one line", async () => {
  const { run, stage, status, questions } = inRepository();
  await run(rename);
  await run((agent) => {
    agent.replace("b.txt", "line 5\n", "five\n");
    agent.report("b.txt", { oldText: "line 5\n", newText: "five\n" });
  });
  const { leftOut } = await stage({ unknown: "known" });
  expect([status(), questions, leftOut.map(({ name }) => name)]).toEqual(["", [], ["a.txt", "b.txt"]]);
});

test("a file that is left out for its unknown author is named", async () => {
  const { run, stage } = inRepository();
  await run((agent) => agent.write("b", "by a command\n"));
  expect((await stage({ unknown: "known" })).leftOut).toEqual([{ name: "b", reason: "its author is unknown" }]);
});

test("says why there is nothing to stage", async () => {
  const { run, stage, at } = inRepository();
  expect((await stage()).names).toEqual([]);
  await run(editLine, [2, "two"]);
  fs.rmSync(at(".git"), { recursive: true });
  await expect(stage()).rejects.toThrow("not a git repository");
});

test("the commit message is the agent's last answer, without its fence", async () => {
  const { run, session } = reviewed();
  await run((agent) => agent.onPrompt(() => agent.say("Here it is:\n```text\nFix the cart\n\nIt was wrong.\n```\n")));
  expect(await draftCommitMessage(session, ["a"])).toBe("Fix the cart\n\nIt was wrong.");
});

test("a correction and an undo that come between staging and committing are staged the next time", async () => {
  const { run, save, read, stage, staged, status, cwd, undo, at, uncommitted } = inRepository({
    "a.txt": numbered(9),
    "b.txt": "b\n",
  });
  await run(editLine, [2, "limit 10"]);
  await run((agent) => ["junk.txt", "b.txt"].map((name) => agent.write(name, "junk\n")));
  await stage();
  await save("a.txt", read("a.txt").replace("10", "20").replace("line 8", "mine"));
  // What the person has staged outlasts an undo.
  git(cwd, "reset", "junk.txt", "b.txt");
  await run(() => {});
  git(cwd, "add", "junk.txt", "b.txt");
  await undo.files([at("junk.txt"), at("b.txt")]);
  git(cwd, "commit", "-m", "As it was staged");
  expect((await uncommitted()).sort()).toEqual(["a.txt", "b.txt", "junk.txt"]);
  await stage();
  expect([status(), staged("a.txt"), staged("b.txt")]).toEqual([
    "M a.txt M b.txt D junk.txt",
    numbered(9, { 2: "limit 20" }),
    "b\n",
  ]);
  git(cwd, "commit", "-m", "The rest");
  expect(await uncommitted()).toEqual([]);
});
