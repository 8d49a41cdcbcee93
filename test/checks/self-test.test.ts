import { mkdtempSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { basename, join } from "node:path";
import { build } from "esbuild";
import { expect, onTestFinished, test } from "vitest";
import { UPDATES } from "../../src/acp/updates.ts";
import { formatReport, summaryOf } from "../../src/core/checks/report.ts";
import { runSelfTest } from "../../src/host/checks/self-test.ts";
import { wireSchema } from "../support/wire-schema.ts";

const root = join(import.meta.dirname, "../..");
const options = { clientVersion: "0", signal: new AbortController().signal, onProgress() {} };
const failures = ({ results }) => results.filter(({ status }) => status !== "passed").map(({ name }) => name);

/** Swaps the client's handlers of updates for the length of a test. */
function changeHandlers(change) {
  const real = new Map(UPDATES);
  for (const [kind, handle] of real) UPDATES.set(kind, change(kind, handle));
  onTestFinished(() => real.forEach((handle, kind) => void UPDATES.set(kind, handle)));
}

/** Builds the server from its source, with one piece of text replaced in each of some files. */
async function brokenServer(faults) {
  const dist = mkdtempSync(join(tmpdir(), "acp-broken-"));
  onTestFinished(() => rmSync(dist, { recursive: true }));
  writeFileSync(join(dist, "package.json"), '{"type":"module"}');
  const inject = ({ path }) => {
    const [from, to] = faults[basename(path)] ?? ["", ""];
    const source = readFileSync(path, "utf8");
    expect(source).toContain(from);
    return { contents: source.replace(from, to), loader: "ts" };
  };
  await build({
    absWorkingDir: root,
    entryPoints: { "acp-server": "src/server/main.ts", "self-test-agent": "src/server/self-test-agent.ts" },
    outdir: dist,
    bundle: true,
    format: "esm",
    platform: "node",
    external: ["ai", "@ai-sdk/*", "./model-turn.ts", "./client.ts"],
    define: { __filename: "import.meta.filename" },
    banner: { js: 'const require = process.getBuiltinModule("module").createRequire(import.meta.url);' },
    plugins: [{ name: "faults", setup: (build) => build.onLoad({ filter: /src.server.[\w-]+\.ts$/ }, inject) }],
  });
  return dist;
}

test("the self-test passes, with a line for each check and every kind of update that the client asks for", async () => {
  const [seen, progress] = [new Set(), []];
  changeHandlers(
    (kind, handle) =>
      (...args) =>
        seen.add(kind) && handle(...args),
  );
  const report = await runSelfTest(join(root, "dist"), { ...options, onProgress: (name) => progress.push(name) });

  expect(report.results.filter(({ status }) => status !== "passed")).toEqual([]);
  expect(summaryOf(report)).toBe(`${progress.length} passed, 0 failed`);
  expect(formatReport(report).match(/(?<=^PASS {2}).*/gm)).toEqual(progress);
  const kinds = wireSchema(1).definitions.SessionUpdate.oneOf.map(({ properties }) => properties.sessionUpdate.const);
  expect(kinds.filter((kind) => !seen.has(kind))).toEqual([]);
});

test("it fails when the server is broken", async () => {
  const dist = await brokenServer({
    "tool-call.ts": ['return chosen === "allow_once" ||', "return true ||"],
    "updates.ts": ['{ priority: "medium", ...entry }', "entry"],
    "methods.ts": ["await store.history(source.id)", "[]"],
    "pool.ts": ["await store.delete(id)", "await store.get(id)"],
  });
  expect(failures(await runSelfTest(dist, options))).toEqual([
    "An edit asks for permission, and a rejected one is not made",
    "Fork gives a new session with the same history",
    "Fork at a cursor leaves out the turns after it, and an unknown cursor is refused",
    "Delete takes the session out of the list",
    "The next command asks again, and does not run when it is rejected",
    "Every message from the agent fits the protocol's schema",
  ]);
});

test("it fails when the server forks the whole session in place of a part", async () => {
  const dist = await brokenServer({ "cursors.ts": ["turns.slice(0, last + 1)", "turns"] });
  const { results } = await runSelfTest(dist, options);
  expect(results.filter(({ status }) => status !== "passed").map(({ detail }) => detail)).toEqual([
    "The fork has the prompt that came after the cursor.",
  ]);
});

test("it fails when the client is broken", async () => {
  const dropped = ["user_message_chunk", "agent_thought_chunk", "usage_update"];
  changeHandlers((kind, handle) => (dropped.includes(kind) ? () => {} : handle));
  expect(failures(await runSelfTest(join(root, "dist"), options))).toEqual([
    "Load opens the session in a new process, and replays it",
    "Fork gives a new session with the same history",
    "Fork at a cursor leaves out the turns after it, and an unknown cursor is refused",
    "Thought chunks join into the thought",
    "Usage has tokens, context size and cost",
  ]);
});

test("it fails, with the reason, when the server is missing", async () => {
  const report = await runSelfTest(join(root, "no-such-folder"), options);
  expect(summaryOf(report)).toBe("0 passed, 3 failed");
  expect(formatReport(report)).toMatch(/FAIL {2}The agent starts.*exit code 1.*Cannot find module/s);
});
