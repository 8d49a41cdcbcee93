import childProcess from "node:child_process";
import fs from "node:fs";

/** Kills this process just before the nth thing that it would start, move, write or remove. */
export async function dieAt(nth) {
  const handle = await fs.promises.open(process.argv[1]);
  await handle.close();
  let left = Number(nth);
  for (const [holder, names] of [
    [childProcess, ["spawn"]],
    [fs.promises, ["rename", "rm", "rmdir", "writeFile"]],
    [fs, ["rename", "writeSync", "ftruncateSync", "unlinkSync"]],
    [Object.getPrototypeOf(handle), ["writev", "appendFile"]],
  ]) {
    for (const name of names) {
      const real = holder[name];
      holder[name] = function (...args) {
        if (left-- === 0) process.kill(process.pid, "SIGKILL");
        return real.apply(this, args);
      };
    }
  }
}
