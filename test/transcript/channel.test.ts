import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { setImmediate as tick } from "node:timers/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Channel } from "../../src/host/transcript/channel.ts";
import { testSession } from "../support/host.ts";
import { memoryAgent } from "../support/memory-agent.ts";
import { text } from "../support/sessions.ts";
import { call, outlineOf, prompt, say } from "./rows.ts";

function connected() {
  const session = testSession(memoryAgent());
  const patches = [];
  const channel = new Channel(session, (patch) => patches.push(JSON.parse(JSON.stringify(patch))));
  onTestFinished(() => channel.dispose());
  /** Sends the intents, and resolves to the patch that they bring. */
  const exchange = async (...intents) => {
    const before = patches.length;
    for (const intent of intents) channel.receive(intent);
    await tick();
    return patches[before];
  };
  return { session, exchange };
}

const [ready, ack] = [{ type: "ready" }, { type: "ack" }];

test("one patch is in flight, and what comes meanwhile is merged into the next", async () => {
  const { session, exchange } = connected();
  await exchange(ready);
  for (const word of ["a", "b", "c"]) session.record(say(word));
  session.view.set("focusRequests", 1);
  expect(await exchange()).toBeUndefined();
  expect(await exchange(ack)).toMatchObject({
    count: 1,
    rows: [[0, { markdown: "abc" }]],
    slices: { focusRequests: 1 },
  });
  expect(await exchange(ack)).toBeUndefined();
});

test("a patch carries only the rows in view that changed, however long the message", async () => {
  const { session, exchange } = connected();
  session.record(say("A paragraph.\n\n".repeat(100_000)));
  const first = await exchange(ready);
  expect(first.window.to).toBe(first.count);
  expect(JSON.stringify(first).length).toBeLessThan(50_000);
  session.record(say("More"));
  expect((await exchange(ack)).rows).toHaveLength(1);

  const start = await exchange(ack, { type: "showRows", from: 0, to: 3, follow: false });
  expect(start.rows.map(([index]) => index)).toEqual([0, 1, 2]);
  session.record(call("new", "edit"));
  expect(await exchange(ack)).toMatchObject({ count: first.count + 1, rows: [] });
});

test("a new page gets everything again, with a patch still unanswered, and keeps what was opened", async () => {
  const { session, exchange } = connected();
  session.record(call("a", "edit"));
  session.view.set("focusRequests", 2);
  await exchange(ready);
  await exchange(ack, { type: "setOpen", key: "0", open: true });
  expect(await exchange(ready)).toMatchObject({ rows: [[0, { open: true }]], slices: { focusRequests: 2 } });
});

test("a finished answer is announced once, and its chunks are not", async () => {
  const { session, exchange } = connected();
  await exchange(ready);
  session.record(say("Early"));
  expect((await exchange(ack)).announcement).toBeUndefined();
  await session.prompt(text("hi"));
  expect((await exchange(ack)).announcement).toBe("The agent has finished. You said: hi");
  expect((await exchange(ready)).announcement).toBeUndefined();
});

test("a thread that is replaced is shown in place of the old one", async () => {
  const { session, exchange } = connected();
  session.record(say("old"));
  await exchange(ready);
  session.replaceThread(outlineOf([say("new")]).thread);
  expect(await exchange(ack)).toMatchObject({ replaced: true, rows: [[0, { markdown: "new" }]] });
});

test("what was opened at a stored session's end stays open when the rest has loaded", async () => {
  const { session, exchange } = connected();
  const end = { type: "turnEnd", reason: "end_turn" };
  const turn = (name) => [prompt(name), call(`${name}1`, "edit"), call(`${name}2`, "edit"), end];
  for (const event of turn("late")) session.record(event);
  await exchange(ready, { type: "setOpen", key: "1 work", open: true }, { type: "setOpen", key: "2", open: true });
  session.replaceThread(outlineOf([...turn("early"), ...turn("late")]).thread);
  const { rows } = await exchange(ack);
  expect(rows.filter(([, { open }]) => open).map(([, { key }]) => key)).toEqual(["5 work", "6"]);
});

/** A page that takes a patch every 20 ms of a clock that the test moves. */
async function timed() {
  const { session, exchange } = connected();
  vi.useFakeTimers({ toFake: ["performance", "setTimeout", "clearTimeout"] });
  onTestFinished(() => vi.useRealTimers());
  session.record(prompt("Go"));
  await exchange(ready);
  async function stream(ms, text, more) {
    const patches = [];
    for (let time = 0; time < ms; time += 20) {
      vi.advanceTimersByTime(20);
      session.record(say(text, more));
      patches.push(await exchange(ack));
    }
    return patches;
  }
  return { session, exchange, stream };
}
const paragraphs = (count) => "Some **bold** words.\n\n".repeat(count);
const [fast, brisk] = [paragraphs(30), paragraphs(5)];

test("the first screen of a flood is not drawn, however long the chat was quiet before it", async () => {
  const { session, exchange } = await timed();
  await exchange(ack);
  vi.advanceTimersByTime(60_000);
  for (let n = 0; n < 20; n++) session.record(say("word "));
  expect(await exchange()).toBeUndefined();
  session.record(say("end"));
  vi.advanceTimersByTime(10);
  expect((await exchange()).rows).toMatchObject([[1, { markdown: `${"word ".repeat(20)}end` }]]);
});

test("an answer that races is sent as a screen of plain text, and as rows once it pauses", async () => {
  const { session, exchange, stream } = await timed();
  const patches = await stream(400, fast);
  const formatted = patches.findLast(({ racing }) => racing === undefined);
  expect(patches.indexOf(formatted)).toBe(7);
  session.record(say("The end."));
  expect(await exchange(ack)).toMatchObject({
    count: formatted.count,
    rows: [],
    racing: `\n${paragraphs(29)}The end.`,
  });
  expect(await exchange(ack)).toBeUndefined();
  vi.advanceTimersByTime(100);
  const { racing, rows, count } = await exchange();
  expect(racing).toBeUndefined();
  expect(rows.at(-1)).toMatchObject([count - 1, { markdown: expect.stringMatching(/The end\.$/) }]);
});

test.each([
  ["a model's pace", [[1000, brisk]]],
  [
    "a long text that comes at once",
    [
      [20, paragraphs(10_000)],
      [400, brisk],
    ],
  ],
  ["a thought", [[400, fast, { role: "thought" }]]],
  ["a subagent's text", [[400, fast, { parentId: "helper" }]]],
])("%s is never shown unformatted", async (_, stretches) => {
  const { stream } = await timed();
  for (const stretch of stretches) expect((await stream(...stretch)).filter(({ racing }) => racing)).toEqual([]);
});

test.each([
  ["the turn ends", [{ type: "turnEnd", reason: "end_turn" }], [ack]],
  ["a call follows", [call("a", "edit")], [ack]],
  ["the person scrolls away", [], [ack, { type: "showRows", from: 0, to: 5, follow: false }]],
  ["the person searches", [], [ack, { type: "find", text: "bold", step: 0 }]],
  ["the page is loaded again", [], [ready]],
])("a race gives way to rows at once when %s", async (_, events, intents) => {
  const { session, exchange, stream } = await timed();
  expect((await stream(400, fast)).at(-1).racing).toBeDefined();
  for (const event of events) session.record(event);
  const { racing, rows } = await exchange(...intents);
  expect(racing).toBeUndefined();
  expect(rows).not.toEqual([]);
});

const folded = (patch) => patch.rows.some(([, row]) => row.kind === "work");
const reading = (reading) => ({ type: "reading", reading });

test("a turn that ends while the person reads it folds only with the next prompt", async () => {
  const { session, exchange } = connected();
  for (const event of [prompt("Go"), call("a", "edit"), call("b", "edit")]) session.record(event);
  await exchange(ready, reading(true));
  session.record({ type: "turnEnd", reason: "end_turn" });
  expect(await exchange(ack)).toMatchObject({ count: 4 });
  expect(folded(await exchange(ack, reading(false)))).toBe(false);
  await exchange(ack, reading(true));
  session.record(prompt("From the queue"));
  expect(folded(await exchange(ack))).toBe(false);
  expect(folded(await exchange(ack, reading(false)))).toBe(true);
});

test("a thought that the person is reading stays open when the answer begins", async () => {
  const { session, exchange } = connected();
  session.record(say("Hmm", { role: "thought" }));
  await exchange(ready);
  await exchange(ack, reading(true));
  session.record(say("Yes"));
  expect(await exchange(ack)).toMatchObject({ count: 3 });
});

test("inline code is a link only to a file that exists, in the folder or where a call found it", async () => {
  const { session, exchange } = connected();
  const path = join(session.cwd, "src", "a.ts");
  mkdirSync(dirname(path));
  writeFileSync(path, "");
  session.record(call("a", "read", { locations: [{ path }] }));
  session.record(say("`res.json`, `src/a.ts:3`, `a.ts` and `lib/a.ts`"));
  const [, [, row]] = (await exchange(ready)).rows;
  expect(row.files).toEqual([
    ["src/a.ts:3", path],
    ["a.ts", path],
  ]);
});

test("a request to find stays until a page has met it", async () => {
  const { session, exchange } = connected();
  session.view.set("findRequest", { text: "x" });
  await exchange(ready);
  expect((await exchange(ready)).slices.findRequest).toEqual({ text: "x" });
  await exchange(ack, { type: "find", text: "x", step: 0 });
  expect((await exchange(ready)).slices.findRequest).toBeUndefined();
});
