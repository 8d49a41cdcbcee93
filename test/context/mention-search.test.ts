import { expect, test } from "vitest";
import { MentionSearch } from "../../src/host/context/mention-search.ts";

const candidate = (id, score) => ({ id, label: id, detail: "", icon: "file", score, attach: () => id });
const later = (value) => new Promise((resolve) => setImmediate(resolve, value));

function setUp(sources) {
  const shown = [];
  const search = new MentionSearch(sources, ({ query, items, searching }) =>
    shown.push([query, items.map(({ id }) => id), searching]),
  );
  return { search, shown };
}

test("the best come first, each once; a slow source adds below them, and a broken one is passed over", async () => {
  const { search, shown } = setUp([
    { find: () => later([candidate("symbol", 1)]), slow: true },
    { find: () => [candidate("a", 0.2), candidate("b", 0.5)] },
    { find: () => [candidate("a", 0.9)] },
    { find: () => Promise.reject(new Error("The language server crashed.")) },
  ]);
  await search.search("q");
  expect(shown).toEqual([
    ["q", ["a", "b"], true],
    ["q", ["a", "b", "symbol"], false],
  ]);
});

test("a late answer to an earlier query is not shown, and an item of an earlier list can still be chosen", async () => {
  const { search, shown } = setUp([{ find: (query) => (query === "slow" ? later([]) : [candidate(query, 1)]) }]);
  await search.search("first");
  await Promise.all([search.search("slow"), search.search("last")]);
  expect(shown.map(([query]) => query)).toEqual(["first", "first", "last", "last"]);
  expect(search.candidate("first").attach()).toBe("first");
});
