import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Presence } from "../../src/host/review/presence.ts";
import { scratchFolder } from "../support/sessions.ts";

test.each([
  [1767225600000, "/project/src", '"Cache work"'],
  [1767225600001, "/project", undefined],
  [0, "/elsewhere", undefined],
])("another window's note in format 1 says who has worked since %i in %s", async (since, cwd, name) => {
  const folder = scratchFolder();
  cpSync(join(import.meta.dirname, "../fixtures/presence-v1"), folder, { recursive: true });
  expect(await new Presence(folder, "mine").otherSince(since, [cwd])).toBe(name);
});
