import fs from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { FileNames, identityOf, isBehindLink, isSameFile } from "../../src/platform/file-identity.ts";
import { scratchFolder } from "../support/sessions.ts";
import { respell } from "./respell.ts";

test.each([
  ["Unicode form", "Büro".normalize("NFD"), "Büro".normalize("NFC")],
  ["case", "Source", "source"],
])("a folder's name in another %s leads to the same files, and is no link", (_, stored, given) => {
  const folder = scratchFolder();
  fs.mkdirSync(join(folder, stored));
  respell(join(folder, stored), join(folder, given));
  const names = new FileNames();
  const first = names.of(join(folder, given, "a.txt"));
  expect(names.of(join(folder, stored, "a.txt"))).toBe(first);
  expect(isBehindLink(join(folder, given))).toBe(false);
});

test.runIf(process.platform === "linux")("where case counts, two names are two files", () => {
  const folder = scratchFolder();
  const names = new FileNames();
  expect(["A", "a"].map((name) => names.of(join(folder, name)))).toEqual([join(folder, "A"), join(folder, "a")]);
  expect(identityOf(join(folder, "A"), "darwin")).toBe(identityOf(join(folder, "a"), "darwin"));
});

test("a link leads to the same file, even one that does not exist yet", () => {
  const [folder, link] = [scratchFolder(), join(scratchFolder(), "link")];
  fs.symlinkSync(folder, link, "dir");
  expect(isSameFile(join(link, "new", "a"), join(folder, "new", "a"))).toBe(true);
  expect([isBehindLink(join(link, "new")), isBehindLink(join(folder, "new"))]).toEqual([true, false]);
});
