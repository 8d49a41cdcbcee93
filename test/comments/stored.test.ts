import { readFileSync, realpathSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { parseSaved } from "../../src/host/sessions/saved.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { machine } from "../support/host.ts";
import { scratchFolder } from "../support/sessions.ts";
import { copyStoredFixture } from "../support/stored-fixture.ts";

test("stored comments, grants, narrow rules and mentions open whole", async () => {
  const { cwd, window } = machine({ agent: fakeAgent(() => {}) });
  writeFileSync(join(cwd, "a.txt"), "one\n2\nthree\n");
  const store = copyStoredFixture("comments-v1", scratchFolder(), realpathSync(cwd));
  const saved = parseSaved(JSON.parse(readFileSync(join(store, "saved.json"), "utf8")));
  const { add, rules } = window();
  const session = add("agent", { saved });
  const { comments, grants } = session.features;
  await expect.poll(() => comments.all).toMatchObject([{ body: "Use a digit", author: "Codex", state: "changed" }]);
  expect(grants.all).toMatchObject([{ file: ".claude/settings.local.json" }]);
  expect(rules.list(session).map(({ description }) => description)).toEqual([
    "Allow exactly `make all` in this session",
    "Allow `npm test` in this session, without options",
  ]);
  expect(session.view.get("chips")).toMatchObject([{ label: "a.txt" }]);
});
