import { expect, test } from "vitest";
import { MAX_DEPTH, MAX_LINE_LENGTH } from "../../src/acp/framing.ts";
import { applyEvent } from "../../src/core/thread/reducer.ts";
import { connected, line, opened, SETUP, says, text, undecided, updateLine } from "./support.ts";

const OPTIONS = [{ optionId: "yes", name: "Yes", kind: "allow_once" }];
const noise = (trace) => trace.filter(({ channel }) => channel === "noise").map((traced) => traced.text);

test("log lines, banners and colour codes are logged, and every frame among them is handled", async () => {
  const { wire, thread, trace } = await opened();
  const before = wire.sent.length;
  wire.write(`Agent 1.0\n${updateLine(says("a"))}\x1b[32m${updateLine(says("b"))}${updateLine(says("c")).trim()} ok\n`);
  await wire.flush();
  expect(thread.entries).toMatchObject([{ content: [text("abc")] }]);
  expect(noise(trace)).toEqual(["Agent 1.0", "\x1b[32m", "ok"]);
  // Only the flush was answered: noise gets no parse error.
  expect(wire.sent).toHaveLength(before + 1);
});

test("updates before the answer to session/new, and in the same write after it, are all shown", async () => {
  const { wire, agent, thread } = await connected();
  const opening = agent.newSession(SETUP);
  const { id } = await wire.call("session/new");
  wire.write(updateLine(says("before ")) + line({ id, result: { sessionId: "s1" } }) + updateLine(says("after")));
  expect(await opening).toBe("s1");
  await wire.flush();
  expect(thread.entries).toMatchObject([{ content: [text("before after")] }]);
});

test("updates keep their order with answers and requests in one write, and text after the turn is kept", async () => {
  const seen = [];
  const { wire, agent } = await opened({
    services: {
      onEvent: (event) => event.type === "chunk" && seen.push(event.content.text),
      requestPermission: async () => void seen.push("permission"),
    },
  });
  const turn = agent.prompt("s1", [text("go")]).then(() => seen.push("end"));
  const { id } = await wire.call("session/prompt");
  const params = { sessionId: "s1", toolCall: { toolCallId: "t" }, options: OPTIONS };
  wire.write(
    updateLine(says("1")) +
      line({ id: "p", method: "session/request_permission", params }) +
      updateLine(says("2")) +
      line({ id, result: { stopReason: "end_turn" } }) +
      updateLine(says("3")),
  );
  await turn;
  await wire.update(says("late"));
  expect(seen).toEqual(["1", "permission", "2", "end", "3", "late"]);
});

test("an update with only a status keeps the title and content, and an unknown id creates the call", async () => {
  const { wire, thread } = await opened();
  const content = [{ type: "content", content: text("result") }];
  await wire.update([
    { sessionUpdate: "tool_call", toolCallId: "a", title: "Read", kind: "read", content },
    { sessionUpdate: "tool_call_update", toolCallId: "a", status: "completed", title: null, content: null, kind: null },
    { sessionUpdate: "tool_call_update", toolCallId: "b", status: "in_progress" },
    { sessionUpdate: "tool_call", toolCallId: "untitled", name: "grep" },
  ]);
  expect(thread.entries).toMatchObject([
    { id: "a", title: "Read", kind: "read", status: "completed", content: [text("result")] },
    { id: "b", status: "in_progress" },
    { id: "untitled", title: "grep" },
  ]);
});

test("no call is still running when its turn has ended", async () => {
  const { wire, agent, thread } = await opened();
  const turn = agent.prompt("s1", [text("go")]);
  await wire.update({ sessionUpdate: "tool_call", toolCallId: "a", title: "Edit", status: "in_progress" });
  await wire.answer("session/prompt", { stopReason: "end_turn" });
  applyEvent(thread, await turn);
  expect(thread.entries).toMatchObject([{ status: "cancelled" }, { type: "turnEnd", reason: "end_turn" }]);
});

test("an unknown update kind, content type or tool status gets a quiet entry, and nothing else is lost", async () => {
  const { wire, thread } = await opened();
  await wire.update([
    { sessionUpdate: "weather" },
    { sessionUpdate: "weather" },
    { sessionUpdate: "agent_message_chunk", content: { type: "hologram" } },
    says("text"),
    {
      sessionUpdate: "tool_call",
      toolCallId: "a",
      title: "Brew",
      kind: "coffee",
      status: "steeping",
      rawInput: { n: 1 },
    },
  ]);
  expect(thread.entries).toMatchObject([
    { severity: "quiet", title: 'The agent sent an update of kind "weather", which cannot be shown.' },
    { content: [{ type: "unknown", name: "hologram" }, text("text")] },
    { title: "Brew", kind: "other", status: "pending", input: { n: 1 } },
    { severity: "quiet", title: 'The agent sent a tool status "steeping", which cannot be shown.' },
  ]);
});

test("usage with a size of zero, or with none, keeps its tokens and invents nothing", async () => {
  const { wire, thread } = await opened();
  await wire.update({ sessionUpdate: "usage_update", used: 5 });
  expect(thread.usage).toEqual({ used: 5 });
  await wire.update({ sessionUpdate: "usage_update", used: 7, size: 0, cost: { amount: 0.5, currency: "EUR" } });
  expect(thread.usage).toEqual({ used: 7, size: 0, cost: { amount: 0.5, currency: "EUR" } });
});

test("two agents that both call their session s1 each reach only their own thread", async () => {
  const [one, two] = await Promise.all([opened(), opened()]);
  await Promise.all([one.wire.update(says("one")), two.wire.update(says("two"))]);
  expect([one, two].map(({ thread }) => thread.entries)).toMatchObject([
    [{ content: [text("one")] }],
    [{ content: [text("two")] }],
  ]);
});

test("an update for another session on the connection is logged and not shown", async () => {
  const { wire, thread, trace } = await opened();
  await wire.update(says("elsewhere"), "s2");
  expect(thread.entries).toEqual([]);
  expect(noise(trace)).toEqual(["An update for another session, s2, was ignored."]);
});

test.each([1, 2])(
  "on version %i an unknown request gets -32601 and an unknown notification is logged",
  async (protocol) => {
    const { wire, trace } = await opened({ protocol });
    wire.write(line({ method: "vendor/hello", params: {} }));
    for (const method of ["vendor/drain", "fs/read_text_file", "elicitation/create", "mcp/message"])
      expect((await wire.ask(method, { path: "/a" })).error.code).toBe(-32601);
    expect(noise(trace)).toEqual(["The notification vendor/hello is unknown, and was ignored."]);
  },
);

test.each([1, 2])(
  "on version %i a request that the agent withdraws is answered at once, and once",
  async (protocol) => {
    const requestPermission = undecided();
    const { wire } = await opened({ protocol, services: { requestPermission } });
    const answer = wire.ask("session/request_permission", { title: "Go?", options: OPTIONS }, 7);
    wire.write(line({ method: "$/cancel_request", params: { requestId: 7 } }));
    expect((await answer).result).toEqual({ outcome: { outcome: "cancelled" } });
    expect(requestPermission.asked[0].signal.aborted).toBe(true);
    requestPermission.asked[0].answer("yes");
    await wire.flush();
    expect(wire.sent.filter(({ id }) => id === 7)).toHaveLength(1);
  },
);

test.each([
  [1, "authenticate"],
  [2, "auth/login"],
])("on version %i giving up on sign-in sends $/cancel_request", async (protocol, method) => {
  const { wire, agent } = await connected({ protocol });
  const controller = new AbortController();
  const signingIn = agent.authenticate("web", controller.signal);
  const { id } = await wire.call(method);
  controller.abort();
  await expect(signingIn).rejects.toMatchObject({ name: "AbortError" });
  expect((await wire.call("$/cancel_request")).params).toEqual({ requestId: id });
});

test("a line past the size limit gets a clear error, and the history stays whole", async () => {
  const { wire, thread } = await opened();
  await wire.update(says("before"));
  wire.write('{"jsonrpc":"2.0","id":9,"method":"fs/write_text_file","params":{"content":"');
  const block = new Uint8Array(1 << 20).fill(120);
  for (let size = 0; size <= MAX_LINE_LENGTH; size += block.length) wire.write(block);
  wire.write('"}}\n');
  await wire.update(says("after"));
  const title = "A message from the agent was skipped because it is longer than 67,108,864 characters.";
  expect(thread.entries).toMatchObject([
    { content: [text("before")] },
    { type: "notice", severity: "error", title },
    { content: [text("after")] },
  ]);
  expect((await wire.next(({ id }) => id === 9)).error).toEqual({ code: -32600, message: title });
});

test("an answer nested past the limit fails its request, and the connection goes on", async () => {
  const { wire, agent } = await opened();
  const turn = agent.prompt("s1", [text("go")]);
  await wire.answer("session/prompt", JSON.parse(`${'{"a":'.repeat(MAX_DEPTH)}1${"}".repeat(MAX_DEPTH)}`));
  await expect(turn).rejects.toThrow("it is nested deeper than 128 levels");
  const next = agent.prompt("s1", [text("again")]);
  await wire.answer("session/prompt", { stopReason: "end_turn" });
  expect(await next).toMatchObject({ reason: "end_turn" });
});

test("when the output ends, its last words are shown, the turn fails and open requests expire", async () => {
  const requestPermission = undecided();
  const { wire, agent, thread } = await opened({ services: { requestPermission } });
  const turn = agent.prompt("s1", [text("go")]);
  void wire.ask("session/request_permission", { toolCall: { toolCallId: "t" }, options: OPTIONS });
  wire.write(updateLine(says("last words")).trim());
  wire.output.close();
  await expect(turn).rejects.toThrow("The connection to the agent has closed.");
  expect(await agent.closed).toBeUndefined();
  expect(thread.entries.at(-1)).toMatchObject({ content: [text("last words")] });
  expect(requestPermission.asked[0].signal.aborted).toBe(true);
});

test("a fault in the pipe is the reason for the close", async () => {
  const { wire, agent } = await opened();
  wire.output.error(new Error("EIO"));
  expect((await agent.closed).message).toBe("The agent's output could not be read: EIO");
});
