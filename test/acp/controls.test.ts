import { expect, test } from "vitest";
import { opened } from "./support.ts";

const modes = {
  currentModeId: "a",
  availableModes: [
    { id: "a", name: "A", description: "First" },
    { id: "b", name: "B" },
  ],
};
const models = { currentModelId: "big", availableModels: [{ modelId: "big", name: "Big" }, { modelId: "small" }] };
const select = (id, currentValue, more) => ({
  type: "select",
  id,
  name: id,
  currentValue,
  options: [
    { value: "a", name: "A" },
    { value: "b", name: "B" },
  ],
  ...more,
});
const values = ({ controls }) => Object.fromEntries(controls.map(({ id, value }) => [id, value]));

test("modes and models become controls, each set by its own method", async () => {
  const { agent, wire, thread } = await opened({ session: { modes, models } });
  expect(thread.controls).toMatchObject([
    { category: "mode", value: "a", options: [{ value: "a", name: "A", description: "First" }, { value: "b" }] },
    { category: "model", value: "big", options: [{ name: "Big" }, { name: "small" }] },
  ]);
  const sent = await Promise.all([
    wire.answer("session/set_mode"),
    wire.answer("session/set_model"),
    agent.setControl("s1", "mode", "b"),
    agent.setControl("s1", "model", "small"),
  ]);
  expect(sent).toMatchObject([{ modeId: "b" }, { modelId: "small" }, undefined, undefined]);
  expect(values(thread)).toEqual({ mode: "b", model: "small" });
});

test("a config option of category mode wins over modes, and follows either kind of update", async () => {
  const option = (value) => select("access", value, { category: "mode" });
  const { wire, thread, events } = await opened({ session: { modes, configOptions: [option("a")] } });
  expect(values(thread)).toEqual({ access: "a" });
  await wire.update({ sessionUpdate: "current_mode_update", currentModeId: "b" });
  expect(values(thread)).toEqual({ access: "b" });
  expect(values(events[0]), "an earlier event is not changed").toEqual({ access: "a" });
  await wire.update({ sessionUpdate: "config_option_update", configOptions: [option("a")] });
  expect(values(thread)).toEqual({ access: "a" });
});

test("groups are kept, an unknown type is left out, and only one control is the mode", async () => {
  const configOptions = [
    select("one", "a", {
      category: "mode",
      options: [{ group: "g", name: "Group", options: [{ value: "a", name: "A" }] }],
    }),
    select("two", "a", { category: "mode" }),
    { type: "slider", id: "heat", name: "Heat", currentValue: 3 },
  ];
  const { thread } = await opened({ session: { configOptions } });
  expect(thread.controls).toMatchObject([
    { id: "one", category: "mode", options: [{ value: "a", group: "Group" }] },
    { id: "two", category: undefined },
  ]);
});

test("a toggle is sent as a boolean, and the answer's list replaces ours", async () => {
  const fast = (currentValue) => ({ type: "boolean", id: "fast", name: "Fast", currentValue });
  const { agent, wire, thread } = await opened({ session: { configOptions: [fast(false), select("effort", "a")] } });
  const [sent] = await Promise.all([
    wire.answer("session/set_config_option", { configOptions: [fast(true), select("effort", "b")] }),
    agent.setControl("s1", "fast", true),
  ]);
  expect(sent).toEqual({ sessionId: "s1", configId: "fast", type: "boolean", value: true });
  expect(values(thread)).toEqual({ fast: true, effort: "b" });
});

test("a change that the agent rejects leaves the old value and says why", async () => {
  const { agent, wire, thread } = await opened({ session: { modes } });
  const setting = agent.setControl("s1", "mode", "b");
  (await wire.call("session/set_mode")).refuse({ code: -32602, message: "Not on this plan" });
  await expect(setting).rejects.toThrow("Not on this plan");
  expect(values(thread)).toEqual({ mode: "a" });
});

test("the mode that the agent reports while it is being set is the one shown", async () => {
  const { agent, wire, thread } = await opened({ session: { modes } });
  const setting = agent.setControl("s1", "mode", "b");
  await wire.update({ sessionUpdate: "current_mode_update", currentModeId: "c" });
  await Promise.all([wire.answer("session/set_mode"), setting]);
  expect(values(thread)).toEqual({ mode: "c" });
});
