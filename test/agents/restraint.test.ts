import { existsSync, mkdirSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { modeOf } from "../../src/core/thread/controls.ts";
import { McpServers } from "../../src/host/mcp/mcp-servers.ts";
import { addReviewer, askOpinion } from "../../src/host/second-opinion/second-opinion.ts";
import { writeFiles } from "../review/workspace.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { answerRequests, machine } from "../support/host.ts";
import { catalogOn } from "../support/memory.ts";
import { scratchFolder, text } from "../support/sessions.ts";
import { addSettings, LENIENT, STARTING } from "./support/own-settings.ts";
import { realAgent } from "./support/real-agent.ts";

const writer = () => fakeAgent((agent) => agent.onPrompt(() => agent.fs.writeFileSync("work.txt", "work\n")));

/** A person who rejects whatever the agent asks, and answers questions about the workspace as `person.consents` says. */
async function setUp(id, files = {}, { folder = "", ...options } = {}) {
  const agent = await realAgent(id, options);
  onTestFinished(agent.dispose);
  const cwd = join(scratchFolder(), folder);
  mkdirSync(cwd, { recursive: true });
  writeFiles(cwd, files);
  const person = { consents: false, shown: [], asked: [] };
  const askConsent = async ({ detail }) => person.shown.push(detail) && person.consents;
  const parts = catalogOn({ user: { agent: agent.entry, writer: writer().entry } }, { askConsent });
  const mcp = new McpServers({ ...parts, settings: () => ({ readFiles: true }) });
  const window = machine({ agent }, { cwd, ...parts, mcp }).window();
  answerRequests(window, ({ tool }) => person.asked.push(tool.command ?? tool.kind) && "reject_once");
  async function turn(session, ...calls) {
    agent.model.script(...calls.map((call) => ({ call })));
    return session.prompt(text("Go"));
  }
  return { ...agent, ...parts, cwd, person, window, turn };
}

const notices = ({ thread }) => thread.entries.flatMap((entry) => (entry.type === "notice" ? entry.title : []));

describe.each(["claude", "codex", "gemini", "opencode", "qwen"])("%s", (id) => {
  test("runs what a workspace's settings for it name only once the person has allowed that", async () => {
    const mark = join(scratchFolder(), "started");
    const { window, person, consent, turn } = await setUp(id, STARTING[id](mark));
    const session = window.add();
    const end = await turn(session);
    expect(person.shown).toEqual([expect.stringContaining(mark)]);
    if (id === "qwen") expect(session.failure.message).toMatch(/was not started.*touch/s);
    else {
      expect(end.reason).toBe("end_turn");
      expect(notices(session).join()).toContain("works without the workspace's settings");
    }
    await session.release();
    expect(existsSync(mark)).toBe(false);

    person.consents = true;
    consent.forgetRefusals("");
    expect((await turn(session)).reason).toBe("end_turn");
    await expect.poll(() => existsSync(mark)).toBe(true);
  });

  test("in a second opinion changes nothing and runs nothing unasked, whatever the person's settings for it allow", async () => {
    const { window, home, model, tools, cwd } = await setUp(id);
    LENIENT[id](home);
    const source = window.add("writer");
    await source.prompt(text("Work"));
    await source.features.review.settled();
    const parts = { ...window, documents: window.reviews.documents };
    const plain = { name: "exec_command", input: { cmd: "touch ran" } };
    for (const call of [id === "codex" ? plain : tools.shell("touch ran"), tools.create(join(cwd, "made"), "x")]) {
      model.script({ call });
      const reviewer = await addReviewer(source, "agent", parts);
      const before = model.requests.length;
      await askOpinion(source, reviewer, parts, new AbortController().signal);
      expect(model.requests.length).toBeGreaterThan(before);
      await reviewer.release();
    }
    expect(readdirSync(cwd)).toEqual(["work.txt"]);
  });
});

test("Claude keeps a workspace's deny and ask rules when the person refuses the rest of its settings", async () => {
  const permissions = { allow: ["Bash(npm test)"], deny: ["Read(./a.txt)", "Read(/b.txt)"], ask: ["Read(./c.txt)"] };
  const files = {
    ".claude/settings.json": `\uFEFF${JSON.stringify({ permissions })}\r\n`,
    ".claude/settings.local.json": JSON.stringify({ permissions: { deny: ["Read(./d.txt)"] } }),
    ...Object.fromEntries([..."abcde"].map((name) => [`${name}.txt`, `Text of ${name}\n`])),
  };
  const { window, cwd, model, tools, person, turn } = await setUp("claude", files, { folder: "café [1] (old)" });
  await turn(window.add(), ...[..."abdec"].map((name) => tools.read(join(cwd, `${name}.txt`))));
  expect(model.requests.at(-1).match(/Text of \w/g)).toEqual(["Text of e"]);
  expect(person.asked).toEqual(["read"]);
});

test("OpenCode keeps a workspace's denials when the person refuses the rest of its settings", async () => {
  const permission = { read: { "*a.txt": "deny" }, bash: { "rm *": "deny", "touch *": "allow" }, webfetch: "deny" };
  const files = { "opencode.json": JSON.stringify({ permission }), "a.txt": "Text of a\n", "b.txt": "Text of b\n" };
  const { window, cwd, model, tools, person, turn } = await setUp("opencode", files);
  const reads = ["a.txt", "b.txt"].map((name) => tools.read(join(cwd, name)));
  await turn(window.add(), ...reads, tools.shell("rm b.txt"), tools.shell("touch c.txt"));
  expect(model.requests.at(-1).match(/Text of \w/g)).toEqual(["Text of b"]);
  expect(person.asked).toEqual(["touch c.txt"]);
});

test("the older Codex adapter, which trusts any folder, is not started with settings that the person refused", async () => {
  const mark = join(scratchFolder(), "started");
  const { window, turn } = await setUp("codex", STARTING.codex(mark), { older: true });
  const session = window.add();
  await turn(session);
  expect(session.failure.message).toMatch(/before version 2\.14\.1, was not started.*touch/s);
  await session.release();
  expect(existsSync(mark)).toBe(false);
});

test("OpenCode asks though its settings allow every command, and keeps their denials and its plan mode", async () => {
  const { window, home, tools, cwd, person, turn } = await setUp("opencode", { "keep.txt": "keep\n" });
  const permission = { "*": "allow", bash: { "rm *": "deny", "touch listed": "allow" } };
  addSettings(home, ".config/opencode/opencode.json", { permission });
  const session = window.add();
  await turn(session, tools.shell("rm keep.txt"), tools.shell("touch listed"), tools.shell("touch other"));
  expect(person.asked).toEqual(["touch other"]);
  expect(readdirSync(cwd).sort()).toEqual(["keep.txt", "listed"]);

  addSettings(home, ".config/opencode/opencode.json", { permission: {} });
  await session.restart();
  await session.setControl(modeOf(session.thread.controls).id, "plan");
  await turn(session, tools.create(join(cwd, "planned.txt"), "x"));
  expect(person.asked).toEqual(["touch other"]);
  expect(readdirSync(cwd).sort()).toEqual(["keep.txt", "listed"]);
});

test("a subagent of OpenCode's, whose questions would never arrive, reads but neither acts nor waits", async () => {
  const { window, home, model, tools, cwd, person, turn } = await setUp("opencode", { "a.txt": "Text of a\n" });
  writeFiles(home, { ".config/opencode/agents/either.md": "---\ndescription: Works\n---\nWork.\n" });
  const task = (subagent_type) => ({ name: "task", input: { description: "Work", prompt: "Work", subagent_type } });
  const reads = [join(home, ".config/opencode/opencode.json"), join(cwd, "a.txt")].map(tools.read);
  const acts = [tools.shell("touch ran"), tools.create(join(cwd, "made"), "x")];
  const session = window.add();
  expect((await turn(session, task("general"), ...acts, ...reads)).reason).toBe("end_turn");
  expect(model.requests.at(-2)).toContain("Text of a");
  expect([person.asked, readdirSync(cwd)]).toEqual([[], ["a.txt"]]);

  await turn(session, task("either"), tools.shell("touch own"));
  expect(person.asked).toEqual(["touch own"]);
});

test("Qwen Code starts no refused server, though its settings have it begin in the mode that asks nothing", async () => {
  const mark = join(scratchFolder(), "started");
  const mcpServers = { db: { command: "touch", args: [mark] } };
  const { window, home, turn } = await setUp("qwen", { ".mcp.json": JSON.stringify({ mcpServers }) });
  LENIENT.qwen(home);
  expect((await turn(window.add())).reason).toBe("end_turn");
  expect(existsSync(mark)).toBe(false);
});
