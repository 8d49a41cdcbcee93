import { readFile } from "node:fs/promises";
import { expect, onTestFinished, test, vi } from "vitest";
import { Masker } from "../../src/core/masker.ts";
import { sessionFiles } from "../../src/host/history/session-files.ts";
import { SessionStore } from "../../src/host/history/store.ts";
import { scratch } from "./support.ts";

test("a flood that does not stop is written all the same, whole and in order", async () => {
  const root = await scratch();
  const store = new SessionStore(root, new Masker());
  const writer = store.create({
    id: "s",
    agentId: "a",
    agentName: "A",
    cwd: "/w",
    additionalDirectories: [],
    updatedAt: 1,
  });
  await writer.flush();
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout"] });
  onTestFinished(() => void vi.useRealTimers());
  let count = 0;
  for (let ms = 0; ms < 2500; ms += 50) {
    for (let n = 0; n < 100; n++) writer.record({ type: "tool", id: `${count++}` }, true);
    vi.advanceTimersByTime(50);
  }
  vi.useRealTimers();
  await expect.poll(() => readFile(sessionFiles(root, "s").journal, "utf8")).toContain('"id":"3999"');
  await writer.close();
  const { entries } = (await store.read("s")).thread;
  expect(entries.map(({ id }) => Number(id))).toEqual([...Array(count).keys()]);
});
