import fc from "fast-check";
import { expect, test } from "vitest";
import { Masker } from "../../src/core/masker.ts";
import { phrasePattern } from "../../src/core/transcript/phrase.ts";
import { MOST_MATCHES, SessionSearch } from "../../src/host/history/session-search.ts";
import { SessionStore } from "../../src/host/history/store.ts";
import { chunk, prompt, scratch, text } from "./support.ts";

const { signal } = new AbortController();

async function newStore() {
  const store = new SessionStore(await scratch(), new Masker());
  let count = 0;
  async function add(events, title) {
    const summary = {
      id: `s${count++}`,
      title,
      agentId: "a",
      agentName: "A",
      cwd: "/w",
      additionalDirectories: [],
      updatedAt: 1,
    };
    const writer = store.create(summary);
    for (const event of events) writer.record(event, true);
    await writer.close();
    return summary;
  }
  async function excerpt(events, query) {
    for await (const hit of store.search([await add(events)], query, signal)) return hit.excerpt;
  }
  return { store, add, excerpt };
}

test.each([
  ["flushCache before", "Call `flushCache` before it", "Call flushCache before it"],
  ["注意：先备份", "请**注意：**先备份", "请注意：先备份"],
  ["ÜBER привет", "u\u0308ber\nПРИВЕТ", "u\u0308ber ПРИВЕТ"],
  ['say "c:\\new"', 'I say "C:\\new"', 'I say "C:\\new"'],
  ["a b", "a\\nb", undefined],
])("search for %s", async (query, words, found) => {
  expect(await (await newStore()).excerpt([chunk(words)], query)).toBe(found);
});

test("a phrase is found wherever its text was cut into lines, and whatever lies between them", async () => {
  const { excerpt } = await newStore();
  const scraps = fc.array(fc.constantFrom("ab", "a", "B", " ", "\n", "`", '"', "\\", "é", "备", "}", "😀"), {
    minLength: 4,
    maxLength: 30,
  });
  const between = [[], [{ type: "usage", usage: {} }], [{ ...chunk("a"), id: "other", role: "thought" }]];
  const cuts = fc.array(fc.option(fc.constantFrom(...between), { freq: 2 }), { minLength: 30, maxLength: 30 });
  await fc.assert(
    fc.asyncProperty(scraps, cuts, fc.nat(20), fc.boolean(), async (parts, gaps, from, inTerminal) => {
      const query = parts
        .slice(from % parts.length)
        .slice(0, 6)
        .join("")
        .replaceAll("`", "")
        .trim();
      fc.pre(query.length > 1 && !/^a+$/.test(query));
      const stream = (words) => (inTerminal ? { type: "terminal", id: "t", append: words } : chunk(words));
      // The filler puts the end of the first block among these lines.
      const events = [prompt("z".repeat(7700))];
      let held = "";
      for (const [index, part] of parts.entries()) {
        held += part;
        if (!gaps[index]) continue;
        events.push(stream(held), ...gaps[index]);
        held = "";
      }
      const found = await excerpt([...events, stream(held)], query);
      expect(found !== undefined).toBe(phrasePattern(query).test(parts.join("")));
    }),
    { seed: 18, numRuns: 150 },
  );
});

test("a line longer than a block is read whole", async () => {
  const content = [...Array.from({ length: 12 }, () => text("é".repeat(20_000))), text("the needle")];
  expect(await (await newStore()).excerpt([{ type: "tool", id: "t", content }], "needle")).toContain("the needle");
});

test("of many matches the best are kept, titles first, and the rest are counted", async () => {
  const { store, add } = await newStore();
  const summaries = [];
  for (let n = 0; n < MOST_MATCHES + 5; n++) summaries.push(await add([chunk("the cache")]));
  summaries.push(await add([chunk("nothing")]), await add([chunk("other words")], "Cache work"));
  const search = new SessionSearch();
  await search.run(store, summaries, "cache", signal, () => {});
  expect([...search.best].slice(0, 2)).toEqual([
    [summaries.at(-1).id, undefined],
    ["s0", "the cache"],
  ]);
  expect([search.best.size, search.total]).toEqual([MOST_MATCHES, MOST_MATCHES + 6]);
});
