import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { OpenChats } from "../../src/host/history/open-chats.ts";
import { scratchFolder } from "../support/sessions.ts";

test("each workspace has its own list of open chats, and the last write stands", async () => {
  const folder = scratchFolder();
  const list = new OpenChats(folder, "/project");
  void list.write([{ id: "a" }]);
  await list.write([]);
  expect([await list.read(), await new OpenChats(folder, "/other").read()]).toEqual([[], undefined]);
});

test("the fixture of format 1 opens", async () => {
  const folder = scratchFolder();
  cpSync(join(import.meta.dirname, "../fixtures/open-chats-v1"), folder, { recursive: true });
  expect(await new OpenChats(folder, "/project").read()).toEqual([
    { id: "used", label: "Fix the cache" },
    { id: "unused", label: "Claude", unused: { agentId: "claude", cwd: "/project" } },
    { id: "side-bar" },
  ]);
});
