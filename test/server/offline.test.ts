import { existsSync, readFileSync, symlinkSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { beforeEach, expect, test } from "vitest";
import { isRunning } from "../support/processes.ts";
import { connect, folder, ofKind, SERVER, said, select, text, toolCalls } from "./client.ts";

const WAIT = "console.log(process.pid); setInterval(() => {}, 1000)";
let asked = [];

const client = await connect([SERVER, "--max-sessions", "100"], { env: { ANTHROPIC_API_KEY: "secret" } });

beforeEach(() => {
  asked = [];
  client.onPermission = ({ toolCall }) => asked.push(toolCall) && select("allow_once");
});

async function open(files, more) {
  const session = await client.newSession(folder(files), more);
  const path = (name) => join(session.cwd, name);
  const call = async (prompt) => toolCalls((await session.prompt(prompt)).updates)[0];
  return { ...session, path, call, read: (name) => readFileSync(path(name), "utf8") };
}

test("other text gets a tour of the real workspace, a title and no usage", async () => {
  const session = await open({ "README.md": "", "src/a.ts": "" });
  const { updates, usage } = await session.prompt([text("<note>Hidden</note>\n"), text("\nWhat is this?\r\nTell me.")]);
  expect(said(updates)).toMatch(/I have no model.*1 folder: `src\/`.*1 file: `README.md`.*\/read README.md/s);
  expect(ofKind(updates, "session_info_update")).toMatchObject([{ title: "What is this?" }]);
  expect([usage, ofKind(updates, "usage_update"), session.modes.currentModeId]).toEqual([undefined, [], "code"]);
  const [{ availableCommands }] = ofKind(session.updates(), "available_commands_update");
  expect(availableCommands.map(({ name }) => name)).toEqual(["read", "search", "replace", "run", "mcp"]);
});

test("/read shows a file as text, however it was saved or named", async () => {
  const session = await open({ "a b é.md": "\uFEFF```\r\nx\r\n", "long.txt": "line\n".repeat(2500), bin: "\0" });
  const link = { type: "resource_link", name: "a", uri: pathToFileURL(session.path("a b é.md")).href };
  for (const prompt of ["/read a b é.md", '/read "a b é.md"', [text("A note"), text("/read "), link]]) {
    expect(said((await session.prompt(prompt)).updates)).toBe("````md\n```\nx\n````");
  }
  expect((await session.call("/read long.txt")).text).toMatch(/\[Cut at line 2000 of 2500]$/);
  expect(await session.call("/read bin")).toMatchObject({
    status: "failed",
    text: expect.stringContaining("not UTF-8"),
  });
  expect(await session.call("/read none")).toMatchObject({ status: "failed", text: "There is no file none." });
  expect(said((await session.prompt("/read")).updates)).toContain("/read PATH");
  expect(asked).toEqual([]);
});

test("/search finds literal text in all of the session's folders, up to its limit", async () => {
  const more = folder({ "b.txt": "A.C" });
  const files = { "a.txt": "abc\r\nsay a.c\r\n", "node_modules/x": "a.c", many: "z\n".repeat(150) };
  const session = await open(files, { additionalDirectories: [more] });
  expect(await session.call("/search a.c")).toMatchObject({
    kind: "search",
    text: `a.txt:2: say a.c\n${join(more, "b.txt")}:1: A.C`,
    locations: [{ path: session.path("a.txt"), line: 2 }, { line: 1 }],
  });
  expect((await session.call("/search z")).text).toMatch(/many:100: z\n\[Only the first 100/);
});

test("/search leaves out what each .gitignore does, however it was saved", async () => {
  const found = ["b.LOG", "dist.txt", "keep.log", "src/top", "src/wanted.log"];
  const ignored = [".env", "a.log", "dist/a", "src/a.log", "src/dist/a", "src/é b", "top"];
  const session = await open({
    ...Object.fromEntries([...found, ...ignored].map((name) => [name, "needle"])),
    ".gitignore": "\uFEFF.env\r\n# Built\r\ndist/\r\n*.log\r\n!keep.log\r\n/top\r\n",
    "src/.gitignore": "!wanted.log\né b",
  });
  const { locations } = await session.call("/search needle");
  expect(locations.map(({ path }) => path)).toEqual(found.map(session.path));
});

test("/search goes on past a folder that is gone, and shows the match in a long line", async () => {
  const additionalDirectories = [join(folder(), "gone")];
  const session = await open({ a: `${"x".repeat(5000)} needle ${"y".repeat(5000)}` }, { additionalDirectories });
  expect((await session.call("/search needle")).text).toMatch(/^a:1: …x+ needle y+…$/);
});

// Half a character is not valid Unicode, and a provider that refuses it would refuse every later turn too.
test("a result that is cut at its limit holds no half of a character", async () => {
  const script = 'process.stdout.write("😀".repeat(40_000) + "!")';
  const session = await open({ long: `!${"😀".repeat(110_000)}`, "flood.js": script });
  for (const prompt of ["/read long", "/search !😀", "/run node flood.js"]) {
    const { text } = await session.call(prompt);
    expect([prompt, text.includes("😀😀"), text.isWellFormed()]).toEqual([prompt, true, true]);
  }
});

test("/replace fills an empty file, with or without a BOM", async () => {
  const session = await open({ bare: "", marked: "\uFEFF" });
  for (const name of ["bare", "marked"]) await session.call(`/replace ${name} "" new`);
  expect([session.read("bare"), session.read("marked")]).toEqual(["new", "\uFEFFnew"]);
});

test("/replace shows its diff first, and keeps the BOM, the line ends and what was typed meanwhile", async () => {
  const session = await open({ a: "\uFEFFone\r\ntwo\r\nthree\r\n" });
  client.onPermission = ({ toolCall }) => {
    asked.push(toolCall);
    writeFileSync(session.path("a"), `${session.read("a")}mine\r\n`);
    return select("allow_once");
  };
  const call = await session.call(String.raw`/replace a "two\nthree" "$& 2\n3"`);
  expect(asked).toMatchObject([{ kind: "edit", content: [{ type: "diff", newText: "one\r\n$& 2\r\n3\r\n" }] }]);
  expect(call).toMatchObject({ status: "completed", locations: [{ path: session.path("a"), line: 2 }] });
  expect(session.read("a")).toBe("\uFEFFone\r\n$& 2\r\n3\r\nmine\r\n");
});

test("/replace creates a file, and refuses without asking what it cannot do exactly", async () => {
  const session = await open({ a: "x x", latin: Buffer.from("caf\xe9", "latin1") });
  for (const args of ["a x y", "a z y", 'a "" y', "none x y", "latin caf y"]) {
    expect((await session.call(`/replace ${args}`)).status).toBe("failed");
  }
  expect([asked, session.read("a")]).toEqual([[], "x x"]);
  expect((await session.call("/replace new/b '' 'it works'")).content[0]).toMatchObject({ oldText: null });
  expect(session.read("new/b")).toBe("it works");
});

test("no file tool leaves the session's folders, by .. or through a link", async () => {
  const outside = folder({ secret: "hidden" });
  const session = await open();
  symlinkSync(outside, session.path("door"), "junction");
  symlinkSync(join(outside, "secret"), session.path("window"));
  symlinkSync(join(outside, "new"), session.path("dangling"));
  const reads = [join(outside, "secret"), "../x", "door/secret", "window"].map((path) => `/read ${path}`);
  for (const prompt of [...reads, "/replace window hidden x", '/replace dangling "" x', '/replace door/new "" x']) {
    expect(await session.call(prompt)).toMatchObject({ status: "failed", text: expect.stringContaining("outside") });
  }
  expect((await session.call("/search hidden")).text).toBe("No matches.");
  expect([asked, existsSync(join(outside, "new"))]).toEqual([[], false]);
});

test("Ask mode reads and searches, and neither edits nor runs", async () => {
  const session = await open({ a: "x" });
  await session.ask("set_mode", { modeId: "ask" });
  const statuses = [];
  for (const prompt of ["hi", "/read a", "/search x", "/replace a x y", "/run echo y > a"]) {
    statuses.push((await session.call(prompt)).status);
  }
  expect(statuses).toEqual(["completed", "completed", "completed", "failed", "failed"]);
  expect([asked, session.read("a")]).toEqual([[], "x"]);
});

test("/run asks with the command, hides model keys, and reports a failure with the end of the output", async () => {
  const script = 'console.log("x".repeat(200_000), process.env.ANTHROPIC_API_KEY); process.exitCode = 3';
  const session = await open({ "flood.js": script });
  const call = await session.call("/run node flood.js");
  expect(asked).toMatchObject([{ kind: "execute", rawInput: { command: "node flood.js" } }]);
  expect([call.status, call.text.length < 66_000]).toEqual(["failed", true]);
  expect(call.text).toMatch(/^\[Only the end.*\nx+ undefined\n\[Ended with exit code 3]$/);
});

test("a server that is told to stop ends the running command and stores the turn", async () => {
  const args = [SERVER, "--store", folder()];
  const doomed = await connect(args);
  const session = await doomed.newSession(folder({ "wait.js": WAIT }));
  const turn = session.prompt("/run node wait.js").catch(() => {});
  await expect.poll(() => toolCalls(session.updates())[0]?.text).toMatch(/^\d+\n$/);
  const pid = Number(toolCalls(session.updates())[0].text);
  // Windows has no signal that a process can handle.
  if (process.platform === "win32") doomed.child.stdin.end();
  else process.kill(doomed.child.pid, "SIGTERM");
  await Promise.all([turn, doomed.exited]);
  expect([doomed.child.exitCode, isRunning(pid)]).toEqual([0, false]);
  const { updates } = await (await connect(args)).observe("session/load", session.again);
  expect(toolCalls(updates)).toMatchObject([{ status: "failed", text: `${pid}\n[Cancelled]` }]);
});

test("a command's output is live, and cancel ends it before the turn ends", async () => {
  const session = await open({ "wait.js": WAIT });
  const turn = session.prompt("/run node wait.js && echo never");
  await expect.poll(() => toolCalls(session.updates())[0]?.text).toMatch(/^\d+\n$/);
  const pid = Number(toolCalls(session.updates())[0].text);
  session.cancel();
  expect([(await turn).stopReason, isRunning(pid)]).toEqual(["cancelled", false]);
});
