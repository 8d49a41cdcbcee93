import { mkdir, mkdtemp, realpath, rm, symlink } from "node:fs/promises";
import { tmpdir } from "node:os";
import path from "node:path";
import { afterAll, beforeAll, expect, test } from "vitest";
import { isInside, isInsideFolders, realPath } from "../../src/platform/real-path.ts";

let root = "";
const at = (name) => `${root}${path.sep}${name}`;

beforeAll(async () => {
  root = await realpath(await mkdtemp(path.join(tmpdir(), "real-path-")));
  await mkdir(at("project"));
  await mkdir(at("outside/deep"), { recursive: true });
  await symlink(at("outside/deep"), at("project/out"));
  await symlink("../outside/new.txt", at("project/dangling"));
  await symlink(at("project"), at("alias"));
  await symlink("gone/../loop", at("project/loop"));
});
afterAll(() => rm(root, { recursive: true }));

test("resolves links on the way to a file that does not exist yet", async () => {
  expect(await realPath(at("project/out/a/b.txt"))).toBe(path.join(root, "outside/deep/a/b.txt"));
  expect(await realPath(at("project/dangling"))).toBe(path.join(root, "outside/new.txt"));
});

test("rejects a loop of links", async () => {
  await expect(realPath(at("project/loop"))).rejects.toThrow(/loop/);
});

test.each([
  ["project/a/b.txt", true],
  ["project", true],
  ["project/..notes", true],
  ["project/../outside/a.txt", false],
  ["project/gone/../out/a.txt", false],
  ["project/out/a.txt", false],
  ["project/dangling", false],
  ["project-two/a.txt", false],
])("%s is inside the project: %s", async (name, inside) => {
  expect(await isInsideFolders(at(name), [at("alias")])).toBe(inside);
});

test("on Windows, the case of a drive letter does not count, and another drive is outside", () => {
  expect(isInside("c:/Work/a.txt", "C:\\work", path.win32)).toBe(true);
  expect(isInside("D:\\work\\a.txt", "C:\\work", path.win32)).toBe(false);
});
