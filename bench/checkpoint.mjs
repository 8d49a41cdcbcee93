// How long a prompt waits for its checkpoint, beside `git status` in the tree's own repository. An argument sets the size.
import { fileOf, median, project, textOf } from "./support/review.mjs";

const FILES = Number(process.argv[2] ?? 150_000);
const CHANGED = 10;
const ROUNDS = 9;

const { git, write, review, begin, end, firstMs } = await project(FILES);

async function time(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

const [status, unchanged, changed] = [[], [], []];
for (let round = 0; round < ROUNDS; round++) {
  for (let n = 0; n < CHANGED; n++) write(fileOf((n * FILES) / CHANGED + round), `${textOf(n)}// changed\n`);
  status.push(await time(() => git("status")));
  for (const times of [changed, unchanged]) {
    times.push(await time(begin));
    await end();
  }
}
if (review.files().length > 0) throw new Error("A change between turns was listed.");

console.log(
  `| From Enter to the agent, at ${FILES.toLocaleString("en")} files (median of ${ROUNDS}) | Time | Ratio | At most |`,
);
console.log("| --- | --- | --- | --- |");
for (const [name, times, target] of [
  ["`git status`", status],
  ["With nothing changed", unchanged, 1.5],
  [`With ${CHANGED} files changed`, changed, 3],
]) {
  const ratio = median(times) / median(status);
  console.log(
    `| ${name} | ${median(times).toFixed(0)} ms | ${ratio.toFixed(2)}${ratio > target ? ", missed" : ""} | ${target ?? ""} |`,
  );
}
console.log(
  `| The first checkpoint, which starts in the background (one run) | ${(firstMs / 1000).toFixed(1)} s | | |`,
);
