import fs from "node:fs";
import path from "node:path";
import { expect, test } from "vitest";
import { withoutTwins } from "../../src/host/review/placed-hunks.ts";
import { respell } from "../files/respell.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { midTurn, reviewed } from "./support.ts";
import { editLine, git, numbered, snapshot, writeFiles } from "./workspace.ts";

function inRepository(files, options = {}) {
  const session = reviewed(files, options);
  git(session.cwd, "init");
  git(session.cwd, "add", "--force", ".");
  git(session.cwd, "commit", "-m", "Start");
  return session;
}

test("the list follows a stash and its pop, also across a checkout and an edit in between", async () => {
  const { run, listed, cwd, noticed, undo, read, asked } = inRepository({ "a.txt": numbered(9) });
  git(cwd, "checkout", "-b", "other");
  writeFiles(cwd, { "a.txt": "something else\n" });
  git(cwd, "commit", "-am", "Other");
  git(cwd, "checkout", "-");
  await run(editLine, [2, "agent"]);
  for (const command of [["stash"], ["checkout", "other"], ["checkout", "-"]]) {
    git(cwd, ...command);
    await noticed();
    expect(listed()).toEqual([]);
  }
  writeFiles(cwd, { "a.txt": numbered(9, { 8: "mine" }) });
  git(cwd, "commit", "-am", "Mine");
  await noticed();
  git(cwd, "stash", "pop");
  await noticed();
  expect(listed()).toEqual(["edited a.txt +1 -1"]);
  await undo.files();
  expect([read("a.txt"), Object.values(asked).flat()]).toEqual([numbered(9, { 8: "mine" }), []]);
});

test("what is committed counts as kept, with no word from a watcher, and Undo Last Turn says that it is", async () => {
  const { run, listed, cwd, undo, read, noticed } = inRepository({ "a.txt": numbered(9) });
  await run(({ write }, text) => write("a.txt", text), numbered(9, { 2: "two", 8: "eight" }));
  writeFiles(cwd, { "a.txt": numbered(9, { 2: "two" }) });
  git(cwd, "add", ".");
  writeFiles(cwd, { "a.txt": numbered(9, { 2: "two", 8: "eight" }) });
  git(cwd, "commit", "-m", "One of them");
  await expect.poll(listed).toEqual(["edited a.txt +1 -1"]);
  git(cwd, "commit", "-am", "The other");
  await noticed();
  expect(listed()).toEqual([]);
  git(cwd, "reset", "HEAD~");
  await noticed();
  expect(listed()).toEqual(["edited a.txt +1 -1"]);

  expect(await undo.lastTurn()).toMatchObject({ committed: true });
  expect(read("a.txt")).toBe(numbered(9));
});

test("an agent that wipes uncommitted work is listed, though the file is then as committed", async () => {
  const { run, listed, cwd, noticed } = inRepository({ "a.txt": "a\n", "b.txt": "b\n" }, { agentOf: fakeAgent });
  writeFiles(cwd, { "a.txt": "a\nmine\n", "b.txt": "B\n" });
  await run((agent) => agent.childProcess.execFileSync("git", ["checkout", "a.txt"]) && undefined);
  git(cwd, "commit", "-m", "Unrelated", "b.txt");
  await noticed();
  expect(listed()).toEqual(["edited a.txt +0 -1"]);
});

test("a commit whose line ends git has changed counts as well", async () => {
  const { run, listed, cwd, noticed } = inRepository({ ".gitattributes": "* text\n", "a.txt": "a\r\nb\r\n" });
  await run(({ write }) => write("a.txt", "a\r\nB\r\n"));
  git(cwd, "commit", "-am", "Work");
  await noticed();
  expect(listed()).toEqual([]);
});

test.each(["the editor", "a terminal"])("a change follows its file when the person renames it in %s", async (where) => {
  const { run, listed, undo, move, noticed, at, cwd, asked } = reviewed({ "a.txt": numbered(9) });
  await run(editLine, [2, "agent"]);
  if (where === "the editor") await move("a.txt", "b.txt");
  else fs.renameSync(at("a.txt"), at("b.txt"));
  await noticed();
  expect(listed()).toEqual(["edited b.txt +1 -1"]);
  await undo.files();
  expect([snapshot(cwd), Object.values(asked).flat()]).toEqual([{ "b.txt": `- ${numbered(9)}` }, []]);
});

test("a file that the agent renamed and edited counts only its edit, and its undo leaves the person's lines", async () => {
  const mine = numbered(9, { 2: "mine" });
  const { run, listed, review, undo, at, read, hunks } = reviewed({ a: mine });
  await run(({ fs }) => fs.renameSync("a", "b"));
  await run((agent) => agent.replace("b", "line 7", "seven"));
  expect([listed(), await hunks("b")]).toMatchObject([["renamed b +1 -1"], [{ renamedFrom: "a", added: 1 }]]);
  await undo.files(review.pathsOf(at("b")));
  expect([listed(), read("a"), fs.existsSync(at("b"))]).toEqual([[], mine, false]);
});

test("a file that the agent renamed has one change, whose undo brings the old name back", async () => {
  const { run, hunks, review, undo, cwd } = reviewed({ a: "a\n" });
  await run(({ fs }) => fs.renameSync("a", "b"));
  const [only, ...others] = await hunks("b");
  expect([only.renamedFrom, others]).toEqual(["a", []]);
  await undo.files(review.pathsOf(only.path), only.id);
  expect(snapshot(cwd)).toEqual({ a: "- a\n" });
});

test("a tracked file in an ignored folder is covered, and the rest of that folder is not", async () => {
  const { run, listed, undo, read, cwd } = inRepository({ ".gitignore": "build/\n", "build/release.sh": "old\n" });
  writeFiles(cwd, { "build/out.js": "old\n" });
  await run(({ write }) => {
    for (const name of ["release.sh", "out.js", "more.js"]) write(`build/${name}`, "new\n");
  });
  expect(listed()).toEqual(["edited build/release.sh +1 -1"]);
  await undo.lastTurn();
  expect([read("build/release.sh"), read("build/out.js")]).toEqual(["old\n", "new\n"]);
});

test("in a repository's subfolder, exactly the files that git shows as changed are listed", async () => {
  const { add, cwd } = inRepository({
    ".gitignore": "*.log\n/top.txt\n/apps/*/dist/\n**/cache/x\n!keep.log\napps/other/a.txt\n",
    "apps/.gitignore": "\uFEFFweb/local.txt\r\ntmp/\r\n",
    "apps/web/a.txt": "a\n",
  });
  const folder = path.join(cwd, "apps/web");
  const { run, review } = add({ cwd: folder });
  const names = [
    "a.txt",
    "x.log",
    "keep.log",
    "top.txt",
    "dist/a",
    "src/dist/a",
    "cache/x",
    "local.txt",
    "tmp/a",
    "vendor/a",
  ];
  await run(
    ({ write }, [folder, names]) => names.forEach((name) => void write(`${folder}/${name}`, "new\n")),
    [folder, names],
  );
  const shown = git(folder, "ls-files", "--modified", "--others", "--exclude-standard").trim().split("\n");
  expect(review.files().map(({ label }) => label)).toEqual(shown.sort());
  expect(shown).toHaveLength(5);
});

test("a folder that its repository ignores as a whole is covered like any other", async () => {
  const { add, cwd } = inRepository({ ".gitignore": "*\n" });
  writeFiles(cwd, { "project/a.txt": "a\n" });
  const { run, listed } = add({ cwd: path.join(cwd, "project") });
  await run(({ write }, file) => write(file, "b\n"), path.join(cwd, "project/a.txt"));
  expect(listed()).toEqual(["edited a.txt +1 -1"]);
});

test.each([
  ["another Unicode form", "Büro".normalize("NFC"), "Büro".normalize("NFD")],
  ["another case", "src", "Src"],
])("a folder whose name is now stored in %s is like any folder", async (_, before, after) => {
  const { run, listed, undo, at, read, review } = reviewed({ [`${before}/a.txt`]: "a\n" });
  await run(({ write }, name) => write(`${name}/a.txt`, "b\n"), before);
  fs.renameSync(at(before), at(after));
  respell(at(after), at(before));
  await review.refresh([at(`${after}/a.txt`)]);
  expect(listed()).toEqual([`edited ${before}/a.txt +1 -1`]);
  expect(await undo.lastTurn()).toMatchObject({ skipped: [] });
  expect(read(`${after}/a.txt`)).toBe("a\n");
});

test("an edit just after the turn shows as ended, and a file that we write for the person, are not the agent's", async () => {
  const files = Object.fromEntries(Array.from({ length: 300 }, (_, at) => [`f${at}`, "a\nb\nc\n"]));
  const { session, review, reviews, undo, at, read, cwd, listed, prompt } = reviewed(files);
  const { gate, reached, open } = midTurn();
  const turn = prompt((agent, gate) => {
    for (let at = 0; at < 300; at++) agent.replace(`f${at}`, "a", "A");
    return agent.pause(gate);
  }, gate);
  await reached();
  await reviews.events.byPerson([at("export.md")], async () => writeFiles(cwd, { "export.md": "mine\n" }));
  open();
  await turn;
  expect(session.turn).toBeUndefined();
  writeFiles(cwd, { f99: "A\nb\nmine\n", late: "mine\n" });
  await review.settled();
  expect(listed()).toHaveLength(300);
  await undo.lastTurn();
  expect(["f98", "f99", "late", "export.md"].map(read)).toEqual(["a\nb\nc\n", "a\nb\nmine\n", "mine\n", "mine\n"]);
});

test("a command's change is marked as perhaps by a session that works in the folder from another window", async () => {
  const one = reviewed({ "a.txt": numbered(9) });
  const two = reviewed({}, { cwd: one.cwd, storage: one.storage });
  const { gate, reached, open } = midTurn();
  const turn = one.run((agent, gate) => agent.pause(gate), gate);
  await reached();
  await two.run((agent) => agent.replace("a.txt", "line 2", "two"));
  open();
  await turn;
  for (const { review } of [one, two])
    expect(review.files()).toMatchObject([{ unknown: true, perhaps: expect.stringMatching(/^"Work.*" \(Fake\)$/) }]);
  expect(withoutTwins([...(await one.hunks("a.txt")), ...(await two.hunks("a.txt"))])).toHaveLength(1);
  await one.undo.files();
  expect(one.asked.unnamed[0].cautions).toEqual([expect.stringMatching(/was working meanwhile/)]);
});
