import { rmSync } from "node:fs";
import { join } from "node:path";
import { beforeAll, describe, expect, test } from "vitest";
import { connect, folder, ofKind, puppet, SERVER, said, text, toolCalls } from "./client.ts";

const kinds = (updates) => updates.map((update) => update.sessionUpdate);

describe.each(["memory", "file"])("with the %s store", (kind) => {
  let client = {};
  beforeAll(async () => {
    client = await puppet({ maxSessions: 200, store: kind === "file" && folder() });
  });

  test("load replays every stored event in order before it answers, and resume replays nothing", async () => {
    const session = await client.newSession();
    const live = await session.play(
      { type: "thought", text: "Hm" },
      { type: "thought", text: "m." },
      text("One "),
      text("two."),
      { together: [{ call: "echo", input: { parts: [text("out")] } }] },
      text("Three."),
    );
    await session.prompt("again");
    await session.ask("close");

    const { updates } = await session.ask("load", session.again);
    expect(kinds(updates)).toEqual([
      "user_message_chunk",
      "agent_thought_chunk",
      "agent_message_chunk",
      "tool_call",
      "tool_call_update",
      "agent_message_chunk",
      "user_message_chunk",
    ]);
    expect([said(updates, "agent_thought_chunk"), said(updates)]).toEqual(["Hmm.", "One two.Three."]);
    expect(toolCalls(updates)).toEqual(toolCalls(live.updates));
    expect((await session.ask("resume", session.again)).updates).toEqual([]);
  });

  test("close keeps the history for the agent, and a closed session says how to go on", async () => {
    const session = await client.newSession();
    await session.prompt("first");
    await session.ask("close");
    await expect(session.prompt("second")).rejects.toThrow(/closed.*session\/resume/);
    await session.ask("resume", session.again);
    const { updates } = await session.play({ tell: "history" });
    expect(JSON.parse(said(updates))).toEqual([{ type: "user", parts: [text("first")] }]);
  });

  test("a fork has the source's events and folders, and then a life of its own", async () => {
    const additionalDirectories = [folder()];
    const source = await client.newSession(folder(), { additionalDirectories });
    await source.prompt("shared");
    const { sessionId } = await source.ask("fork", source.again);
    await client.request("session/prompt", { sessionId, prompt: [text(" forked")] });

    const { sessions } = await client.request("session/list", { cwd: source.cwd });
    expect(sessions).toMatchObject(
      [sessionId, source.sessionId].map((id) => ({ sessionId: id, additionalDirectories })),
    );
    const prompts = async (id) =>
      said((await client.observe("session/load", { ...source.again, sessionId: id })).updates, "user_message_chunk");
    expect([await prompts(source.sessionId), await prompts(sessionId)]).toEqual(["shared", "shared forked"]);
  });

  test("delete ends a running turn and removes the history", async () => {
    const session = await client.newSession();
    const turn = session.play({ hang: true });
    await session.ask("delete");
    expect((await turn).stopReason).toBe("cancelled");
    expect(await client.request("session/list", { cwd: session.cwd })).toEqual({ sessions: [] });
    await expect(session.ask("load", session.again)).rejects.toMatchObject({ code: -32002 });
  });

  test("delete of an unknown id succeeds", async () => {
    expect(await client.request("session/delete", { sessionId: crypto.randomUUID() })).toEqual({});
  });

  test("the client sets a title outside a turn, of a closed session too, and the agent does not replace it", async () => {
    const session = await client.newSession();
    const listed = async () => (await client.request("session/list", { cwd: session.cwd })).sessions[0].title;
    expect(await session.ask("set_title", { title: " Mine\n now " })).toEqual({
      title: "Mine now",
      updates: [{ sessionUpdate: "session_info_update", title: "Mine now" }],
    });
    await session.ask("close");
    await session.ask("set_title", { title: "Closed" });
    await session.ask("resume", session.again);
    await session.play({ type: "title", title: "The agent's" });
    expect(await listed()).toBe("Closed");
    await expect(session.ask("set_title", { title: " " })).rejects.toMatchObject({ code: -32602 });
  });

  test("the server's owner sets a title after the turn has ended", async () => {
    const session = await client.newSession();
    await session.play({ titleLater: "Later" });
    await expect.poll(session.updates).toContainEqual({ sessionUpdate: "session_info_update", title: "Later" });
    expect((await client.request("session/list", { cwd: session.cwd })).sessions[0].title).toBe("Later");
  });

  test("a refused turn is replayed, and left out of what the agent remembers", async () => {
    const session = await client.newSession();
    await session.prompt("kept");
    expect((await session.play(text("No."), { type: "stop", reason: "refusal" })).stopReason).toBe("refusal");
    expect(said((await session.ask("load", session.again)).updates)).toBe("No.");
    const history = JSON.parse(said((await session.play({ tell: "history" })).updates));
    expect(history).toEqual([{ type: "user", parts: [text("kept")] }]);
  });

  test("list filters by folder first, and then gives 50 a page", async () => {
    const [cwd, other] = [folder(), folder()];
    const made = await Promise.all(Array.from({ length: 58 }, (_, n) => client.newSession(n % 10 ? cwd : other)));
    const first = await client.request("session/list", { cwd: `${cwd}/` });
    const second = await client.request("session/list", { cwd, cursor: first.nextCursor });
    expect([first.sessions.length, second.sessions.length, second.nextCursor]).toEqual([50, 2, undefined]);
    const ids = (sessions) => sessions.map(({ sessionId }) => sessionId).sort();
    expect(ids([...first.sessions, ...second.sessions])).toEqual(ids(made.filter((session) => session.cwd === cwd)));
    await expect(client.request("session/list", { cursor: "nonsense" })).rejects.toMatchObject({ code: -32602 });
  });

  test.each(["load", "resume", "fork", "close", "set_title", "prompt", "set_mode"])(
    "%s of an unknown id is -32002",
    async (name) => {
      const params = {
        sessionId: crypto.randomUUID(),
        cwd: folder(),
        mcpServers: [],
        prompt: [text("x")],
        modeId: "x",
        title: "x",
      };
      await expect(client.request(`session/${name}`, params)).rejects.toMatchObject({ code: -32002 });
    },
  );

  test.each(["load", "resume", "fork"])("%s refuses another folder and a relative one", async (method) => {
    const session = await client.newSession();
    const open = (change) => session.ask(method, { ...session.again, ...change });
    await expect(open({ cwd: folder() })).rejects.toThrow(`belongs to "${session.cwd}"`);
    await expect(open({ cwd: "." })).rejects.toThrow("absolute");
    await expect(open({ additionalDirectories: ["lib"] })).rejects.toThrow("absolute");
    expect((await session.prompt("still here")).stopReason).toBe("end_turn");
  });

  test("new refuses a relative or missing folder", async () => {
    await expect(client.newSession("src")).rejects.toMatchObject({
      code: -32602,
      message: expect.stringContaining("absolute"),
    });
    await expect(client.newSession(folder(), { additionalDirectories: [".."] })).rejects.toThrow("absolute");
    await expect(client.newSession(join(folder(), "gone"))).rejects.toThrow("not a folder");
  });

  test("a session runs one prompt at a time, beside other sessions", async () => {
    const [busy, other] = [await client.newSession(), await client.newSession()];
    const turn = busy.play({ hang: true });
    await expect(busy.prompt("second")).rejects.toThrow("already running");
    await expect(busy.ask("load", busy.again)).rejects.toThrow("running a prompt");
    expect(said((await other.play(text("free"))).updates)).toBe("free");
    busy.cancel();
    expect((await turn).stopReason).toBe("cancelled");
    expect(ofKind((await busy.ask("load", busy.again)).updates, "user_message_chunk")).toHaveLength(1);
  });
});

test("16 sessions are active at once; a closed one and a failed start free their places", async () => {
  const store = join(folder({ store: "a file in the way" }), "store");
  const client = await connect([SERVER, "--store", store]);
  await expect(client.newSession()).rejects.toThrow("ENOTDIR");
  rmSync(store);
  const results = await Promise.allSettled(Array.from({ length: 17 }, () => client.newSession()));
  expect(results.flatMap(({ reason }) => reason?.message ?? [])).toEqual([expect.stringContaining("limit of 16")]);
  expect((await client.request("session/list", {})).sessions).toHaveLength(16);
  await results.find(({ value }) => value).value.ask("close");
  await expect(client.newSession()).resolves.toHaveProperty("sessionId");
});

test("an idle session is closed, but not during a turn, and comes back by resume or by use", async () => {
  const client = await puppet({ maxSessions: 2, idleTimeoutMs: 50 });
  const working = await client.newSession();
  const turn = working.play({ hang: true });
  const idle = await client.newSession();
  await idle.prompt("remember");
  const whenFree = (open) => expect.poll(() => open().then(Boolean)).toBe(true);

  await whenFree(() => client.newSession());
  await whenFree(() => idle.ask("resume", idle.again));
  await whenFree(() => client.newSession());
  await expect.poll(async () => said((await idle.play({ tell: "history" })).updates)).toContain("remember");
  expect(await Promise.race([turn, "running"])).toBe("running");
  working.cancel();
  await turn;
});
