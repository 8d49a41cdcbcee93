import fs from "node:fs";
import path from "node:path";
import { lock } from "proper-lockfile";
import { expect, onTestFinished, test, vi } from "vitest";
import { Checkpoints } from "../../src/host/review/checkpoints.ts";
import { TREE_LIMITS } from "../../src/host/review/limits.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { scratchFolder } from "../support/sessions.ts";
import { reviewed } from "./support.ts";
import { git, numbered, snapshot, writeFiles } from "./workspace.ts";

const posix = process.platform !== "win32";

function stubEnv(name, value) {
  vi.stubEnv(name, value);
  onTestFinished(() => vi.unstubAllEnvs());
}

test("undo and redo are exact to the byte, and the user's repository, filters and hooks are left alone", async () => {
  const { cwd, run, undo, listed, storage } = reviewed({
    ".gitattributes": "* text=auto eol=lf ident filter=spy working-tree-encoding=UTF-16\n",
    "crlf.txt": "\uFEFFone\r\n$Id$\r\n",
    "image.bin": Buffer.from([0, 255, 13, 10, 128]),
    "run me é.sh": "echo\n",
    "folder/old.txt": "moves\n",
  });
  git(cwd, "init");
  const home = scratchFolder();
  const spy = `touch '${path.join(home, "ran")}'`;
  const config = `[filter "spy"]\nclean = ${spy}\n[core]\nfsmonitor = ${spy}\nautocrlf = true\n`;
  writeFiles(home, { ".gitconfig": config });
  fs.appendFileSync(path.join(cwd, ".git/config"), config);
  stubEnv("HOME", home);
  stubEnv("GIT_INDEX_FILE", path.join(cwd, ".git/index"));
  fs.symlinkSync("crlf.txt", path.join(cwd, "link"));
  const before = snapshot(cwd);

  await run(({ fs, write }) => {
    write("crlf.txt", "two\n");
    write("image.bin", Buffer.from([0, 1]));
    fs.chmodSync("run me é.sh", 0o755);
    fs.rmSync("link");
    fs.symlinkSync("elsewhere", "link");
    fs.renameSync("folder/old.txt", "new.txt");
    fs.rmdirSync("folder");
    write("folder", "a file now\n");
    write("made/deep/file.txt", "x\n");
  });
  const after = snapshot(cwd);
  expect(listed()).toEqual([
    "edited crlf.txt +1 -2",
    "created folder +1 -0",
    "edited image.bin +0 -0",
    "edited link +0 -0",
    "created made/deep/file.txt +1 -0",
    "renamed new.txt +0 -0",
    ...(posix ? ["edited run me é.sh +0 -0"] : []),
  ]);

  expect(await undo.lastTurn()).toMatchObject({ outcome: "done", skipped: [] });
  expect(snapshot(cwd)).toEqual(before);
  expect(fs.existsSync(path.join(cwd, "made"))).toBe(false);
  expect(listed()).toEqual([]);
  await undo.redo();
  expect(snapshot(cwd)).toEqual(after);
  expect(fs.existsSync(path.join(home, "ran"))).toBe(false);
  for (const name of posix ? ["folders", "sessions"] : [])
    expect(fs.statSync(path.join(storage, name)).mode & 0o077).toBe(0);
});

test("covers nested repositories, submodules and every folder of a workspace", async () => {
  const second = scratchFolder();
  writeFiles(second, { "b.txt": "b\n" });
  const files = { "lib/a.txt": "a\n", "lib/.gitignore": "*.log\n", "lib/inner/c.txt": "c\n", "module/d.txt": "d\n" };
  const { cwd, run, undo, review } = reviewed(files, { additionalDirectories: [second] });
  git(path.join(cwd, "lib"), "init");
  git(path.join(cwd, "lib/inner"), "init");
  git(path.join(cwd, "module"), "init", "--separate-git-dir", path.join(scratchFolder(), "git"));
  const before = [snapshot(cwd), snapshot(second)];

  await run(({ write }, other) => {
    for (const name of ["lib/a.txt", "lib/inner/c.txt", "module/d.txt", `${other}/b.txt`, "lib/x.log"])
      write(name, "changed\n");
  }, second);
  expect(
    review
      .files()
      .map(({ path: file }) => path.basename(file))
      .sort(),
  ).toEqual(["a.txt", "b.txt", "c.txt", "d.txt"]);
  fs.rmSync(path.join(cwd, "lib/x.log"));
  await undo.lastTurn();
  expect([snapshot(cwd), snapshot(second)]).toEqual(before);
});

test("an ignored file that was written in the millisecond in which the turn began is not listed as changed", async () => {
  const { run, listed, at } = reviewed({ ".gitignore": ".env\n", ".env": "KEY=1\n" });
  vi.setSystemTime(Math.floor(fs.statSync(at(".env")).ctimeMs));
  onTestFinished(() => void vi.useRealTimers());
  await run(({ write }) => write(".gitignore", ""));
  expect(listed()).toEqual(["edited .gitignore +0 -1"]);
});

test("undo of a turn that took an existing .env out of .gitignore leaves the .env", async () => {
  const { run, undo, listed, read } = reviewed({ ".gitignore": ".env\nlocal/\n", ".env": "KEY=1\n", "local/a": "a\n" });
  await run(({ write }) => write(".gitignore", ""));
  expect(listed()).toEqual(["edited .gitignore +0 -2"]);
  await undo.lastTurn();
  expect([read(".gitignore"), read(".env"), read("local/a")]).toEqual([".env\nlocal/\n", "KEY=1\n", "a\n"]);

  await run(({ write }) => write(".env", "KEY=2\n"));
  expect(listed()).toEqual([]);
});

test("a file that a turn starts to ignore is not taken for deleted, and its edit is undone", async () => {
  const { run, undo, listed, read } = reviewed({ ".gitignore": "", "a.txt": "a\n", "b.txt": "b\n" });
  await run(({ write }) => {
    write(".gitignore", "*.txt\n");
    write("a.txt", "A\n");
  });
  expect(listed()).toEqual(["edited .gitignore +1 -0", "edited a.txt +1 -1"]);
  await undo.lastTurn();
  expect([read("a.txt"), read("b.txt")]).toEqual(["a\n", "b\n"]);
});

test("an ignored file is restored if the call that named it had ended before its start was read", async () => {
  const { run, undo, listed, read } = reviewed({ ".gitignore": ".env\n", ".env": "KEY=1\n" }, { agentOf: fakeAgent });
  await run(async (agent) => {
    process.stdout.cork();
    agent.tool({ toolCallId: "t", title: "Edit", kind: "edit", locations: [{ path: agent.at(".env") }] });
    agent.toolUpdate({ toolCallId: "t", status: "failed" });
    process.stdout.uncork();
    await agent.request("fs/read_text_file", { path: agent.at(".gitignore") });
    agent.write(".env", "KEY=2\n");
  });
  expect(listed()).toEqual(["edited .env +1 -1"]);
  await undo.lastTurn();
  expect(read(".env")).toBe("KEY=1\n");
});

test("an ignored file is restored if a call names it first, and is marked if the call comes too late", async () => {
  const { run, undo, review, read } = reviewed({
    ".gitignore": "*.env\n",
    "a.env": "a\n",
    "b.env": "b\n",
    "c.env": "c\n",
  });
  await run(async (agent) => {
    agent.tool({ toolCallId: "t", title: "Edit", kind: "edit", locations: [{ path: agent.at("a.env") }] });
    // Several reads in a row take longer than the one that the call has set off.
    for (let n = 0; n < 10; n++) await agent.request("fs/read_text_file", { path: agent.at("a.env") });
    for (const name of ["a.env", "b.env", "c.env"]) agent.write(name, "changed\n");
    agent.toolUpdate({ toolCallId: "t", status: "completed" });
    agent.report("b.env", { oldText: null, newText: "changed\n" });
  });
  expect(review.files().map(({ label, uncopied }) => [label, uncopied])).toEqual([
    ["a.env", false],
    ["b.env", true],
  ]);
  const { skipped } = await undo.lastTurn();
  expect(skipped.map(({ reason }) => reason)).toEqual(["there is no copy of it"]);
  expect([read("a.env"), read("b.env"), read("c.env")]).toEqual(["a\n", "changed\n", "changed\n"]);
});

test("leaves out dependency folders where there is no .gitignore, its own storage, and marks a file that is too large", async () => {
  const cwd = scratchFolder();
  const files = { "node_modules/a/index.js": "a", "big.bin": Buffer.alloc(TREE_LIMITS.fileBytes + 1) };
  const { run, review, undo, at } = reviewed(files, { cwd, storage: path.join(cwd, "editor [data]") });
  await run(({ write, fs }) => {
    write("node_modules/a/index.js", "b");
    fs.truncateSync("big.bin", 10);
  });
  expect(review.files()).toMatchObject([{ label: "big.bin", status: "edited", uncopied: true }]);
  await undo.lastTurn();
  expect(fs.statSync(at("big.bin")).size).toBe(10);
});

test("a folder past the limits has no checkpoint, and the reason is given", async () => {
  const cwd = scratchFolder();
  writeFiles(cwd, { a: "1", b: "2", c: "3" });
  const take = (limits) => new Checkpoints(scratchFolder(), { ...TREE_LIMITS, ...limits }).take([cwd]);
  expect(await take({ files: 2 })).toEqual({ checkpoints: [], problem: `${cwd} has more than 2 files` });
  expect((await take({ totalBytes: 2 })).problem).toMatch(/holds more than/);
});

test("without git it says so, and undoes what tool calls report", async () => {
  stubEnv("PATH", scratchFolder());
  const { run, undo, session, listed, read } = reviewed({ "a.txt": numbered(20), "silent.txt": "s\n" });
  await run((agent) => {
    agent.replace("a.txt", "line 10", "ten");
    agent.report("a.txt", { oldText: "line 10", newText: "ten" });
    agent.write("silent.txt", "changed\n");
  });
  expect(session.view.get("review").limitation).toBe("it has no checkpoint (git is not on PATH)");
  expect(listed()).toEqual(["edited a.txt +1 -1"]);
  await undo.lastTurn();
  expect([read("a.txt"), read("silent.txt")]).toEqual([numbered(20), "changed\n"]);
});

test("a slow checkpoint shows progress, and the prompt can go without it", async () => {
  const { run, session, review, storage, cwd, agent } = reviewed({ "a.txt": "a\n" });
  const { gitDir } = new Checkpoints(storage).store(cwd);
  fs.mkdirSync(path.dirname(gitDir));
  const unlock = await lock(gitDir, { realpath: false });
  const turn = run(() => {});
  await expect.poll(() => session.view.get("review")?.waiting).toBe("start");
  expect(agent.received("session/prompt")).toEqual([]);
  review.skipCheckpoint();
  await turn;
  expect(session.view.get("review")).toMatchObject({
    waiting: undefined,
    limitation: "it has no checkpoint (the prompt was sent without it)",
  });
  await unlock();
});

test("a damaged store starts over, and earlier turns can still be undone", async () => {
  const { run, undo, storage, cwd, read } = reviewed({ "a.txt": "a\n" });
  const first = await run(({ write }) => write("a.txt", "one\n"));
  fs.writeFileSync(path.join(new Checkpoints(storage).store(cwd).gitDir, "index"), "torn");
  await run(({ write }) => write("a.txt", "two\n"));
  await undo.since(first);
  expect(read("a.txt")).toBe("a\n");
});

test("closing waits for a checkpoint that nobody else waits for", async () => {
  const [cwd, checkpoints] = [scratchFolder(), new Checkpoints(scratchFolder())];
  void checkpoints.take([cwd]);
  await checkpoints.dispose();
  expect(fs.existsSync(path.join(checkpoints.store(cwd).gitDir, "refs/heads/latest"))).toBe(true);
});
