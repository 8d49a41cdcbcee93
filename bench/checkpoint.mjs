// What a checkpoint costs on a tree of 50,000 files, beside `git status` in that tree's own repository.
import { execFileSync } from "node:child_process";
import { appendFileSync, mkdirSync, mkdtempSync, realpathSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { root } from "../scripts/paths.mjs";

const FILES = 50_000;
const CHANGED = 10;
const ROUNDS = 9;
const TARGET = 3;

const scratch = realpathSync(mkdtempSync(join(tmpdir(), "acp-host-bench-")));
const tree = join(scratch, "project");
const folderOf = (n) => join(tree, `package${Math.floor(n / 1000)}`, `folder${Math.floor(n / 25)}`);
const fileOf = (n) => join(folderOf(n), `file${n}.ts`);
const git = (...args) => execFileSync("git", ["-c", "gc.auto=0", ...args], { cwd: tree, maxBuffer: 2 ** 28 });
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];

async function time(action) {
  const start = performance.now();
  await action();
  return performance.now() - start;
}

async function loadCheckpoints() {
  const outfile = join(scratch, "checkpoints.cjs");
  await build({ entryPoints: [join(root, "src/host/review/checkpoints.ts")], outfile, bundle: true, platform: "node" });
  const { Checkpoints } = (await import(pathToFileURL(outfile))).default;
  return new Checkpoints(join(scratch, "storage"));
}

try {
  for (let n = 0; n < FILES; n++) {
    mkdirSync(folderOf(n), { recursive: true });
    writeFileSync(fileOf(n), `export const value${n} = ${n};\n`.repeat(30));
  }
  writeFileSync(join(tree, ".gitignore"), "node_modules/\n*.log\n");
  git("init", "--quiet");
  git("add", ".");
  git("-c", "user.name=Benchmark", "-c", "user.email=benchmark@example.invalid", "commit", "--quiet", "-m", "Start");

  const checkpoints = await loadCheckpoints();
  const commits = new Set();
  async function take() {
    const taken = await checkpoints.take([tree], "session/start");
    if (taken.problem) throw new Error(taken.problem);
    commits.add(taken.checkpoints[0].commit);
  }

  const cold = await time(take);
  const [status, unchanged, changed] = [[], [], []];
  for (let round = 0; round < ROUNDS; round++) {
    for (let n = 0; n < CHANGED; n++) appendFileSync(fileOf((n * FILES) / CHANGED + round), "// changed\n");
    status.push(await time(() => git("status")));
    changed.push(await time(take));
    unchanged.push(await time(take));
  }
  if (commits.size !== ROUNDS + 1) throw new Error("A checkpoint missed a change, or saw one that was not there.");

  console.log(
    `| A tree of 50,000 files (median of ${ROUNDS}) | Time | Ratio (at most ${TARGET}) |\n| --- | --- | --- |`,
  );
  for (const [name, times] of [
    ["`git status`", status],
    ["A checkpoint with nothing changed", unchanged],
    [`A checkpoint with ${CHANGED} files changed`, changed],
  ]) {
    const ratio = median(times) / median(status);
    console.log(
      `| ${name} | ${median(times).toFixed(0)} ms | ${ratio.toFixed(2)}${ratio > TARGET ? ", missed" : ""} |`,
    );
  }
  console.log(`| The first checkpoint, in the background (one run) | ${(cold / 1000).toFixed(1)} s | |`);
} finally {
  rmSync(scratch, { recursive: true, force: true });
}
