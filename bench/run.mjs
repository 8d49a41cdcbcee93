// Runs every benchmark in this folder, one after another. `npm run bench -- chat paced` runs one, with arguments.
import { spawnSync } from "node:child_process";
import { readdirSync } from "node:fs";
import { availableParallelism, cpus, totalmem, type } from "node:os";
import { join } from "node:path";

const [chosen, ...args] = process.argv.slice(2);
const names = readdirSync(import.meta.dirname).flatMap((file) => /^(?!run\.)(.+)\.mjs$/.exec(file)?.[1] ?? []);
if (chosen && !names.includes(chosen)) {
  console.error(`There is no benchmark "${chosen}". Choose from: ${names.join(", ")}.`);
  process.exit(2);
}

const memory = Math.round(totalmem() / 2 ** 30);
console.log(`${type()}, ${availableParallelism()} cores (${cpus()[0].model}), ${memory} GB, Node ${process.version}`);
for (const name of chosen ? [chosen] : names) {
  console.log(`\n## ${name}\n`);
  const { status } = spawnSync(process.execPath, [join(import.meta.dirname, `${name}.mjs`), ...args], {
    stdio: "inherit",
  });
  if (status !== 0) process.exitCode = 1;
}
