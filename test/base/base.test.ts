import { setTimeout as delay } from "node:timers/promises";
import { expect, onTestFinished, test } from "vitest";
import { logTo } from "../../src/base/log.ts";
import { Serial } from "../../src/base/serial.ts";
import { Emitter } from "../../src/core/emitter.ts";

test("an event that a listener raises reaches every listener after the current one", () => {
  const emitter = new Emitter();
  const heard = [];
  emitter.on((name) => name === "first" && emitter.emit("second"));
  emitter.on((name) => heard.push(name));
  emitter.emit("first");
  expect(heard).toEqual(["first", "second"]);
});

test("a listener that throws is logged, and stops no other", () => {
  const lines = [];
  logTo((level, line) => lines.push(`${level} ${line}`));
  onTestFinished(() => logTo(undefined));
  const emitter = new Emitter();
  const heard = [];
  emitter.on(() => JSON.parse("{"));
  emitter.on((name) => heard.push(name));
  emitter.emit("first");
  emitter.emit("second");
  expect(heard).toEqual(["first", "second"]);
  expect(lines).toEqual(Array(2).fill(expect.stringMatching(/^error A listener failed: SyntaxError/)));
});

test("jobs with one key run in order, past a failure, and other keys do not wait", async () => {
  const serial = new Serial();
  const done = [];
  const slow = serial.run(() => delay(5).then(() => Promise.reject(new Error("No space"))));
  void serial.run(() => void serial.run(() => done.push("added later")));
  void serial.run(() => done.push("same key"));
  void serial.run(() => done.push("other key"), "other");
  await expect(slow).rejects.toThrow("No space");
  await serial.idle();
  expect(done).toEqual(["other key", "same key", "added later"]);
});
