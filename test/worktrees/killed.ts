// Runs one step of a worktree's life, and is killed just before the nth thing that it would start, move, write or remove.
import childProcess from "node:child_process";
import fs from "node:fs";
import { Worktree } from "../../src/host/worktrees/worktree.ts";

const [home, step, nth] = process.argv.slice(2);
let left = Number(nth);
for (const [holder, names] of [
  [childProcess, ["spawn"]],
  [fs.promises, ["rename", "rm", "rmdir", "writeFile"]],
  [fs, ["rename"]],
]) {
  for (const name of names) {
    const real = holder[name];
    holder[name] = (...args) => {
      if (left-- === 0) process.kill(process.pid, "SIGKILL");
      return real(...args);
    };
  }
}
new Worktree(home)[step]().then(() => process.exit());
