import { describe, expect, test } from "vitest";
import { applyEvent } from "../../src/core/thread/reducer.ts";
import { connected, dial, opened, SETUP, says, text, undecided } from "./support.ts";

const v2 = (options) => opened({ protocol: 2, ...options });
const state = (name, more) => ({ sessionUpdate: "state_update", state: name, ...more });
const call = (more) => ({ sessionUpdate: "tool_call_update", toolCallId: "c", ...more });
const base64 = (bytes) => Buffer.from(bytes).toString("base64");
const echo = { sessionUpdate: "user_message", messageId: "u", content: [text("go")] };

test.each([
  ["version 1", (initialize) => initialize.answer({ protocolVersion: 1, agentCapabilities: {} })],
  ["an error", (initialize) => initialize.refuse({ code: -32602, message: "Invalid params" })],
  ["its exit", (_, wire) => wire.output.close()],
])("an agent that answers the offer with %s is to be tried on version 1", async (_, respond) => {
  const { wire, connecting } = dial({ protocol: 2 });
  respond(await wire.call("initialize"), wire);
  await expect(connecting).rejects.toMatchObject({ kind: "version" });
});

describe("a turn", () => {
  async function prompted(options) {
    const client = await v2(options);
    const turn = client.agent.prompt("s1", [text("go")]);
    const { answer } = await client.wire.call("session/prompt");
    const hasEnded = () => Promise.race([turn.then(() => true), client.wire.flush().then(() => false)]);
    return { ...client, turn, hasEnded, accept: () => answer({ messageId: "u" }) };
  }

  test("ends at the idle state, not at the answer, and its echo is not shown", async () => {
    const { wire, turn, thread, accept, hasEnded } = await prompted();
    await wire.update(echo);
    accept();
    await wire.update([state("idle"), state("running"), says("hi", { messageId: "m" }), state("requires_action")]);
    expect(await hasEnded()).toBe(false);
    await wire.update(
      state("idle", { stopReason: "refusal", usage: { totalTokens: 3, inputTokens: 2, outputTokens: 1 } }),
    );
    expect(await turn).toEqual({ type: "turnEnd", reason: "refusal", usage: { total: 3, input: 2, output: 1 } });
    await wire.update(echo);
    expect(thread.entries).toMatchObject([{ role: "agent", content: [text("hi")] }]);
  });

  test("can be over before the answer", async () => {
    const { wire, turn, accept } = await prompted();
    await wire.update([echo, state("running"), state("idle", { stopReason: "end_turn" })]);
    accept();
    expect(await turn).toMatchObject({ reason: "end_turn" });
  });

  test("is not ended by the end of earlier work", async () => {
    const { wire, accept, hasEnded } = await prompted();
    await wire.update([state("running"), state("idle", { stopReason: "end_turn" }), echo]);
    accept();
    expect(await hasEnded()).toBe(false);
  });

  test("that fails has its reason, and can ask for sign-in", async () => {
    const { wire, turn, accept } = await prompted();
    accept();
    void wire.update(state("idle", { stopReason: "error", error: { code: -32000, message: "Sign in" } }));
    await expect(turn).rejects.toMatchObject({ kind: "signInRequired", message: "Sign in" });
  });

  test("fails when the agent exits", async () => {
    const { wire, turn, accept } = await prompted();
    accept();
    wire.output.close();
    await expect(turn).rejects.toThrow("The connection to the agent has closed.");
  });

  test("leaves background work running, until the agent is gone", async () => {
    const { wire, agent, turn, thread, accept } = await prompted();
    accept();
    await wire.update([
      call({ title: "serve", status: "in_progress", content: [{ type: "terminal", terminalId: "t" }] }),
      call({ toolCallId: "forgotten", status: "in_progress" }),
      state("idle", { stopReason: "end_turn", background: [{ type: "terminal", terminalId: "t" }] }),
    ]);
    applyEvent(thread, await turn);
    expect(thread.entries).toMatchObject([{ status: "in_progress" }, { status: "cancelled" }, { type: "turnEnd" }]);
    wire.output.close();
    await agent.closed;
    expect(thread.entries[0].status).toBe("cancelled");
  });
});

test("work that the agent begins by itself shows its failure and leaves nothing running", async () => {
  const { wire, thread } = await v2();
  const failed = state("idle", { stopReason: "error", error: { code: -32603, message: "Overloaded" } });
  await wire.update([state("running"), call({ status: "in_progress" }), failed, failed]);
  expect(thread.entries).toMatchObject([{ status: "cancelled" }, { severity: "error", title: "Overloaded" }]);
});

test("load is a resume from the start, in which a whole message replaces its chunks", async () => {
  const { agent, wire, thread } = await connected({ protocol: 2 });
  const loading = agent.load("s1", SETUP);
  await wire.update([
    { ...echo, content: [] },
    { sessionUpdate: "user_message_chunk", messageId: "u", content: text("go") },
    says("draft", { messageId: "m" }),
    { sessionUpdate: "agent_message", messageId: "m", content: [text("final")] },
    { sessionUpdate: "agent_message", messageId: "m" },
    { sessionUpdate: "cursor_update", cursorId: "1" },
    { sessionUpdate: "replay_complete" },
  ]);
  const availableCommands = [
    { type: "command", name: "plan", description: "Plan", input: { type: "text", hint: "goal" } },
  ];
  expect(await wire.answer("session/resume", { availableCommands })).toMatchObject({ replayFrom: { type: "start" } });
  await loading;
  expect(thread).toMatchObject({
    entries: [
      { role: "user", content: [text("go")] },
      { role: "agent", content: [text("final")] },
    ],
    commands: [{ name: "plan", description: "Plan", hint: "goal" }],
  });
});

test("a choice is sent with its type", async () => {
  const options = ["a", "b"].map((value) => ({ value, name: value }));
  const option = (currentValue) => ({ configId: "mode", name: "Mode", type: "select", currentValue, options });
  const { agent, wire, thread } = await v2({ session: { configOptions: [option("a")] } });
  const [sent] = await Promise.all([
    wire.answer("session/set_config_option", { configOptions: [option("b")] }),
    agent.setControl("s1", "mode", "b"),
  ]);
  expect(sent).toEqual({ sessionId: "s1", configId: "mode", type: "id", value: "b" });
  expect(thread.controls).toMatchObject([{ category: "mode", value: "b" }]);
});

test("an MCP server that the agent cannot take is named, not dropped in silence", async () => {
  const { agent, wire, thread } = await connected({
    protocol: 2,
    hello: { capabilities: { session: { mcp: { http: {} } } } },
  });
  const mcpServers = [
    { type: "stdio", name: "local", command: "/bin/x", args: [], env: {} },
    { type: "http", name: "remote", url: "https://example.com", headers: {} },
  ];
  const [sent] = await Promise.all([
    wire.answer("session/new", { sessionId: "s1" }),
    agent.newSession({ ...SETUP, mcpServers }),
  ]);
  expect(sent.mcpServers).toMatchObject([{ name: "remote" }]);
  expect(thread.entries).toMatchObject([{ title: "The agent cannot use the MCP server local." }]);
});

describe("tool calls", () => {
  test("a git patch becomes one fragment for each hunk, and every changed path is a location", async () => {
    const patch = [
      "diff --git a/w/one b/w/one\n--- a/w/one\n+++ b/w/one\n@@ -2,2 +2,2 @@\n keep\n-old\n+new\n",
      "@@ -9 +9 @@\n-end\n\\ No newline at end of file\n+end\n",
      "diff --git /w/new /w/new\nnew file mode 100644\n--- /dev/null\n+++ /w/new\n@@ -0,0 +1 @@\n+made\n",
      "diff --git /w/gone /w/gone\ndeleted file mode 100644\n--- /w/gone\n+++ /dev/null\n@@ -1 +0,0 @@\n-was\n",
    ].join("");
    const changes = [
      { operation: "modify", path: "/w/one" },
      { operation: "add", path: "/w/new" },
      { operation: "delete", path: "/w/gone" },
      { operation: "move", oldPath: "/w/a.png", path: "/w/b.png" },
    ];
    const { wire, thread } = await v2();
    await wire.update(call({ content: [{ type: "diff", changes, patch: { format: "git_patch", text: patch } }] }));
    expect(thread.entries[0].content).toEqual([
      { type: "diff", path: "/w/one", oldText: "keep\nold\n", newText: "keep\nnew\n", line: 2 },
      { type: "diff", path: "/w/one", oldText: "end", newText: "end\n", line: 9 },
      { type: "diff", path: "/w/new", newText: "made\n" },
      { type: "diff", path: "/w/gone", oldText: "was\n", newText: "", deleted: true },
      text("move: /w/a.png → /w/b.png\n"),
    ]);
    expect(thread.entries[0].locations.map(({ path }) => path).join(" ")).toBe(
      "/w/one /w/new /w/gone /w/a.png /w/b.png",
    );
  });

  test("content can be streamed, and null clears it", async () => {
    const { wire, thread } = await v2();
    const chunk = (words) =>
      call({ sessionUpdate: "tool_call_content_chunk", content: { type: "content", content: text(words) } });
    await wire.update([chunk("a"), chunk("b")]);
    expect(thread.entries[0].content).toEqual([text("ab")]);
    await wire.update(call({ content: null }));
    expect(thread.entries[0].content).toEqual([]);
  });

  test("terminal bytes are decoded across chunks, and a snapshot replaces them", async () => {
    const { wire, thread } = await v2();
    const bytes = Buffer.from("né");
    const chunk = (part) => ({ sessionUpdate: "terminal_output_chunk", terminalId: "t", data: base64(part) });
    const update = (more) => ({ sessionUpdate: "terminal_update", terminalId: "t", ...more });
    await wire.update([
      update({ command: "make", cwd: "/w" }),
      chunk(bytes.subarray(0, 2)),
      call({ content: [{ type: "terminal", terminalId: "t" }] }),
      chunk(bytes.subarray(2)),
    ]);
    expect(thread.entries).toMatchObject([{ command: "make", cwd: "/w", content: [{ output: "né" }] }]);
    await wire.update(update({ output: { data: base64("all") }, exitStatus: { exitCode: 3, signal: null } }));
    expect(thread.entries[0].content).toEqual([{ type: "terminal", id: "t", output: "all", exit: { code: 3 } }]);
  });

  test("a terminal's shortened command never replaces the call's own", async () => {
    const { wire, thread } = await v2();
    const content = [{ type: "terminal", terminalId: "t" }];
    const short = { sessionUpdate: "terminal_update", terminalId: "t", command: "./x" };
    await wire.update([
      short,
      call({ title: "x", content, rawInput: { command: "sudo ./x" } }),
      short,
      call({ content }),
    ]);
    expect(thread.entries[0].command).toBe("sudo ./x");
  });

  test("a call or its terminal can be stopped where the agent says so", async () => {
    const { agent, wire, thread } = await v2();
    const capabilities = { cancel: {} };
    await wire.update([
      call({ status: "in_progress", capabilities }),
      call({ toolCallId: "shell", status: "in_progress", content: [{ type: "terminal", terminalId: "t" }] }),
      { sessionUpdate: "terminal_update", terminalId: "t", capabilities },
    ]);
    expect(thread.entries).toMatchObject([{ stoppable: true }, { stoppable: true }]);
    const stops = thread.entries.map((entry) => agent.stopWork(entry));
    expect(await wire.answer("tool_call/cancel")).toEqual({ sessionId: "s1", toolCallId: "c" });
    expect(await wire.answer("terminal/cancel")).toEqual({ sessionId: "s1", terminalId: "t" });
    await Promise.all(stops);
    await wire.update(call({ capabilities: null }));
    expect(thread.entries[0].stoppable).toBe(false);
  });

  test.each([
    [
      { type: "tool_call", toolCall: { toolCallId: "c", title: "Edit", kind: "edit" } },
      { id: "c", title: "Edit" },
    ],
    [
      { type: "command", command: "rm a", cwd: "/w" },
      { title: "May I?", kind: "execute", command: "rm a", cwd: "/w" },
    ],
    [
      { type: "_network", host: "example.com" },
      { title: "May I?", input: { host: "example.com" } },
    ],
    [undefined, { title: "May I?", kind: "other" }],
  ])("a permission request about %j has a card", async (subject, card) => {
    const requestPermission = undecided();
    const { wire, thread } = await v2({ services: { requestPermission } });
    const options = [{ optionId: "no", name: "No", kind: "reject_once" }];
    const answer = wire.ask("session/request_permission", {
      title: "May I?",
      description: "Because",
      subject,
      options,
    });
    await wire.flush();
    expect(thread.entries).toMatchObject([card]);
    expect(requestPermission.asked[0].request).toMatchObject({ toolCallId: thread.entries[0].id, reason: "Because" });
    requestPermission.asked[0].answer("no");
    expect((await answer).result).toEqual({ outcome: { outcome: "selected", optionId: "no" } });
  });
});

test("signing in and out, and managing sessions, use their methods", async () => {
  const capabilities = { session: { fork: {}, delete: {}, title: {} } };
  const authMethods = [{ type: "agent", methodId: "web", name: "Web" }];
  const { agent, wire } = await connected({ protocol: 2, hello: { capabilities, authMethods } });
  const session = { sessionId: "s1", cwd: "/work" };
  for (const [call, method, params, answer, result] of [
    [() => agent.authenticate("web"), "auth/login", { methodId: "web" }],
    [() => agent.list("/work"), "session/list", { cwd: "/work" }, { sessions: [session] }, [session]],
    [() => agent.fork("s1", SETUP), "session/fork", { ...session, mcpServers: [] }, { sessionId: "s2" }, "s2"],
    [() => agent.setTitle("s1", "New"), "session/set_title", { sessionId: "s1", title: "New" }, { title: "New" }],
    [() => agent.close("s1"), "session/close", { sessionId: "s1" }],
    [() => agent.delete("s1"), "session/delete", { sessionId: "s1" }],
    [() => agent.logout(), "auth/logout", {}],
  ])
    expect(await Promise.all([call(), wire.answer(method, answer)])).toEqual([result, params]);
});
