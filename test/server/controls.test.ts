import { expect, test } from "vitest";
import { folder, ofKind, puppet, said } from "./client.ts";

const choice = (id) => ({ id, name: id.toUpperCase() });
const controls = {
  modes: [choice("free"), { ...choice("look"), description: "Only reads", toolKinds: ["read"] }],
  options: [
    { ...choice("size"), type: "select", category: "model", choices: [choice("s"), choice("l")], default: "s" },
    { ...choice("loud"), type: "toggle", default: false },
  ],
  commands: [{ name: "go", description: "Goes", hint: "WHERE" }],
};
const clientCapabilities = { session: { configOptions: { boolean: {} } } };
const values = ({ configOptions }) => Object.fromEntries(configOptions.map((o) => [o.id, o.currentValue]));
const store = folder();

const client = await puppet({ controls, store }, { clientCapabilities });

test("a choice is recorded, announced, seen by the agent, and kept by load, resume and fork", async () => {
  const session = await client.newSession();
  expect(session.modes).toEqual({
    currentModeId: "free",
    availableModes: [choice("free"), { ...choice("look"), description: "Only reads" }],
  });
  expect(values(session)).toEqual({ mode: "free", size: "s", loud: false });

  const { updates } = await session.ask("set_mode", { modeId: "look" });
  expect(ofKind(updates, "current_mode_update")).toMatchObject([{ currentModeId: "look" }]);
  await session.ask("set_config_option", { configId: "size", value: "l" });
  const answer = await session.ask("set_config_option", { configId: "loud", type: "boolean", value: true });
  const chosen = { mode: "look", size: "l", loud: true };
  expect([answer, ...answer.updates].map(values)).toEqual([chosen, chosen]);
  const seen = async (tell) => JSON.parse(said((await session.play({ tell })).updates));
  expect(await seen("session")).toMatchObject({ mode: "look", options: { size: "l", loud: true } });
  expect(await seen("tools")).toMatchObject([{ name: "throw" }]);

  const later = await puppet({ controls, store }, { clientCapabilities });
  for (const method of ["load", "resume", "fork"]) {
    const opened = await later.request(`session/${method}`, session.again);
    expect([opened.modes.currentModeId, values(opened)]).toEqual(["look", chosen]);
  }
});

test.each([
  ["set_mode", { modeId: "wild" }],
  ["set_config_option", { configId: "colour", value: "s" }],
  ["set_config_option", { configId: "size", value: "xl" }],
  ["set_config_option", { configId: "size", type: "boolean", value: true }],
  ["set_config_option", { configId: "loud", value: "yes" }],
])("%s with %j is rejected and changes nothing", async (method, params) => {
  const session = await client.newSession();
  await expect(session.ask(method, params)).rejects.toMatchObject({ code: -32602 });
  expect(values(await session.ask("resume", session.again))).toEqual(values(session));
  expect(ofKind(session.updates(), "config_option_update")).toEqual([]);
});

test("commands and the title follow the answer that opens a session, and a title is sent when it changes", async () => {
  const session = await client.newSession();
  const commands = {
    sessionUpdate: "available_commands_update",
    availableCommands: [{ name: "go", description: "Goes", input: { hint: "WHERE" } }],
  };
  await expect.poll(session.updates).toEqual([commands]);
  expect(client.messages.at(-2).result.sessionId).toBe(session.sessionId);

  const title = (title) => ({ sessionUpdate: "session_info_update", title });
  const { updates } = await session.play(...["A", "A", "B"].map((title) => ({ type: "title", title })));
  expect(updates).toEqual([title("A"), title("B")]);
  const fork = await session.ask("fork", session.again);
  await expect.poll(() => client.updates(fork.sessionId)).toEqual([commands, title("B")]);
});

test("a client that has not advertised toggles gets a select of On and Off", async () => {
  const session = await (await puppet({ controls })).newSession();
  expect(session.configOptions.at(-1)).toMatchObject({ type: "select", currentValue: "false" });
  expect(values(await session.ask("set_config_option", { configId: "loud", value: "true" })).loud).toBe("true");
});

test("without a provider, nothing is advertised or sent", async () => {
  const bare = await puppet();
  const answer = await bare.request("session/new", { cwd: folder(), mcpServers: [] });
  expect(Object.keys(answer)).toEqual(["sessionId"]);
  await expect(bare.request("session/set_mode", { ...answer, modeId: "free" })).rejects.toMatchObject({ code: -32602 });
  await bare.request("session/close", answer);
  expect(bare.updates(answer.sessionId)).toEqual([]);
});
