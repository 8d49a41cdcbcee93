import { cpSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { Applied } from "../../src/host/worktrees/applied.ts";
import { scratchFolder } from "../support/sessions.ts";

test("a stored Apply opens with its text, and with the name that the person has given its file", async () => {
  const folder = scratchFolder();
  cpSync(join(import.meta.dirname, "../fixtures/applied-moved"), folder, { recursive: true });
  const applied = await Applied.open(folder);
  expect(applied.lastSeen("old.txt").bytes.toString()).toBe("two\n");
  expect([...applied.movedTo]).toEqual([["old.txt", "in/café.txt"]]);
});
