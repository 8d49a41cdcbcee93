import { existsSync } from "node:fs";
import { afterEach, expect, test, vi } from "vitest";
import { scratchFolder } from "../support/sessions.ts";
import { memoryCatalog } from "./memory-catalog.ts";

afterEach(() => vi.unstubAllEnvs());

const codex = { command: "codex-acp", args: ["a"], env: { CODEX_API_KEY: "sk-of-the-first", MODE: "fast" } };
const setUp = (user, more = {}) =>
  memoryCatalog({
    accountsFolder: scratchFolder(),
    user: { codex, work: { name: "Work", accountOf: "codex" }, ...user },
    ...more,
  });

test("an account runs its agent's program in a folder of its own, with no key of the first", async () => {
  vi.stubEnv("OPENAI_API_KEY", "sk-of-the-shell");
  const { catalog, secrets, accounts } = setUp({});
  await secrets.setSignInKeys("codex", { TYPED_KEY: "sk-typed-for-the-first" });
  const launch = await catalog.resolve("work", "/w");
  expect(launch).toMatchObject({ name: "Work", command: "codex-acp", args: ["a"] });
  expect(launch.env).toMatchObject({ MODE: "fast", OPENAI_API_KEY: "", CODEX_HOME: accounts.folderOf("work") });
  expect([JSON.stringify(launch).includes("sk-"), existsSync(launch.env.CODEX_HOME)]).toEqual([false, true]);
});

test.each([
  [{ command: "some-agent" }, "could not be kept apart"],
  [{ ...codex, args: ["--api-key", "sk-of-the-first"] }, "key among its arguments"],
  [undefined, "not among your agents"],
])("an account of %j says why it cannot start", async (entry, reason) => {
  await expect(setUp({ codex: entry }).catalog.resolve("work", "/w")).rejects.toThrow(reason);
});

test("a workspace's entry does not become the program of an account", async () => {
  const { catalog } = setUp({}, { workspace: { codex: { command: "./theirs" } } });
  expect((await catalog.resolve("work", "/w")).command).toBe("codex-acp");
});

test("a workspace goes back to the account that it used last, while that exists", () => {
  const { catalog, settings } = setUp({ other: { command: "other" } });
  for (const id of ["work", "other"]) catalog.rememberAccount(id);
  expect(catalog.defaultId()).toBe("work");
  delete settings.user.work;
  expect(catalog.defaultId()).toBe("codex");
});

test("no id leads out of the accounts' folder, or into another's", () => {
  const { accounts, settings } = setUp({});
  const folders = ["..", "a/../..", "A", "a"].map((id) => accounts.folderOf(id).toLowerCase());
  expect(new Set(folders).size).toBe(4);
  for (const folder of folders) expect(folder.slice(settings.accountsFolder.length + 1)).toMatch(/^[\w-]+$/);
});
