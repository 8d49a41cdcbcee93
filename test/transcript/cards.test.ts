import { spawnSync } from "node:child_process";
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { changedWords } from "../../src/core/edits/changed-words.ts";
import { describeEdit } from "../../src/core/edits/edit.ts";
import { directionOf } from "../../src/core/transcript/direction.ts";
import { Finder } from "../../src/core/transcript/find.ts";
import { plainOutput } from "../../src/core/transcript/terminal-text.ts";
import { describePermission } from "../../src/core/transcript/wording.ts";
import { scratchFolder, text } from "../support/sessions.ts";
import { call, outlineOf, prompt, rowsOf, say } from "./rows.ts";

const cardOf = (kind, fields) => rowsOf(outlineOf([call("id", kind, fields)]))[0];
const glimpseOf = (output, status = "failed") => cardOf("execute", { status, content: text(output) }).results[0].text;
const notice =
  "npm notice\nnpm notice New major version of npm available!\nnpm notice To update run: npm i -g npm\n".repeat(3);
const noise = "compiling a module\n".repeat(40);

test.each([
  ["npm test", "npm test", { title: "npm test", command: undefined }],
  ["./build.sh", "sh ./build.sh", { title: "sh ./build.sh", command: undefined }],
  ["Shell: make (Build it)", "make", { title: "make", command: undefined }],
  ["Run the tests", "npm test", { title: "Run the tests", command: { text: "npm test" } }],
  ["cd a\nmake", "cd a\nmake", { title: "", command: { text: "cd a\nmake" } }],
])("the call titled %j names its command once", (title, command, card) => {
  expect(cardOf("execute", { title, command })).toMatchObject(card);
});

test("an open card repeats neither its command nor its file", () => {
  const path = "/p/a.ts";
  const outline = outlineOf([
    call("make", "execute", { command: "make", input: { command: "make" } }),
    call("Editing files", "edit", { locations: [{ path }], input: { path }, edits: [{ path, preview: [] }] }),
  ]);
  for (const key of ["0", "1"]) outline.setOpen(key, true);
  expect(rowsOf(outline)).toMatchObject([
    { title: "make", command: undefined, input: undefined },
    { title: "Edit /p/a.ts", titleIs: "file", locations: [], input: undefined },
  ]);
});

test.each(["spec", "tap"])("a failed run of Node's tests shows the assertion, with the %s reporter", (reporter) => {
  const file = join(scratchFolder(), "sum.test.cjs");
  const tests = 'test("reports an Error: politely", () => {}); test("adds", () => assert.strictEqual(1 + 2, 4));';
  writeFileSync(file, `const { test } = require("node:test"), assert = require("node:assert"); ${tests}`);
  const { stdout } = spawnSync(process.execPath, [`--test-reporter=${reporter}`, file], { encoding: "utf8" });
  const glimpse = glimpseOf(stdout + notice);
  expect(glimpse).toContain("3 !== 4");
  expect(glimpse).toContain("adds");
  expect(glimpse).not.toContain("npm");
});

test.each([
  ["src/a.ts(3,7): error TS2322: Type 'string' is not a number.", noise],
  ["error[E0308]: mismatched types", noise],
  ["E       assert 3 == 4", noise],
  ["--- FAIL: TestSum (0.00s)", noise],
  ["\x1b[31mAssertionError\x1b[0m: expected 3 to be 4", noise],
  ["KeyError: 'price'", ""],
  ["an unknown complaint", notice],
])("a failed command shows %j", (reason, after) => {
  const glimpse = glimpseOf(`${noise}${reason}\n${after}`);
  expect(glimpse).toContain(reason);
  expect(glimpse.split("\n").length).toBeLessThan(8);
});

test("a command that went well shows its own last lines", () => {
  expect(glimpseOf(`5 passed\n${notice}`, "completed")).toBe("5 passed");
});

test("a rejected command is not a failure, and shows no output", () => {
  const permission = { decision: "rejected", option: "No" };
  const card = cardOf("execute", { status: "failed", permission, content: text("The user said no") });
  expect(card).toMatchObject({ outcome: "rejected", results: [] });
  expect(describePermission(permission)).toBe("Rejected");
});

test.each([
  ["start\na 1%\nb 1%\n\x1b[2Aa 50%\nb 50%\n\x1b[2A\x1b[2Ka done\n\x1b[2Kb done\n", "start\na done\nb done\n"],
  ["a 1\nb 1\n\x1b[2K\x1b[1A\x1b[2K\x1b[1A\x1b[2K\x1b[Gdone\n", "done\n\n"],
  ["a 1\r\nb 1\r\nc 1\r\n\x1b[3F\x1b[Jall\x1b[K done", "all done"],
  ["one\x1b[1G\x1b[0Ktwo\x1b[999999999B\x1b[99A", "two"],
])("progress that is redrawn shows its last frame: %j", (output, shown) => {
  expect(plainOutput(output)).toBe(shown);
});

const marked = (before, after) =>
  changedWords(describeEdit("a", { before, after }, true).preview).map((parts) =>
    parts.map(({ text, changed }) => (changed ? `[${text}]` : text)).join(""),
  );

test("a diff marks the words that changed, unless the lines have little in common", () => {
  expect(marked("a\nif (n < max) go();\n", "a\nif (n <= limit) go();\n")).toEqual([
    "a",
    "if (n < [max]) go();",
    "if (n <[=] [limit]) go();",
  ]);
  expect(marked("先备份再删除\n", "先检查再删除\n")).toEqual(["先[备份]再删除", "先[检查]再删除"]);
  expect(marked("end\n", "end  \n")).toEqual(["end", "end[  ]"]);
  expect(marked("one thing\n", "another entirely\n")).toEqual(["one thing", "another entirely"]);
});

test("a change far into a long line is in the preview", () => {
  const [before, after] = ["old", "new"].map((word) => `${"filler ".repeat(200)}${word} tail\n`);
  expect(marked(before, after)).toEqual([expect.stringMatching(/^….*\[old] tail$/), expect.stringContaining("[new]")]);
});

test("find counts only what the chat shows", () => {
  const outline = outlineOf([
    call("a", "edit"),
    say("See [this](https://example.invalid/done). All done."),
    prompt("Hi"),
  ]);
  expect(new Finder().find(outline, "done", 0).total).toBe(1);
});

test.each([
  ["flushCache before", "Call `flushCache` before it"],
  ["注意：先备份", "**注意：**先备份"],
  ["CAFÉ ΟΔΟΣ", "cafe\u0301\nοδος"],
])("find reads %s through marks, case and composition", (phrase, words) => {
  expect(new Finder().find(outlineOf([say(words)]), phrase, 0).total).toBe(1);
});

test("find shows a match that is deep in a long output", () => {
  const outline = outlineOf([
    call("a", "execute", { content: text(`${noise.repeat(9)}the needle\n${noise.repeat(9)}`) }),
  ]);
  new Finder().find(outline, "needle", 0);
  expect(rowsOf(outline)[0].results[0]).toMatchObject({ text: expect.stringContaining("the needle"), cut: true });
});

test.each([
  ["new 150", "new 149\nnew 150\nnew 151"],
  ["old 150", "old 149\nold 150\nold 151"],
  ["old 0", undefined],
])("Find shows a match in a long diff, once: %s", (words, excerpt) => {
  const file = (word) => Array.from({ length: 200 }, (_, n) => `${word} ${n}\n`).join("");
  const content = [{ type: "diff", path: "x", oldText: file("old"), newText: file("new") }];
  const outline = outlineOf([call("x", "edit", { content })]);
  expect(new Finder().find(outline, words, 0).total).toBe(1);
  expect(rowsOf(outline)[0].results).toMatchObject(excerpt ? [{ text: expect.stringContaining(excerpt) }] : []);
});

test("Find shows a match once where the input repeats the diff", () => {
  const newText = Array.from({ length: 200 }, (_, n) => `new ${n}\n`).join("");
  const content = [{ type: "diff", path: "x", oldText: "", newText }];
  const outline = outlineOf([call("x", "edit", { content, input: { content: newText } })]);
  new Finder().find(outline, "new 150", 0);
  expect(rowsOf(outline)[0]).toMatchObject({ input: { text: expect.stringContaining("new 150") }, results: [] });
});

const notes = { type: "resource", uri: "file:///notes.txt", text: `${noise}the needle\n${noise}` };
const afterMany = [...Array.from({ length: 40 }, () => ({ ...notes, text: noise })), notes];

test.each([
  ["a prompt", [{ ...prompt("See"), content: [notes] }], (row) => row.attachments[0]],
  ["an answer", [say("Here."), { ...say(""), content: notes }], (row) => row],
  ["a call", [call("x", "read", { content: [notes] })], (row) => row.results[0]],
  ["a prompt with more than it shows", [{ ...prompt("See"), content: afterMany }], (row) => row.attachments.at(-1)],
  ["a call with more than it shows", [call("x", "read", { content: afterMany })], (row) => row.results.at(-1)],
])("Find shows a match that is deep in a file attached to %s", (_, events, attachmentIn) => {
  const outline = outlineOf(events);
  expect(JSON.stringify(rowsOf(outline))).not.toContain("needle");
  const { total, current } = new Finder().find(outline, "needle", 0);
  expect(total).toBe(1);
  expect(attachmentIn(rowsOf(outline)[current.row]).content.match).toMatch(/^compiling a module\nthe needle\n/);
});

test("a sentence reads from the right if it begins so, or most of it does", () => {
  const sentences = ["استخدم React هنا", "React هي مكتبة جيدة", "`a b c` שלום", "The word שלום means peace", "Plain"];
  expect(sentences.map(directionOf)).toEqual(["rtl", "rtl", "rtl", undefined, undefined]);
});

test("a replayed edit has the agent's own diff, and counts as a file", () => {
  const edit = (path) => call(path, "edit", { content: [{ type: "diff", path, oldText: "a\n", newText: "b\n" }] });
  expect(rowsOf(outlineOf([edit("x")]))[0].edits).toMatchObject([{ path: "x", added: 1, removed: 1 }]);
  expect(rowsOf(outlineOf([edit("x"), edit("y"), { type: "settled" }]))[0].detail).toBe("2 files");
});
