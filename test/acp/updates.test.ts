import { describe, expect, test } from "vitest";
import { line, opened, says, text, undecided } from "./support.ts";

const subagent = (sessionId, more) => ({ sessionUpdate: "subagent_update", sessionId, ...more });
const call = (toolCallId, more) => ({ sessionUpdate: "tool_call_update", toolCallId, title: toolCallId, ...more });

describe.each([1, 2])("on version %i", (protocol) => {
  test("subagents stream side by side, each into its own entries, and leave the session's state alone", async () => {
    const { wire, thread } = await opened({ protocol });
    await wire.update([subagent("a", { title: "Explorer", state: { state: "running" } }), subagent("b"), call("1")]);
    for (const word of ["one ", "two"]) for (const id of ["a", "b"]) await wire.update(says(word), id);
    await wire.update([call("1"), { sessionUpdate: "usage_update", used: 1, size: 2 }, subagent("deep")], "a");
    await wire.update([
      subagent("a", { state: { state: "idle", stopReason: "end_turn" } }),
      subagent("b", { state: { state: "idle", stopReason: "error" } }),
    ]);
    expect(thread.entries).toMatchObject([
      { type: "subagent", id: "a", title: "Explorer", status: "completed" },
      { type: "subagent", id: "b", title: "Subagent", status: "failed" },
      { type: "tool", id: "1" },
      { parentId: "a", content: [text("one two")] },
      { parentId: "b", content: [text("one two")] },
      { type: "tool", parentId: "a" },
      { type: "subagent", id: "deep", parentId: "a" },
    ]);
    expect(thread.usage).toEqual({});
  });

  test("a subagent nests under the call that started it, and says that it is the one asking", async () => {
    const requestPermission = undecided();
    const { agent, wire, thread } = await opened({ protocol, services: { requestPermission } });
    await wire.update([
      call("read", { kind: "read", status: "in_progress" }),
      call("task", { kind: "think", status: "in_progress" }),
      subagent("a", { title: "Explorer", cwd: "/tree", capabilities: { cancel: {} } }),
      call("task", { content: [{ type: "session", sessionId: "a" }] }),
    ]);
    await wire.update(call("rm"), "a");
    const toolCall = { toolCallId: "rm", rawInput: { command: "rm x" } };
    const about = protocol === 1 ? { toolCall } : { subject: { type: "tool_call", toolCall } };
    void wire.ask("session/request_permission", { sessionId: "a", ...about, options: [{ optionId: "yes" }] });
    await wire.flush();
    expect(thread.entries).toMatchObject([
      { id: "read" },
      { id: "task", content: [text("Subagent: Explorer\n")] },
      { id: "a", parentId: "task", stoppable: true },
      { title: "rm", command: "rm x", cwd: "/tree", parentId: "a" },
    ]);
    expect(requestPermission.asked[0].request).toMatchObject({
      toolCallId: thread.entries[3].id,
      subagent: "Explorer",
    });
    await agent.stopWork(thread.entries[2]);
    expect((await wire.call("session/cancel")).params).toEqual({ sessionId: "a" });
  });

  test("a message between sessions is shown once, under the subagent", async () => {
    const { wire, thread } = await opened({ protocol });
    const message = (messageId, senderSessionId, recipientSessionId, more) => ({
      sessionUpdate: "session_message",
      messageId,
      senderSessionId,
      recipientSessionId,
      ...more,
    });
    await wire.update([subagent("a"), message("out", "s1", "a", { content: [text("Find it")] })]);
    await wire.update(message("in", "s1", "a", { senderMessageId: "out", content: [text("Find it")] }), "a");
    await wire.update([
      message("reply", "a", "s1"),
      { sessionUpdate: "session_message_chunk", messageId: "reply", content: text("Found") },
    ]);
    await wire.update([says("All ", { messageId: "m" }), says("done", { messageId: "m" })], "a");
    await wire.update(message("report", "a", "s1", { content: [text("All done")] }));
    expect(thread.entries.slice(1)).toMatchObject([
      { role: "user", parentId: "a", content: [text("Find it")] },
      { role: "agent", parentId: "a", content: [text("Found")] },
      { role: "agent", parentId: "a", content: [text("All done")] },
    ]);
  });

  test("plans come as lists or documents, are replaced by id, and can be removed", async () => {
    const { wire, thread } = await opened({ protocol });
    const entries = (status) => [{ content: "Test", priority: "high", status }];
    const plan = (body) => ({ sessionUpdate: "plan_update", plan: body });
    await wire.update([
      { sessionUpdate: "plan", entries: entries("pending") },
      plan({ type: "markdown", planId: "doc", content: "# Plan", path: "/w/plan.md" }),
      plan({ type: "items", planId: "other", entries: entries("cancelled") }),
      { sessionUpdate: "plan", entries: entries("completed") },
    ]);
    expect(thread.entries).toMatchObject([
      { items: [{ text: "Test", status: "completed", priority: "high" }] },
      { markdown: "# Plan", path: "/w/plan.md" },
      { items: [{ text: "Test (cancelled)", status: "pending" }] },
    ]);
    await wire.update([{ sessionUpdate: "plan_removed", planId: "doc" }, plan({ type: "gantt", planId: "g" })]);
    expect(thread.entries).toMatchObject([{}, { removed: true }, {}, { severity: "quiet" }]);
  });

  test("notices, compaction, titles, suggestions and the account reach the thread", async () => {
    const { wire, thread } = await opened({ protocol });
    const compaction = (more) => ({ sessionUpdate: "compaction_update", compactionId: "c", ...more });
    const accounts = [{ label: "Home" }, { label: "Work", active: true }];
    wire.write(line({ method: "auth/status_update", params: { state: "authenticated", accounts } }));
    await wire.update([
      { sessionUpdate: "notice", severity: "warning", title: "Slow", description: "Retrying" },
      compaction({ status: "in_progress" }),
      { sessionUpdate: "compaction_summary_chunk", compactionId: "c", content: text("So far") },
      compaction({ status: "completed" }),
      { sessionUpdate: "session_info_update", title: "Fix the cache" },
      { sessionUpdate: "session_info_update", updatedAt: "2030-01-01T00:00:00Z" },
      { sessionUpdate: "prompt_suggestions_update", suggestions: [{ prompt: [text("Run the tests")] }] },
    ]);
    expect(thread).toMatchObject({
      entries: [
        { type: "notice", severity: "warning", title: "Slow", detail: "Retrying" },
        { type: "compaction", status: "completed", summary: [text("So far")] },
      ],
      title: "Fix the cache",
      suggestions: [[text("Run the tests")]],
      usage: { account: "Work" },
    });
  });

  test("an agent that can name its account is asked for it", async () => {
    const capabilities = { session: {}, auth: { status: {} } };
    const { wire, thread } = await opened({ protocol, hello: { capabilities, agentCapabilities: capabilities } });
    await wire.answer("auth/status", { state: "authenticated", accounts: [{ label: "Work" }] });
    await wire.flush();
    expect(thread.usage).toEqual({ account: "Work" });
  });

  test("a new message id starts a new message, and a thought may share its answer's id", async () => {
    const { wire, thread } = await opened({ protocol });
    const thought = says("hm", { sessionUpdate: "agent_thought_chunk", messageId: "1" });
    await wire.update([
      thought,
      says("a", { messageId: "1" }),
      says("b", { messageId: "2" }),
      says("c", { messageId: "1" }),
    ]);
    expect(thread.entries.map(({ role, content }) => `${role} ${content[0].text}`)).toEqual([
      "thought hm",
      "agent ac",
      "agent b",
    ]);
  });
});
