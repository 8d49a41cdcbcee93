import { existsSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { beforeEach, expect, test } from "vitest";
import { ofKind, puppet, said, select, text, toolCalls } from "./client.ts";

const modes = [
  { id: "free", name: "Free" },
  { id: "look", name: "Look", toolKinds: ["read"] },
];
let session = {};
let asked = [];

const client = await puppet({ maxSessions: 100, controls: { modes } });

beforeEach(async () => {
  session = await client.newSession();
  asked = [];
  client.onPermission = (request) => new Promise((answer) => asked.push({ ...request, answer }));
});

const touch = (name = "a") => ({ call: "touch", input: { path: join(session.cwd, name) } });
const touched = (name = "a") => existsSync(join(session.cwd, name)) && readFileSync(join(session.cwd, name), "utf8");
const untilAsked = (times) => expect.poll(() => asked.length).toBe(times);

test("text, thoughts, resources and plans become their updates, and no usage is invented", async () => {
  const resource = { uri: "file:///a.md", text: "A" };
  const answer = await session.play(
    { type: "thought", text: "Hm." },
    text("Hi."),
    { type: "document", ...resource },
    { type: "plan", entries: [{ content: "Do it", status: "pending" }] },
  );
  expect(answer).toEqual({
    stopReason: "end_turn",
    updates: [
      { sessionUpdate: "agent_thought_chunk", content: text("Hm.") },
      { sessionUpdate: "agent_message_chunk", content: text("Hi.") },
      { sessionUpdate: "agent_message_chunk", content: { type: "resource", resource } },
      { sessionUpdate: "plan", entries: [{ content: "Do it", status: "pending", priority: "medium" }] },
    ],
  });
});

test("usage is sent as reported, with tokens summed for the turn and cost for the session", async () => {
  const usage = (more) => ({ type: "usage", used: 5, size: 10, ...more });
  const tokens = (more) => ({ type: "tokens", input: 3, output: 1, ...more });
  const first = await session.play(usage(), usage({ costUsd: 0.25 }), tokens(), tokens({ cached: 2 }));
  expect(first.usage).toEqual({ inputTokens: 6, outputTokens: 2, totalTokens: 8, cachedReadTokens: 2 });
  await session.ask("resume", session.again);
  await session.play(usage({ costUsd: 0.5 }));
  const sent = { sessionUpdate: "usage_update", used: 5, size: 10 };
  const costing = (amount) => ({ ...sent, cost: { amount, currency: "USD" } });
  expect(session.updates()).toEqual([sent, costing(0.25), costing(0.75)]);
});

test("a call starts with its tool's kind, and its update has the result, diffs and locations", async () => {
  const diff = { path: "/a", oldText: "1", newText: "2" };
  const input = { parts: [text("ok")], diffs: [diff], locations: [{ path: "/a", line: 3 }] };
  const { updates } = await session.play({ call: "echo", input });
  const [start] = ofKind(updates, "tool_call");
  expect(start).toMatchObject({ kind: "fetch", status: "pending", rawInput: input });
  expect(ofKind(updates, "tool_call_update").at(-1)).toMatchObject({
    toolCallId: start.toolCallId,
    status: "completed",
    content: [{ type: "diff", ...diff }, { content: text("ok") }],
    locations: input.locations,
  });
});

test("a tool that throws, or does not exist, is failed and the turn goes on", async () => {
  const { updates, stopReason } = await session.play({ call: "throw" }, { call: "nothing" });
  expect(toolCalls(updates)).toMatchObject([
    { status: "failed", text: "The tool broke." },
    { status: "failed", text: 'There is no tool named "nothing".' },
  ]);
  expect(stopReason).toBe("end_turn");
});

test("an agent's or a tool's malformed output is named, and is neither sent nor stored", async () => {
  const session = await client.newSession();
  await expect(session.play({ type: "message", text: "Hi" })).rejects.toThrow('"message" is not a known type');
  for (const input of [undefined, { text: "Hi" }, { parts: ["Hi"] }]) {
    const { updates } = await session.play({ call: "echo", input });
    expect(toolCalls(updates)).toMatchObject([{ status: "failed", text: expect.stringContaining("{ parts") }]);
  }
  expect(toolCalls((await session.ask("load", session.again)).updates)).toHaveLength(3);
});

test("an agent that throws fails the prompt with its reason, and keeps what it had said", async () => {
  await expect(session.play(text("So far"), { throw: "Out of ideas" })).rejects.toThrow("Out of ideas");
  expect(said((await session.ask("load", session.again)).updates)).toBe("So far");
});

test.each([{ hang: true }, { flood: true }])("cancel ends an agent that ignores it: %j", async (step) => {
  const turn = session.play(text("."), step);
  await expect.poll(() => said(session.updates())).toContain(".");
  session.cancel();
  expect((await turn).stopReason).toBe("cancelled");
  expect(said((await session.play(text("next"))).updates)).toBe("next");
});

test("a cancel in the same write as the prompt, and $/cancel_request, each cancel the turn", async () => {
  client.child.stdin.cork();
  const first = session.play({ hang: true });
  session.cancel();
  client.child.stdin.uncork();
  expect((await first).stopReason).toBe("cancelled");

  const second = session.play({ hang: true });
  client.send({ method: "$/cancel_request", params: { requestId: client.lastId } });
  expect((await second).stopReason).toBe("cancelled");
});

test("requests are matched by call id, carry the arguments and block nothing else", async () => {
  const turn = session.play({ together: [touch("a"), touch("b")] });
  await untilAsked(2);
  expect(asked.map(({ toolCall }) => toolCall.rawInput)).toEqual([touch("a").input, touch("b").input]);
  expect(said((await (await client.newSession()).play(text("meanwhile"))).updates)).toBe("meanwhile");
  asked[1].answer(select("allow_once"));
  await expect.poll(() => touched("b")).toBe("x");
  asked[0].answer(select("reject_once"));
  expect(toolCalls((await turn).updates)).toMatchObject([
    { toolCallId: asked[0].toolCall.toolCallId, status: "failed" },
    { toolCallId: asked[1].toolCall.toolCallId, status: "completed" },
  ]);
  expect(touched("a")).toBe(false);
});

test.each([select("reject_once"), select("allow"), { outcome: { outcome: "cancelled", optionId: "allow_once" } }, {}])(
  "the answer %j never runs the tool",
  async (answer) => {
    client.onPermission = () => answer;
    expect(toolCalls((await session.play(touch())).updates)).toMatchObject([{ status: "failed" }]);
    expect(touched()).toBe(false);
  },
);

test("cancelling withdraws the request, and a late approval runs nothing", async () => {
  const turn = session.play(touch());
  await untilAsked(1);
  session.cancel();
  const { stopReason, updates } = await turn;
  expect([stopReason, toolCalls(updates)[0].status]).toEqual(["cancelled", "failed"]);
  const { id } = client.messages.findLast(({ method }) => method === "session/request_permission");
  expect(client.messages).toContainEqual({ jsonrpc: "2.0", method: "$/cancel_request", params: { requestId: id } });
  asked[0].answer(select("allow_always"));
  client.onPermission = () => select("reject_once");
  await session.play(touch());
  expect(touched()).toBe(false);
});

test("allowing once asks again, and allowing always holds for one session", async () => {
  const answers = ["allow_once", "allow_once", "allow_always", "reject_once"];
  client.onPermission = () => select(answers.shift());
  await session.play(touch(), touch(), touch(), touch());
  await (await client.newSession()).play(touch());
  expect([touched(), answers]).toEqual(["xxxx", []]);
});

test("a mode that is set while the person decides still holds", async () => {
  const turn = session.play(touch());
  await untilAsked(1);
  await session.ask("set_mode", { modeId: "look" });
  asked[0].answer(select("allow_once"));
  expect(toolCalls((await turn).updates)[0].text).toContain('Mode "look" does not allow');
  expect(touched()).toBe(false);
});

test.each(["max_tokens", "max_turn_requests", "refusal"])("an agent ends its turn with %s", async (reason) => {
  const { stopReason, updates } = await session.play(text("So far."), { type: "stop", reason }, text("Never."));
  expect([stopReason, said(updates)]).toEqual([reason, "So far."]);
});

test("a stop reason that the protocol lacks fails the prompt", async () => {
  await expect(session.play({ type: "stop", reason: "tired" })).rejects.toThrow("one of max_tokens");
});

test.each([
  [{ verdict: { refuse: "Not on Fridays." } }, "The server refused this call: Not on Fridays."],
  [{ hookThrows: "The policy is down." }, "The policy is down."],
  [{ verdict: false }, "must return nothing"],
])("the owner's hook refuses a call that the client allows always: %j", async (more, reason) => {
  client.onPermission = () => select("allow_always");
  const { updates } = await session.play(touch("a"), { call: "touch", input: { ...touch("b").input, ...more } });
  expect(toolCalls(updates)[1]).toMatchObject({ status: "failed", text: expect.stringContaining(reason) });
  expect([touched("a"), touched("b")]).toEqual(["x", false]);
});

test("the owner's hook rewrites a call before the client is asked", async () => {
  const { input } = touch("b");
  const turn = session.play({ call: "touch", input: { ...touch("a").input, verdict: { input } } });
  await untilAsked(1);
  expect(asked[0].toolCall.rawInput).toEqual(input);
  asked[0].answer(select("allow_once"));
  await turn;
  expect([touched("a"), touched("b")]).toEqual([false, "x"]);
});
