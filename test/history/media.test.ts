import { readdir, rm, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Masker } from "../../src/core/masker.ts";
import { applyEvent } from "../../src/core/thread/reducer.ts";
import { createThread } from "../../src/core/thread/thread.ts";
import { wholeOf } from "../../src/core/transcript/whole.ts";
import { sessionFiles } from "../../src/host/history/session-files.ts";
import { SessionStore } from "../../src/host/history/store.ts";
import { scratch } from "./support.ts";

const data = "A".repeat(100_000);
const image = () => ({ type: "image", mimeType: "image/png", data });

test("a stored image is read from its file when it is needed, in an open session and in one opened later", async () => {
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
  const live = createThread();
  for (const event of [
    { type: "prompt", id: "1", at: 1, content: [image()] },
    { type: "chunk", role: "agent", content: image() },
    { type: "tool", id: "t", content: [image()] },
  ]) {
    applyEvent(live, event);
    writer.record(event, true);
  }
  await writer.close();
  const entries = [...live.entries, ...(await store.read("s")).thread.entries];
  const shown = () => entries.map((entry) => wholeOf(entry, 0).base64);
  expect(shown()).toEqual(Array(6).fill(data));

  const { large } = sessionFiles(root, "s");
  const file = join(large, (await readdir(large))[0]);
  await writeFile(file, "BBBB");
  expect(shown()).toEqual(Array(6).fill("BBBB"));
  await rm(file);
  expect(shown()).toEqual(Array(6).fill(""));
  expect((await store.read("s")).damaged).toBe(3);
});
