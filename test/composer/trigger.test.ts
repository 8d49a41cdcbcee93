import { expect, test } from "vitest";
import { fitWithin } from "../../src/core/composer/image-size.ts";
import { spells } from "../../src/core/composer/spells.ts";
import { triggerAt } from "../../src/core/composer/trigger.ts";

const at = (marked) => triggerAt(marked.replace("|", ""), marked.indexOf("|"));

test.each([
  ["@|", { kind: "mention", query: "", start: 0, end: 1 }],
  ["see @src/ma| please", { kind: "mention", query: "src/ma", start: 4, end: 11 }],
  ["one\n(@é|", { kind: "mention", query: "é", start: 5, end: 7 }],
  ["@node_modules/@types|", { kind: "mention", query: "node_modules/@types", start: 0, end: 20 }],
  ["请看@主|", { kind: "mention", query: "主", start: 2, end: 4 }],
  ["これ、＠ma|", { kind: "mention", query: "ma", start: 3, end: 6 }],
  ["@a.tsと@b|", { kind: "mention", query: "b", start: 6, end: 8 }],
  ["ดูไฟล์@a|", { kind: "mention", query: "a", start: 6, end: 8 }],
  ["／rev|", { kind: "command", query: "rev", start: 0, end: 4 }],
  ["/rev|", { kind: "command", query: "rev", start: 0, end: 4 }],
  ["/read @a|", { kind: "mention", query: "a", start: 6, end: 8 }],
  [`${"word ".repeat(100)}@a|`, { kind: "mention", query: "a", start: 500, end: 502 }],
])("%j asks for completions", (text, trigger) => {
  expect(at(text)).toEqual(trigger);
});

test.each([
  "me@example.com|",
  "josé@example.com|",
  "почта@пример|",
  "@done |",
  "and/or|",
  "see /usr|",
  "/read |",
  `@${"a".repeat(300)}|`,
])("%j asks for none", (text) => {
  expect(at(text)).toBeUndefined();
});

test.each([
  [4000, 3000, { width: 2000, height: 1500 }],
  [300, 200, { width: 300, height: 200 }],
  [1, 9000, { width: 1, height: 2000 }],
])("an image of %i by %i keeps its shape within the longest edge", (width, height, size) => {
  expect(fitWithin({ width, height }, 2000)).toEqual(size);
});

test.each([
  ["", "README.md", true],
  ["read", "README.md", true],
  ["shcart", "src/shopping cart.txt", true],
  ["totpr", "totalPrice", true],
  ["./src/ma", "src/main.ts", true],
  ["db", "src/db.ts", true],
  ["设计", "docs/系统设计.md", true],
  ["me", "README.md", false],
  ["me", "merge.ts", false],
  ["dme", "README.md", false],
  ["john", "json-chain.ts", false],
])("Enter after @%s takes %s: %s", (query, name, expected) => {
  expect(spells(query, name)).toBe(expected);
});
