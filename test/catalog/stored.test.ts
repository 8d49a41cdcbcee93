import { join } from "node:path";
import { expect, test } from "vitest";
import { Consent } from "../../src/host/agents/consent.ts";
import { Installs } from "../../src/host/agents/install/installs.ts";
import { Registry } from "../../src/host/agents/registry.ts";

const storage = join(import.meta.dirname, "..", "fixtures", "agents-v1");

test("an install of format 1 starts, and still has its version before", async () => {
  const installs = new Installs(join(storage, "agents"));
  expect(await installs.program("sample")).toEqual({
    command: join(storage, "agents", "sample", "2.0.0-b2", "files", "agent"),
    args: ["--acp"],
    env: { COLOUR: "off" },
  });
  expect((await installs.find("sample")).previous.version).toBe("1.0.0");
});

test("a registry cached in format 1 is read", async () => {
  const { agents, fetchedAt } = await new Registry(storage, () => "https://example.invalid/registry.json").cached();
  expect(fetchedAt).toBe(1_798_243_200_000);
  expect(agents).toEqual([
    {
      id: "sample",
      name: "Sample",
      version: "2.0.0",
      distribution: { npx: { package: "sample@2.0.0", args: ["--acp"] } },
    },
  ]);
});

test("a consent stored in format 1 still holds", () => {
  const state = new Map([["consent.v1.agent:a", "7355ffad1a76cc46695b9e4b12c1cec5f58a2d68647aa476b2e485907bf9e6f6"]]);
  expect(new Consent(state).has({ key: "agent:a", detail: 'id: "a"' })).toBe(true);
});
