import { execFileSync } from "node:child_process";
import { mkdirSync, readFileSync, rmSync, utimesSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect, test } from "vitest";
import { listRepositoryFiles, uncommittedChanges } from "../../src/host/context/repository.ts";
import { scratchFolder } from "../support/sessions.ts";

function repository(files) {
  const folder = scratchFolder();
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false"];
  const git = (...args) => execFileSync("git", [...identity, ...args], { cwd: folder, stdio: "pipe" });
  const write = (name, text) => {
    mkdirSync(dirname(join(folder, name)), { recursive: true });
    writeFileSync(join(folder, name), text);
  };
  for (const [name, text] of Object.entries(files)) write(name, text);
  git("init");
  git("add", ".");
  return { folder, git, write };
}

test("the list has new files and those of nested repositories, but no ignored or deleted ones", async () => {
  const { folder, git, write } = repository({ ".gitignore": "out\n", "é b.txt": "", "gone.txt": "", "out/x.js": "" });
  rmSync(join(folder, "gone.txt"));
  write("new.txt", "");
  write("nested/inner.txt", "");
  git("init", "nested");
  expect((await listRepositoryFiles(folder)).sort()).toEqual([".gitignore", "nested/inner.txt", "new.txt", "é b.txt"]);
});

test("the diff has staged, unstaged and untracked changes, and leaves the index alone", async () => {
  const { folder, git, write } = repository({ "a.txt": "one\n", "b.txt": "two\n", "touched.txt": "same\n" });
  expect(await uncommittedChanges(folder)).toContain("+one");
  git("commit", "-m", "First");
  await expect(uncommittedChanges(folder)).rejects.toThrow("Nothing has changed since the last commit.");
  write("a.txt", "staged\n");
  git("add", ".");
  write("b.txt", "unstaged\n");
  write("c.txt", "");
  utimesSync(join(folder, "touched.txt"), 1, 1);
  const index = readFileSync(join(folder, ".git/index"));
  const diff = await uncommittedChanges(folder);
  expect(diff).toMatch(/\+staged.*\+unstaged.*Untracked files:\nc\.txt/s);
  expect(diff).not.toContain("touched.txt");
  expect(readFileSync(join(folder, ".git/index"))).toEqual(index);
});

test("a diff that is too large, and a folder that is no repository, say so", async () => {
  await expect(uncommittedChanges(repository({ "big.txt": "line\n".repeat(300_000) }).folder)).rejects.toThrow(
    "over the limit",
  );
  await expect(uncommittedChanges(scratchFolder())).rejects.toThrow("git ls-files failed");
});
