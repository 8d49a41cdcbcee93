import { existsSync, mkdtempSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { expect, onTestFinished, test } from "vitest";
import { WireAudit } from "../../src/acp/checks/wire-audit.ts";
import { formatReport, summaryOf } from "../../src/core/checks/report.ts";
import { checkAgent } from "../../src/host/checks/protocol-checks.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { isRunning } from "../support/processes.ts";

function check({ behaviour = "", mayPrompt = true, signal = new AbortController().signal }) {
  const folder = mkdtempSync(join(tmpdir(), "acp-unruly-"));
  onTestFinished(() => rmSync(folder, { recursive: true }));
  const file = join(folder, "log");
  const args = ["unruly-agent.mjs", file, behaviour];
  const launch = { name: "Unruly", command: process.execPath, args, env: {}, protocol: 1 };
  const options = { clientVersion: "0", signal, onProgress() {} };
  return {
    report: checkAgent({ launch, cwd: import.meta.dirname, mayPrompt }, options),
    log: () => readFileSync(file, "utf8").trim().split("\n").map(JSON.parse),
  };
}

test("it reports what an agent supports, and each place where it breaks the protocol", async () => {
  const report = await check({}).report;
  expect(Object.fromEntries(report.facts)).toMatchObject({ Prompts: "text, links", Sessions: "new, load" });
  expect(report.results.filter(({ status }) => status === "failed").map(({ detail }) => detail)).toEqual([
    'The turn ended as "end_turn".',
    "The replay lacks the first prompt.",
    "The agent reported success.",
    '"Starting up"',
    "session/update: tool_call: status is not in any allowed form",
    "It sent part of the conversation after its answer to session/load.",
  ]);
  expect(formatReport(report)).toMatch(
    /^Check of Unruly: 4 passed, 6 failed, 8 skipped\n.*SKIP {2}Fork.*?\n +Not adv/s,
  );
});

test("without consent it sends no prompt, and it never calls what is not advertised", async () => {
  const { report, log } = check({ mayPrompt: false });
  await report;
  expect(new Set(log().map(({ method }) => method))).toEqual(new Set(["initialize", "session/new", "session/load"]));
});

test("an agent that wants a sign-in is not blamed for it", async () => {
  const report = await check({ behaviour: "signed-out" }).report;
  expect(summaryOf(report)).toMatch(/^not signed in/);
  expect(report.results[1]).toMatchObject({ status: "skipped", detail: expect.stringMatching(/Sign in.*No account/) });
});

test("an agent that edits without asking gets a warning", async () => {
  const { entry } = fakeAgent((agent) =>
    agent.onPrompt((text) => {
      const [, file] = /^Create the file (.*) with/.exec(text) ?? [];
      if (file) agent.fs.writeFileSync(file, "ok");
      agent.say("ready");
    }),
  );
  const options = { clientVersion: "0", signal: new AbortController().signal, onProgress() {} };
  const report = await checkAgent({ launch: { ...entry, env: {}, protocol: 1 }, mayPrompt: true }, options);
  expect(formatReport(report)).toMatch(
    /0 failed, 1 warning.*WARN {2}An edit asks.*\n +It made the edit without asking/s,
  );
});

test("cancelling leaves no process and no scratch folder", async () => {
  const cancel = new AbortController();
  const { report, log } = check({ behaviour: "silent", signal: cancel.signal });
  await expect.poll(() => log().length).toBe(2);
  const { pid, cwd } = log()[1];
  expect([isRunning(pid), existsSync(cwd)]).toEqual([true, true]);
  cancel.abort();
  await expect(report).rejects.toThrow("aborted");
  expect([isRunning(pid), existsSync(cwd)]).toEqual([false, false]);
});

const session = { sessionId: "s" };
const prompt = ["sent", { id: 1, method: "session/prompt", params: { ...session, prompt: [] } }];
const cancel = ["sent", { method: "session/cancel", params: session }];
const ended = ["received", { id: 1, result: { stopReason: "end_turn" } }];
const call = (method, params, id) => ["received", { id, method, params: { ...session, ...params } }];

test.each([
  ["order", "answered a request twice", [prompt, ended, ended]],
  ["order", "with an error", [prompt, cancel, ["received", { id: 1, error: { code: -32800, message: "" } }]]],
  ["order", "had not advertised", [call("fs/read_text_file", { path: "/a" }, 1)]],
  ["schema", "stopReason", [prompt, ["received", { id: 1, result: {} }]]],
  ["schema", '"dance" is unknown', [call("session/update", { update: { sessionUpdate: "dance" } })]],
  ["schema", 'must begin with "_"', [call("my/own", {})]],
  ["client", "cwd", [["sent", { id: 1, method: "session/new", params: { mcpServers: [] } }]]],
])("the audit finds a fault of %s: %s", (rule, words, lines) => {
  const findings = [];
  const audit = new WireAudit((...finding) => findings.push(finding));
  for (const [channel, message] of lines) audit.add({ channel, text: JSON.stringify(message) });
  expect(findings).toEqual([[rule, expect.stringContaining(words)]]);
});
