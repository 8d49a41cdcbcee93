import { expect, test } from "vitest";
import { Finder } from "../../src/core/transcript/find.ts";
import { linkInCode, parseLink, resourceName } from "../../src/core/transcript/links.ts";
import { answerBefore, transcriptMarkdown } from "../../src/core/transcript/markdown.ts";
import { plainOutput } from "../../src/core/transcript/terminal-text.ts";
import { wholeOf } from "../../src/core/transcript/whole.ts";
import { text } from "../support/sessions.ts";
import { call, outlineOf, rowsOf, say, sketch } from "./rows.ts";

test("reads and searches fold into a line, while edits, commands, failures and permissions stay in sight", () => {
  const outline = outlineOf([
    call("a", "read"),
    say(""),
    call("b", "search"),
    call("edit", "edit"),
    call("run", "execute"),
    call("failed", "read", { status: "failed" }),
    call("asked", "read", { permission: { decision: "allowed", rule: "reads" } }),
    call("changed", "read", { edits: [{ path: "x", added: 1, removed: 0 }] }),
    call("alone", "read"),
  ]);
  expect(sketch(outline)).toEqual(["Explored: 1 read, 1 search", "edit", "run", "failed", "asked", "changed", "alone"]);
  outline.setOpen(rowsOf(outline)[0].key, true);
  expect(sketch(outline).slice(1, 4)).toEqual(["  a", "  b", "edit"]);
});

test("the end of a turn offers to copy only an answer that there is", () => {
  const end = { type: "turnEnd", reason: "end_turn" };
  const rows = rowsOf(outlineOf([say("Yes"), call("a", "edit"), end, call("b", "edit"), { ...end }]));
  expect(rows.filter(({ type }) => type === "turnEnd").map(({ answered }) => answered)).toEqual([true, false]);
});

test("a thought folds when the answer begins", () => {
  const thought = say("**Hmm**", { role: "thought" });
  expect(sketch(outlineOf([thought]))).toEqual(["Thought", "  **Hmm**"]);
  expect(sketch(outlineOf([thought, say("Yes")], { live: true }))).toEqual(["Thought: Hmm", "Yes"]);
});

test("a subagent's work nests under the call that started it, and folds to one line", () => {
  const outline = outlineOf([
    call("task", "think"),
    { type: "subagent", id: "helper", title: "Helper", parentId: "task" },
    say("Meanwhile"),
    call("inner", "execute", { parentId: "helper" }),
    say("Found it", { parentId: "helper" }),
  ]);
  expect(sketch(outline)).toEqual(["task: 1 step", "Meanwhile"]);
  outline.reveal(3);
  expect(sketch(outline)).toEqual(["task: 1 step", "  Helper: 2 steps", "    inner", "    Found it", "Meanwhile"]);
});

test("a plan that is up for approval is shown whole, as a document", () => {
  const plan = "A step.\n\n".repeat(5000);
  const rows = rowsOf(outlineOf([call("Ready?", "switch_mode", { content: text(plan) })]));
  expect(rows.map((row) => row.markdown ?? "").join("")).toBe(plan);
});

test("a 20 MB result gives a small row, and can be had whole", () => {
  const output = `${"x".repeat(99)}\n`.repeat(200_000);
  const outline = outlineOf([call("big", "execute", { content: text(output), input: { file: output } })]);
  outline.setOpen("0", true);
  const [row] = rowsOf(outline);
  expect(JSON.stringify(row).length).toBeLessThan(20_000);
  expect(row.results[0].cut).toBe(true);
  expect(wholeOf(outline.thread.entries[0]).text.match(/^x{99}$/gm)).toHaveLength(200_000);
});

test("find reaches what is folded, ignores case, takes the text literally and wraps round", () => {
  const outline = outlineOf([
    call("a", "read"),
    call("b", "read", { content: text("f(x) in a file") }),
    say(`${"Filler.\n\n".repeat(200)}F(X), fx and f(x).`),
  ]);
  const finder = new Finder();
  expect(finder.find(outline, "f(x)", 0)).toEqual({ total: 3, more: false, current: { number: 1, row: 2, nth: 0 } });
  expect(rowsOf(outline)[2].results[0].text).toBe("f(x) in a file");
  const { current } = finder.find(outline, "f(x)", -1);
  expect(current).toMatchObject({ number: 3, nth: 1 });
  expect(rowsOf(outline)[current.row].markdown).toContain("F(X)");
  expect(finder.find(outline, "absent", 0)).toEqual({ total: 0, more: false });
});

test("the transcript as Markdown has every entry, and output cannot break out of its fence", () => {
  const { thread } = outlineOf([
    { type: "prompt", id: "1", at: 0, content: text("Why?") },
    call("Look", "read", { content: text("a\n```\n# b") }),
    say("Because."),
    { type: "turnEnd", reason: "cancelled" },
  ]);
  expect(transcriptMarkdown(thread, "Fake")).toBe(
    "## You\n\nWhy?\n\n## Fake\n\n**Look** (Done)\n\n````\na\n```\n# b\n````\n\nBecause.\n\nStopped.\n",
  );
  expect(answerBefore(thread, 3)).toBe("Because.");
});

test.each([
  ["https://example.invalid/a#L3", { kind: "web", url: "https://example.invalid/a#L3" }],
  ["src/a.ts#L12-L14", { kind: "file", path: "src/a.ts", line: 12 }],
  ["a.ts:12:5", { kind: "file", path: "a.ts", line: 12 }],
  ["file:///home/my%20caf%C3%A9/a.ts#L2", { kind: "file", path: "/home/my café/a.ts", line: 2 }],
  ["file:///C:/a.ts", { kind: "file", path: "C:/a.ts" }],
  ["C:\\a.ts:3", { kind: "file", path: "C:\\a.ts", line: 3 }],
  ["100%.txt", { kind: "file", path: "100%.txt" }],
  ["command:workbench.action.quit", undefined],
  ["javascript:alert(1)", undefined],
  ["vscode://publisher.extension/run", undefined],
  ["file://server/share", undefined],
  ["//server/share", undefined],
  ["#heading", undefined],
])("the link %s", (target, link) => {
  expect(parseLink(target)).toEqual(link);
});

test("inline code is a link only where it names a file", () => {
  const codes = ["src/a.ts:3", "package.json", "cache.get", "a / b.c", "1.5", "and/or", "https://a.invalid/b.js"];
  expect(codes.filter(linkInCode)).toEqual(["src/a.ts:3", "package.json"]);
});

test("a resource is named by its last part and its lines", () => {
  const uris = ["file:///src/a.ts#L2-L5", "acp-host:///context/Terminal%20output"];
  expect(uris.map(resourceName)).toEqual(["a.ts:2-5", "Terminal output"]);
});

test("terminal output loses its codes and its redrawn lines", () => {
  const output =
    "\x1b]0;title\x07\x1b[?25l10%\r\x1b[2K100%\r\n\x1b[1;31mred\x1b[0m \x1b]8;;x\x1b\\link\x1b]8;;\x1b\\\x1b[";
  expect(plainOutput(output)).toBe("100%\nred link");
});
