// What stored sessions cost: listing and searching 10,000 of them, and, in a real editor, opening a long one and the
// heap after many. Run `npm run package` first.
import { spawnSync } from "node:child_process";
import { mkdir, mkdtemp, rm } from "node:fs/promises";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { monitorEventLoopDelay } from "node:perf_hooks";
import { pathToFileURL } from "node:url";
import { build } from "esbuild";
import { driveEditor } from "../scripts/editor/drive.mjs";
import { packageHelper } from "../scripts/editor/helper-extension.mjs";
import { root, vsix } from "../scripts/paths.mjs";
import { command, heapSize } from "./support/extension-host.mjs";

const ROUNDS = 5;
const STORED = 10_000;
const scratch = await mkdtemp(join(tmpdir(), "acp-host-bench-"));
const workspace = join(scratch, "project");
const median = (values) => values.toSorted((a, b) => a - b)[Math.floor(values.length / 2)];
const ms = (values) => `${median(values).toFixed(0)} ms`;
const missed = (isMissed) => (isMissed ? ", missed" : "");

async function loadStore() {
  const outfile = join(scratch, "store.cjs");
  const contents = 'export * from "./src/host/history/store.ts"; export * from "./src/core/masker.ts";';
  await build({ stdin: { contents, resolveDir: root }, outfile, bundle: true, platform: "node" });
  const { SessionStore, Masker } = (await import(pathToFileURL(outfile))).default;
  return (folder) => new SessionStore(folder, new Masker());
}

/** Each turn has a prompt, a read with a 2 kB result and an answer. The last answer is `END-ID`. */
async function storeSession(store, id, turns) {
  const place = { agentId: "reference", agentName: "Reference Agent", cwd: workspace, additionalDirectories: [] };
  const writer = store.create({ id, ...place, title: id, updatedAt: Date.now() });
  const text = (text) => ({ type: "text", text });
  for (let n = 1; n <= turns; n++) {
    const answer = `## Step ${n}\n\nThe cache in \`store${n}.ts\` is read **before** it is filled.\n\n\`\`\`ts\nfill(${n});\n\`\`\``;
    const result = [text(`line of output ${n}\n`.repeat(100))];
    for (const event of [
      { type: "prompt", id: `turn-${n}`, content: [text(`Why is request ${n} slow?`)], at: Date.now() },
      { type: "tool", id: `call-${n}`, title: `read store${n}.ts`, kind: "read", status: "completed", content: result },
      { type: "chunk", role: "agent", content: text(n === turns ? `END-${id}` : answer) },
      { type: "turnEnd", reason: "end_turn" },
    ]) {
      writer.record(event, true);
    }
  }
  await writer.close();
}

/** Gives how many sessions have the phrase, the time taken, and the event loop's longest pause. */
async function timeSearch(store, summaries, phrase) {
  const delay = monitorEventLoopDelay({ resolution: 1 });
  const start = performance.now();
  let count = 0;
  delay.enable();
  for await (const _ of store.search(summaries, phrase, new AbortController().signal)) count++;
  delay.disable();
  return { count, time: performance.now() - start, pause: delay.max / 1e6 };
}

function timeGrep(folder, phrase) {
  const start = performance.now();
  const { stdout } = spawnSync("grep", ["-rlF", phrase, join(folder, "sessions")], { maxBuffer: 2 ** 26 });
  return { count: String(stdout).split("\n").length - 1, time: performance.now() - start };
}

async function measureStore(storeAt) {
  const folder = join(scratch, "history");
  for (let n = 0; n < STORED; n++) await storeSession(storeAt(folder), `session-${n}`, 50);
  const store = storeAt(folder);
  const lists = [];
  for (let round = 0; round < ROUNDS; round++) {
    const start = performance.now();
    await store.index.refresh();
    lists.push(performance.now() - start);
  }
  const title = `${STORED.toLocaleString("en")} stored sessions of 50 turns (median of ${ROUNDS})`;
  console.log(`| ${title} | \`grep -rlF\` | ACP Host | Ratio (at most 5) | Longest pause |`);
  console.log(`| --- | --- | --- | --- | --- |\n| Listing | | ${ms(lists)} | | |`);
  const phrases = { "A rare word": `END-session-${STORED - 1}`, "A word in none": "timeout", "A common word": "cache" };
  for (const [name, phrase] of Object.entries(phrases)) {
    const [theirs, ours] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      theirs.push(timeGrep(folder, phrase));
      ours.push(await timeSearch(store, store.index.all, phrase));
      if (ours[round].count !== theirs[round].count) throw new Error("The store gave a wrong answer.");
    }
    const [base, times] = [theirs, ours].map((runs) => runs.map(({ time }) => time));
    const ratio = median(times) / median(base);
    const pauses = ours.map(({ pause }) => pause);
    console.log(`| ${name} | ${ms(base)} | ${ms(times)} | ${ratio.toFixed(1)}${missed(ratio > 5)} | ${ms(pauses)} |`);
  }
  console.log();
}

/** From the command to the frame that shows the last answer. */
async function timeOpening(editor, id) {
  const start = Date.now();
  await command(editor, "acpHost.openSession", id);
  const chat = editor.page.frameLocator("iframe.webview:visible").frameLocator("#active-frame");
  const shown = await chat.locator("body").evaluate(async (body, marker) => {
    while (!body.textContent.includes(marker)) await new Promise(requestAnimationFrame);
    return Date.now();
  }, `END-${id}`);
  await command(editor, "acpHost.closeSession", id);
  return shown - start;
}

/** Opens each session, has it read whole and its agent started, closes it, and gives the heap's size after. */
async function heapAfter(editor, ids) {
  for (const id of ids) {
    for (const name of ["openSession", "restartAgent", "closeSession"]) await command(editor, `acpHost.${name}`, id);
  }
  return heapSize(editor);
}

async function measureEditor(storeAt) {
  await mkdir(workspace);
  const probe = await packageHelper("test/e2e/support/probe", scratch);
  const editor = await driveEditor({ target: workspace, packages: [vsix, probe] });
  try {
    const store = storeAt(join(editor.profile, "data/User/globalStorage/acp-host.acp-host/history"));
    const ids = Array.from({ length: 105 }, (_, n) => `heap-${n}`);
    for (const [id, turns] of [["short", 200], ["long", 20_000], ...ids.map((id) => [id, 200])]) {
      await storeSession(store, id, turns);
    }
    const before = await heapAfter(editor, ids.slice(0, 5));
    const after = await heapAfter(editor, ids.slice(5));
    await timeOpening(editor, "short");
    const [short, long] = [[], []];
    for (let round = 0; round < ROUNDS; round++) {
      short.push(await timeOpening(editor, "short"));
      long.push(await timeOpening(editor, "long"));
    }
    const ratio = median(long) / median(short);
    console.log(`| Opening a stored session (median of ${ROUNDS}) | Time | Ratio (at most 2) |\n| --- | --- | --- |`);
    console.log(`| 200 turns | ${ms(short)} | 1.00 |`);
    console.log(`| 20,000 turns | ${ms(long)} | ${ratio.toFixed(2)}${missed(ratio > 2)} |\n`);

    const growth = (after / before - 1) * 100;
    console.log("| The extension host's heap | Size | Growth (at most 10%) |\n| --- | --- | --- |");
    console.log(`| After 5 sessions of 200 turns, each with its agent | ${before.toFixed(1)} MB | |`);
    console.log(`| After 100 more | ${after.toFixed(1)} MB | ${growth.toFixed(1)}%${missed(growth > 10)} |`);
  } finally {
    await editor.close();
  }
}

try {
  const storeAt = await loadStore();
  const wanted = (part) => process.argv.length === 2 || process.argv.includes(part);
  if (wanted("store")) await measureStore(storeAt);
  if (wanted("editor")) await measureEditor(storeAt);
} finally {
  await rm(scratch, { recursive: true, force: true });
}
