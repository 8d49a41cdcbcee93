import { expect, test } from "vitest";
import { copyStoredFixture } from "../support/stored-fixture.ts";
import { connect, folder, ofKind, puppet, SERVER, said, text } from "./client.ts";

const TAKES_CURSORS = { clientCapabilities: { session: { cursors: {} } } };
const cursorsIn = ({ updates }) => ofKind(updates, "cursor_update");

/** What the agent has said in a fork at this cursor. */
async function forkAt(client, again, cursorId) {
  const { sessionId } = await client.request("session/fork", { ...again, cursorId });
  return said((await client.observe("session/load", { ...again, sessionId })).updates);
}

test("each turn ends in a cursor after its last message or call, which a replay repeats", async () => {
  const client = await puppet({}, TAKES_CURSORS);
  const session = await client.newSession();
  const call = { together: [{ call: "echo", input: { parts: [] } }] };
  const first = await session.play(text("a"), call, text("b"), text("c"));
  const second = await session.play(text("d"), call);

  const [a, b, c] = ofKind(first.updates, "agent_message_chunk").map(({ messageId }) => messageId);
  expect([a === b, b === c]).toEqual([false, true]);
  const [{ toolCallId }] = ofKind(second.updates, "tool_call");
  const live = [...cursorsIn(first), ...cursorsIn(second)];
  expect(live).toMatchObject([
    { capabilities: { fork: {} }, anchor: { type: "agent_message", messageId: c, position: "after" } },
    { capabilities: { fork: {} }, anchor: { type: "tool_call", toolCallId, position: "after" } },
  ]);

  const replay = await client.observe("session/load", session.again);
  expect(cursorsIn(replay).map(({ cursorId }) => cursorId)).toEqual(live.map(({ cursorId }) => cursorId));
  const at = replay.updates.indexOf(cursorsIn(replay)[0]);
  expect(replay.updates[at - 1]).toMatchObject({ messageId: replay.updates[at].anchor.messageId, content: text("bc") });
});

test("a fork has the turns before its cursor, also in a new process and where prompts repeat", async () => {
  const store = folder();
  const session = await (await puppet({ store }, TAKES_CURSORS)).newSession();
  const cursors = [];
  for (const word of ["a", "b", "a"]) cursors.push(...cursorsIn(await session.play(text(word))));

  const later = await puppet({ store }, TAKES_CURSORS);
  const forks = [];
  for (const { cursorId } of cursors) forks.push(await forkAt(later, session.again, cursorId));
  expect(forks).toEqual(["a", "ab", "aba"]);
  expect(await forkAt(later, session.again, null)).toBe("aba");
});

test("the first turn after a resume begins with the cursor before it", async () => {
  const client = await puppet({}, TAKES_CURSORS);
  const session = await client.newSession();
  const [before] = cursorsIn(await session.play(text("a")));
  await session.ask("close");
  await client.request("session/resume", session.again);
  expect(cursorsIn(await session.play(text("b")))).toEqual([before, expect.anything()]);
  expect(cursorsIn(await session.play(text("c")))).toHaveLength(1);
});

test("a cursor that the session did not announce is refused, and makes no fork", async () => {
  const client = await puppet({}, TAKES_CURSORS);
  const session = await client.newSession();
  const [{ cursorId }] = cursorsIn(await session.play(text("a")));
  const fork = await client.request("session/fork", session.again);
  for (const wrong of [{ cursorId: "" }, { cursorId: "unknown" }, { cursorId, sessionId: fork.sessionId }])
    await expect(client.request("session/fork", { ...session.again, ...wrong })).rejects.toMatchObject({
      code: -32602,
    });
  expect((await client.request("session/list", {})).sessions).toHaveLength(2);
});

test("a turn that fails has a cursor, and one that showed nothing gets its own in a replay", async () => {
  const client = await puppet({}, TAKES_CURSORS);
  const session = await client.newSession();
  await expect(session.play(text("a"), { throw: "It broke." })).rejects.toThrow("It broke.");
  await session.play();
  expect(ofKind(session.updates(), "cursor_update")).toHaveLength(1);
  const replayed = cursorsIn(await client.observe("session/load", session.again));
  expect(replayed.map(({ anchor }) => anchor.type)).toEqual(["agent_message", "user_message"]);
});

test("a client that does not take cursors is sent none", async () => {
  const client = await puppet();
  const session = await client.newSession();
  await session.play(text("a"));
  await client.request("session/load", session.again);
  expect(ofKind(session.updates(), "cursor_update")).toEqual([]);
});

test("a session that was stored before there were cursors has them", async () => {
  const cwd = folder();
  const client = await connect([SERVER, "--store", copyStoredFixture("server-v1", folder(), cwd)], TAKES_CURSORS);
  const [{ sessionId }] = (await client.request("session/list", { cwd })).sessions;
  const again = { sessionId, cwd, mcpServers: [] };
  const [{ cursorId }] = cursorsIn(await client.observe("session/load", again));
  expect(await forkAt(client, again, cursorId)).toBe("Replaced the text in `a.txt`.");
});
