// How long `@` takes to answer each letter among 50,000 paths, against a plain substring scan of them.
import { join } from "node:path";
import { build } from "esbuild";

const FILES = 50_000;
const ROUNDS = 5;
const QUERIES = ["sessionstore", "core/parse12", "rvwmdl", "index.ts"];
const WORDS = "src lib test core host editor view util model session store agent review index render parse".split(" ");

const { outputFiles } = await build({
  entryPoints: [join(import.meta.dirname, "../src/host/context/file-index.ts")],
  bundle: true,
  write: false,
  format: "esm",
  platform: "node",
});
const { FileIndex } = await import(`data:text/javascript,${encodeURIComponent(outputFiles[0].text)}`);

let seed = 1;
function word() {
  seed = (seed * 48_271) % 2_147_483_647;
  return WORDS[seed % WORDS.length];
}
const files = Array.from({ length: FILES }, (_, number) => {
  const shown = `packages/${word()}/${word()}/${word()}/${word()}-${word()}${number}.ts`;
  return { shown, path: `/project/${shown}` };
});

function time(action) {
  const start = performance.now();
  action();
  return performance.now() - start;
}

const cold = { name: "Indexing, in slices", times: [] };
const warm = { name: "Each letter", times: [] };
const scan = { name: "A substring scan of the same paths", times: [] };
for (let round = 0; round < ROUNDS; round++) {
  const start = performance.now();
  const index = await FileIndex.of(files);
  cold.times.push(performance.now() - start);
  for (const query of QUERIES) {
    for (let length = 1; length <= query.length; length++) {
      const typed = query.slice(0, length);
      warm.times.push(time(() => index.search(typed, 30)));
      scan.times.push(time(() => files.filter(({ shown }) => shown.toLowerCase().includes(typed))));
    }
  }
}

console.log(`| \`@\` on ${FILES.toLocaleString("en-US")} files | Median | p95 |\n| --- | --- | --- |`);
for (const { name, times } of [cold, warm, scan]) {
  const at = (share) => times.sort((a, b) => a - b)[Math.floor(times.length * share)].toFixed(1);
  console.log(`| ${name} | ${at(0.5)} ms | ${at(0.95)} ms |`);
}
