import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { hashOfText, leaveBases, takeBases } from "../../src/host/files/unsaved-bases.ts";
import { scratchFolder } from "../support/sessions.ts";
import { copyStoredFixture } from "../support/stored-fixture.ts";

test("what unsaved edits build on is read from format 1 once, and a damaged file gives nothing", () => {
  const folder = scratchFolder();
  const file = join(copyStoredFixture("unsaved-v1", scratchFolder(), folder), "unsaved.json");
  const documents = [{ path: join(folder, "a.txt"), of: hashOfText("my line\n"), base: "line\n", merged: true }];
  expect([takeBases(file), existsSync(file)]).toEqual([documents, false]);
  leaveBases(file, documents);
  expect(takeBases(file)).toEqual(documents);
  writeFileSync(file, '{"format":1,"docu');
  expect(takeBases(file)).toEqual([]);
});
