import fc from "fast-check";
import { expect, test } from "vitest";
import { wholeCode } from "../../src/core/transcript/whole.ts";
import { lex } from "../../src/webview/transcript/markdown/lex.ts";
import { call, outlineOf, rowsOf, say } from "./rows.ts";

const runs = { seed: 9, numRuns: 100, endOnFailure: true };
const lines = (count, line) => Array.from({ length: count }, (_, n) => `${line(n)}\n`).join("");
const piecesOf = (text) => rowsOf(outlineOf([say(text)])).map((row) => row.markdown);
const blocksIn = (pieces) => pieces.flatMap(lex).filter(({ type }) => type !== "space" && type !== "def");

const block = fc.constantFrom(
  "# Title",
  "Title\n=====",
  `A sentence with **bold**, \`code\` and [a link](a.ts#L3) 🙂. ${"More words. ".repeat(30)}End.`,
  "- one\n- two\n\n  more of two\n\n- three",
  "1. first\n\n   ```sh\n   make\n\n   ```\n2. second",
  "```js\nconst a = 1;\n\nconst b = 2;\n```",
  "````md\n```\n\ninner\n```\n````",
  "~~~\n\n```\n\n~~~",
  "> quoted\n>\n> more",
  "| a | b |\n| - | - |\n| 1 | 2 |",
  "---",
);
const scrap = fc.oneof(
  block,
  fc.constantFrom("\n", "\n\n", "\r\n", "```", "~~~", "    ", "[x]: a.ts\n", "z".repeat(17_000), "line\n".repeat(130)),
);

test("text streamed in any chunks gives the same rows as the whole text", () => {
  const sizes = fc.array(fc.integer({ min: 1, max: 3000 }), { minLength: 1 });
  fc.assert(
    fc.property(fc.array(scrap, { maxLength: 60, size: "max" }), sizes, (scraps, lengths) => {
      const text = scraps.join("");
      const chunks = [];
      for (let at = 0; at < text.length; at += chunks.at(-1).length) {
        chunks.push(text.slice(at, at + lengths[chunks.length % lengths.length]));
      }
      const streamed = outlineOf(
        chunks.map((chunk) => say(chunk)),
        { live: true },
      );
      expect(rowsOf(streamed)).toEqual(rowsOf(outlineOf([say(text)])));
    }),
    runs,
  );
});

test("the pieces of a message hold the same blocks as the whole of it", () => {
  const withoutSource = (tokens) => JSON.stringify(tokens, (key, value) => (key === "raw" ? undefined : value), 1);
  fc.assert(
    fc.property(fc.array(block, { maxLength: 40, size: "max" }), fc.boolean(), (blocks, crlf) => {
      const text = blocks.join("\n\nThen:\n\n").replaceAll("\n", crlf ? "\r\n" : "\n");
      expect(withoutSource(blocksIn(piecesOf(text)))).toBe(withoutSource(blocksIn([text])));
    }),
    runs,
  );
});

test("any events give the same rows whether they are laid out one by one or at the end", () => {
  const id = fc.constantFrom("a", "b", "c", "d", "e");
  const parentId = fc.option(fc.constantFrom("agent", "task"), { nil: undefined });
  const status = fc.constantFrom("pending", "completed", "failed");
  const event = fc.oneof(
    fc
      .tuple(id, fc.constantFrom("read", "search", "edit"), status, parentId)
      .map(([id, kind, status, parentId]) => call(id + (parentId ?? ""), kind, { status, parentId })),
    fc
      .tuple(fc.constantFrom("", "words"), fc.constantFrom("agent", "thought"), fc.option(id, { nil: undefined }))
      .map(([text, role, id]) => say(text, { role, id })),
    fc.constant({ type: "turnEnd", reason: "end_turn" }),
    fc.constant({ type: "turnEnd", reason: "error", error: "words" }),
    fc.constant(say("Replayed", { role: "user" })),
    fc.tuple(id, fc.boolean()).map(([id, steering]) => ({ type: "prompt", id, steering, at: 1, content: [] })),
  );
  const parents = [{ type: "subagent", id: "agent" }, call("task", "read")];
  fc.assert(
    fc.property(fc.array(event, { maxLength: 30, size: "max" }), (events) => {
      const [live, once] = [true, false].map((live) => outlineOf([...parents, ...events], { live }));
      expect(rowsOf(live)).toEqual(rowsOf(once));
    }),
    { ...runs, numRuns: 500 },
  );
});

test.each([
  ["a fence that never closes", `\`\`\`js\n${lines(20_000, (n) => `call(${n});`)}`],
  ["one line", "word ".repeat(100_000)],
  ["one word", "🙂".repeat(100_000)],
  ["one list", lines(20_000, (n) => `- item ${n}`)],
  ["one table", `| a |\n| - |\n${lines(20_000, (n) => `| ${n} |`)}`],
  ["one quote", lines(20_000, (n) => `> ${n}`)],
])("no row is large, even for %s", (_, text) => {
  for (const piece of piecesOf(text)) {
    expect(piece.length).toBeLessThan(25_000);
    expect(piece.split("\n").length).toBeLessThan(130);
    expect(piece.isWellFormed()).toBe(true);
  }
});

test("a code block that is cut stays code, and is copied whole", () => {
  const code = lines(400, (n) => (n % 7 === 3 ? "" : `# comment ${n}`)).trimEnd();
  const outline = outlineOf([say(`1. Run:\n\n   \`\`\`sh\n${code.replace(/^(?=.)/gm, "   ")}\n   \`\`\`\n\nDone.\n`)]);
  const rows = rowsOf(outline);
  expect(blocksIn(rows.map((row) => row.markdown)).map(({ type }) => type)).toEqual([
    "list",
    "code",
    "code",
    "code",
    "paragraph",
  ]);
  expect(wholeCode(outline.thread.entries[0], 0, 0)).toBe(code);
});

test("a table that is cut keeps its header and every row", () => {
  const tables = blocksIn(piecesOf(`| n |\n| - |\n${lines(500, (n) => `| ${n} |`)}`));
  expect(new Set(tables.map((table) => table.header[0].text))).toEqual(new Set(["n"]));
  expect(tables.flatMap((table) => table.rows)).toHaveLength(500);
});

test.each(["\n", ""])("a reference link finds its definition in another piece, followed by %j", (end) => {
  const [first] = piecesOf(`See [this][1].\n\n${"Filler.\n\n".repeat(300)}[1]: https://example.invalid${end}`);
  expect(blocksIn([first])[0].tokens[1]).toMatchObject({ type: "link", href: "https://example.invalid" });
});

test("a table with a thousand columns is shown as its source", () => {
  const table = `${"|a".repeat(1000)}|\n${"|-".repeat(1000)}|\n${"|1|\n".repeat(20)}`;
  expect(lex(table)).toMatchObject([{ type: "code", text: table }]);
});

test("markup is read as text, and deep nesting does not throw", () => {
  expect(lex("<style>a</style> Vec<String>")[0].tokens).toMatchObject([{ text: "<style>a</style> Vec<String>" }]);
  expect(lex(">".repeat(16_000))).toHaveLength(1);
});

const spansOf = (markdown) =>
  lex(markdown)[0].tokens.map(({ type, text }) => (type === "text" ? text : `${type}(${text})`));

test.each([
  ["3~5 days and 10~20 retries", ["3~5 days and 10~20 retries"]],
  ["~~gone~~ &#169;", ["del(gone)", " ©"]],
  ["**注意：**先备份，**然后**再删", ["strong(注意：)", "先备份，", "strong(然后)", "再删"]],
  ["これは**「重要」**です", ["これは", "strong(「重要」)", "です"]],
  ["**스크립트(script)**는", ["strong(스크립트(script))", "는"]],
  ["用*「这个」*吧", ["用", "em(「这个」)", "吧"]],
  ["先**删 `a**b`。**再说", ["先", "strong(删 `a**b`。)", "再说"]],
  ["2 * 3 * 4", ["2 * 3 * 4"]],
])("the marks in %s", (markdown, spans) => {
  expect(spansOf(markdown)).toEqual(spans);
});
