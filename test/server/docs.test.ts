import { execFileSync } from "node:child_process";
import { mkdirSync, readdirSync, readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import { expect, test } from "vitest";
import { connect, folder, SERVER, said } from "./client.ts";

const root = join(import.meta.dirname, "../..");
const page = readFileSync(join(root, "docs/server.md"), "utf8");

test("the example runs, and type-checks against the published declarations", async () => {
  const project = folder({ "shout.mjs": /```js\r?\n(.*?)```/s.exec(page)[1] });
  mkdirSync(join(project, "node_modules"));
  symlinkSync(root, join(project, "node_modules/acp-host"), "junction");

  const client = await connect([join(project, "shout.mjs")]);
  const session = await client.newSession(folder({ "a.txt": "hello" }));
  expect(said((await session.prompt("a.txt")).updates)).toBe("HELLO");
  expect(readdirSync(join(project, "sessions"))).toEqual([session.sessionId]);

  const tsc = join(root, "node_modules/typescript/bin/tsc");
  const flags = ["--noEmit", "--allowJs", "--checkJs", "--strict", "--module", "nodenext"];
  expect(execFileSync(process.execPath, [tsc, ...flags, "shout.mjs"], { cwd: project, encoding: "utf8" })).toBe("");
});

test("the page lists the flags that --help does", () => {
  const flagsIn = (text) => [...new Set(text.match(/(?<=[ `])--[a-z][a-z-]*/g))].sort();
  const table = page.slice(page.indexOf("| Flag"), page.indexOf("A wrong flag"));
  expect(flagsIn(table)).toEqual(flagsIn(execFileSync(process.execPath, [SERVER, "--help"], { encoding: "utf8" })));
});
