import { readFileSync } from "node:fs";
import { expect, test, vi } from "vitest";
import { keepWaits } from "../../src/host/continuing/waits.ts";
import { parseSaved } from "../../src/host/sessions/saved.ts";
import { memoryCatalog } from "../catalog/memory-catalog.ts";
import state from "../fixtures/editor-state-v1/agents.json" with { type: "json" };
import { memoryStorage } from "../support/host.ts";

test("a wait that was stored in format 1 opens whole", () => {
  const file = new URL("../fixtures/interruption-v1/interruption.v1.json", import.meta.url);
  const saved = { "interruption.v1": JSON.parse(readFileSync(file, "utf8")) };
  expect(parseSaved(saved)).toEqual(saved);
});

test("the editor's state in format 1 still names the account, its folder, the waits and a sign-out", async () => {
  const user = { codex: { command: "codex-acp" }, work: { accountOf: "codex" } };
  const { catalog, accounts, secrets, stored } = memoryCatalog({ user });
  for (const entry of Object.entries(state)) stored.set(...entry);
  expect([catalog.defaultId(), accounts.folderOf("work")]).toEqual(["work", "work-00e13ed7"]);
  expect(await secrets.signedOutElsewhere("signedOut.v1")).toBe("codex");

  const restore = vi.fn(async () => undefined);
  await keepWaits({ restore, sessions: { onDidAdd() {}, onDidRemove() {} } }, memoryStorage(stored));
  expect(restore.mock.calls).toEqual([state["waitingSessions.v1"]]);
});
