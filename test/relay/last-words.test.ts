import { existsSync, readdirSync, readFileSync, truncateSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, test } from "vitest";
import { Tape } from "../../src/acp/tape.ts";
import { standingOf } from "../../src/host/history/attention.ts";
import { forDiskSchema } from "../../src/host/relay/carried.ts";
import { readLastWords } from "../../src/platform/last-words-file.ts";
import { withoutSecrets } from "../../src/relay/last-words.ts";
import { runsCommands, SERVER } from "../running/support.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { agreeing, submit } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { outline, text } from "../support/sessions.ts";
import { relayMachine } from "./machine.ts";

const CUT_SHORT = "end: The editor closed before this turn ended.";
const MISSING = "notice: Whatever Fake said after the window closed is missing here.";
const KEY = "ask-0123456789abcdefghij";

/** Once the window has gone, it goes on as its prompt says. */
function walker(agent, protocol) {
  const edit = () => {
    const changes = [
      ["a.txt", "one", "ONE"],
      ["b.txt", null, "new\n"],
      ["a.txt", "three", "THREE"],
      ["b.txt", "new", "newer"],
    ];
    for (const [toolCallId, [name, oldText, newText]] of Object.entries(changes)) {
      const path = agent.path.resolve(name);
      agent.fs.writeFileSync(path, oldText ? agent.fs.readFileSync(path, "utf8").replace(oldText, newText) : newText);
      const hunk = oldText ? `@@ -1 +1 @@\n-${oldText}\n+${newText}\n` : `@@ -0,0 +1 @@\n+${newText}`;
      const patch = { format: "git_patch", text: `diff --git ${path} ${path}\n--- ${path}\n+++ ${path}\n${hunk}` };
      const diff = protocol === 1 ? { path, oldText, newText } : { changes: [{ operation: "modify", path }], patch };
      const content = [{ type: "diff", ...diff }];
      agent.update({ sessionUpdate: "tool_call", toolCallId, title: "Edit", status: "completed", content });
    }
  };
  const work = async (words) => {
    if (words === "Again") return agent.say("Back.");
    if (words === "Edit later") {
      agent.update({ sessionUpdate: "tool_call_update", toolCallId: "watch", kind: "execute", status: "in_progress" });
      return void work("Edit");
    }
    if (words === "Run") await agent.request("terminal/create", { command: "sleep 600" });
    const requestedSchema = { type: "object", properties: { name: { type: "string" }, password: { type: "string" } } };
    if (words === "Form") void agent.request("elicitation/create", { mode: "form", message: "Who?", requestedSchema });
    const key = process.env.API_KEY;
    // The journal holds the end of both back, since it may begin the key.
    if (words === "Finish") agent.say("I a");
    if (words === "Split") agent.say(`Use ${key.slice(0, 14)}`);
    agent.fs.writeFileSync("begun", "");
    await agent.waitForFile("left");
    setTimeout(() => agent.fs.writeFileSync("said", ""), 20);
    if (words === "Finish") return agent.say(`dded ${key}, and all is done.`);
    if (words === "Split") return agent.say(key.slice(14));
    if (words === "Edit") return edit();
    if (words === "Fail") throw { code: -32003, message: "No quota is left" };
    agent.say("May I?");
    const options = [{ optionId: "yes", name: "Allow", kind: "allow_once" }];
    await Promise.all([
      agent.request("session/request_permission", { toolCall: { toolCallId: "1", title: "Deploy" }, options }),
      agent.request("fs/write_text_file", { path: agent.path.resolve("new.txt"), content: "new" }),
      agent.request("terminal/create", { command: "touch new.txt" }),
    ]);
  };
  agent.capabilities = { sessionCapabilities: { resume: {} } };
  agent.on("session/resume", () => ({}));
  agent.onPrompt(work);
  if (protocol === 1) return;
  const info = { name: "a", version: "1" };
  agent.on("initialize", () => ({ protocolVersion: 2, info, capabilities: { session: {} } }));
  agent.onPrompt((words) => {
    agent.update({ sessionUpdate: "state_update", state: "running" });
    const background = words === "Edit later" ? [{ type: "tool_call", toolCallId: "watch" }] : [];
    const idle = { sessionUpdate: "state_update", state: "idle", stopReason: "end_turn", background };
    void work(words).then(() => agent.update(idle));
    return { messageId: words };
  });
}

/** Closes the window during a turn, lets the agent have its say, and ends the relay as logging out does. */
async function walkAway(prompt, protocol = 1, options = {}) {
  const agent = fakeAgent(walker, protocol);
  Object.assign(agent.entry, { protocol, env: { API_KEY: KEY, REGION: "far-north" } });
  const machine = relayMachine({ agent }, options);
  writeFileSync(join(machine.cwd, "a.txt"), "one\ntwo\nthree\nfour\nfive\n");
  const agentWrote = (name) => expect.poll(() => existsSync(join(machine.cwd, name))).toBe(true);
  const window = machine.window();
  const session = window.add();
  submit(session, prompt);
  await agentWrote("begun");
  if (prompt === "Finish" || prompt === "Split") await expect.poll(() => outline(session)).toHaveLength(2);
  if (prompt === "Edit later") await expect.poll(() => session.state).toBe("idle");
  if (prompt === "Form") {
    await expect.poll(() => session.need).toBe("answer");
    window.elicitations.fill(session, 0, { name: "Ada", password: "correct horse" });
  }
  await window.close();
  machine.touch("left");
  await agentWrote("said");
  const [{ id: relayId, pid }] = machine.records();
  process.kill(pid, "SIGTERM");
  await expect.poll(() => isRunning(pid)).toBe(false);
  const folder = join(machine.root, "relays");
  const open = async () => {
    const { window } = await machine.reopen(session.id);
    return { window, session: await window.history.restore(session.id) };
  };
  const left = () => [...readdirSync(folder), ...machine.secretStorage.values.keys()];
  const file = join(folder, `${relayId}.last`);
  const [, proof] = machine.secretStorage.values.get(`relay.v1.${relayId}`).split(" ");
  const decrypted = async () => JSON.stringify(await readLastWords(file, proof));
  return { agent, machine, id: session.id, file, open, left, decrypted };
}

describe.runIf(process.platform !== "win32")("when no window comes", () => {
  test("edits that the agent reported after its turn had ended are listed, and undone with it", async () => {
    const { machine, open } = await walkAway("Edit later", 2, { questions: agreeing });
    const { review } = (await open()).session.features;
    await review.settled();
    expect(review.files().map(({ label }) => label)).toEqual(expect.arrayContaining(["a.txt", "b.txt"]));
    await review.undo.lastTurn();
    expect(readFileSync(join(machine.cwd, "a.txt"), "utf8")).toBe("one\ntwo\nthree\nfour\nfive\n");
  });

  test.each([1, 2])("in version %i a turn that has finished is whole, with no secret on disk", async (protocol) => {
    const { machine, open, left, decrypted } = await walkAway("Finish", protocol);
    expect(await decrypted()).toContain("all is done");
    expect(await decrypted()).not.toMatch(/0123456789|abcdefghij|API_KEY|far-north/);
    expect(machine.stored()).not.toMatch(/0123456789|abcdefghij|all is done/);
    const first = await open();
    expect(first.session.view.get("interruption")).toBeUndefined();
    expect(first.session.features.recorder.summary.ending).toBeUndefined();
    expect(left()).toEqual([]);
    await first.window.close();
    expect(machine.stored()).not.toMatch(/0123456789|abcdefghij/);
    const { session } = await open();
    expect(outline(session)).toEqual(["user: Finish", "agent: I added [secret], and all is done.", "end: end_turn"]);
  });

  test.each([
    ["Finish", "unread"],
    ["Fail", "failed"],
    ["Ask", "cutShort"],
  ])("before it is opened, the list knows how the turn %j came out", async (prompt, standing) => {
    const { machine, open } = await walkAway(prompt);
    const { history } = machine.window();
    await history.refresh();
    expect(history.summaries.map((summary) => standingOf(summary))).toEqual([standing]);
    expect(outline((await open()).session)).not.toContain(MISSING);
  });

  test("the edits that its calls show are the agent's, and undo asks only about the rest", async () => {
    const asked = [];
    const unnamed = async ({ files }) => asked.push(...files.map(({ label }) => label)) && "known";
    const { machine, open } = await walkAway("Edit", 1, { questions: { unnamed } });
    const [a, b] = ["a.txt", "b.txt"].map((name) => join(machine.cwd, name));
    writeFileSync(a, readFileSync(a, "utf8").replace("five", "mine"));
    const { review } = (await open()).session.features;
    await review.undo.lastTurn();
    expect(asked).toEqual(["a.txt", "begun", "left", "said"]);
    expect([readFileSync(a, "utf8"), existsSync(b)]).toEqual(["one\ntwo\nthree\nfour\nmine\n", false]);
  });

  test("what the agent asked for is shown and not done, and the next prompt finds its session", async () => {
    const { agent, machine, open } = await walkAway("Ask");
    const { window, session } = await open();
    expect(outline(session)).toEqual(["user: Ask", "agent: May I?", "tool: Deploy (cancelled)", CUT_SHORT]);
    expect(window.requests.of(session)).toEqual([]);
    await session.prompt(text("Again"));
    expect(agent.received("session/resume")).toMatchObject([{ sessionId: "s1" }]);
    expect(existsSync(join(machine.cwd, "new.txt"))).toBe(false);
  });

  test("a form that was open is in the transcript, with what was entered", async () => {
    const { open, decrypted } = await walkAway("Form");
    expect(await decrypted()).not.toContain("horse");
    const { session } = await open();
    const notices = session.thread.entries.filter(({ type }) => type === "notice");
    expect(notices).toMatchObject([{ title: "Withdrawn: Who?", detail: "name: Ada\npassword: [secret]" }]);
  });

  test("a dev server that ended with its idle agent is named", async () => {
    const machine = relayMachine({ agent: fakeAgent(runsCommands) }, { outliveMs: 50 });
    writeFileSync(join(machine.cwd, "serve.cjs"), SERVER);
    const window = machine.window();
    const session = window.add();
    await session.prompt(text(`own '${process.execPath}' serve.cjs`));
    await expect.poll(() => session.view.get("running")?.[0]?.ports).toHaveLength(1);
    const [[{ pid }], [{ ports }]] = [machine.records(), session.view.get("running")];
    await window.close();
    await expect.poll(() => isRunning(pid)).toBe(false);
    const last = outline(await machine.window().history.restore(session.id)).at(-1);
    expect(last).toMatch(new RegExp(`^notice: Ended with the agent: .* \\(port ${ports[0]}\\)$`));
  });

  test("a usage limit that stopped the turn is told as that", async () => {
    const { session } = await (await walkAway("Fail")).open();
    expect(outline(session).at(-1)).toContain("No quota is left");
    expect(session.view.get("interruption")).toMatchObject({ cause: "limit" });
  });

  test("nothing comes twice after a window that was killed before it removed the last words", async () => {
    const { machine, file, open } = await walkAway("Finish");
    const files = [file, file.replace(/last$/, "json")].map((path) => [path, readFileSync(path)]);
    const secrets = [...machine.secretStorage.values];
    await (await open()).window.close();
    for (const [path, bytes] of files) writeFileSync(path, bytes);
    for (const [key, value] of secrets) machine.secretStorage.values.set(key, value);
    const { session } = await open();
    expect(outline(session)).toEqual(["user: Finish", "agent: I added [secret], and all is done.", "end: end_turn"]);
  });

  test.each([
    ["they are torn", "Ask"],
    ["a command's output is not among them", "Run"],
    ["a secret came in pieces", "Split"],
  ])("the chat says that the last words are missing if %s", async (_, prompt) => {
    const { file, open, left } = await walkAway(prompt);
    if (prompt === "Ask") truncateSync(file, 100);
    else expect(existsSync(file)).toBe(false);
    const { session } = await open();
    expect(outline(session).slice(-2)).toEqual([MISSING, CUT_SHORT]);
    expect(left()).toEqual([]);
  });

  test("the last words go with their session", async () => {
    const { machine, id, left } = await walkAway("Ask");
    const { store, history } = machine.window();
    await store.delete(await history.summaryOf(id));
    await expect.poll(left).toEqual([]);
  });
});

describe("a secret in the last words", () => {
  const secret = 'pä"ss-0123456789';
  const lines = (...frames) => frames.map((frame) => `${JSON.stringify(frame)}\n`).join("");
  const sift = (output, { base, heldTexts } = {}) =>
    withoutSecrets({ values: { forDisk: {}, secrets: [secret], heldTexts }, base, notes: [], output });
  const bytes = (...range) => ({
    data: Buffer.from(`> ${secret}`)
      .subarray(...range)
      .toString("base64"),
  });

  test.each([
    ["a text", lines({ text: `a ${secret} b` }), lines({ text: "a [secret] b" })],
    ["JSON in a text", lines({ text: JSON.stringify([secret]) }), lines({ text: '["[secret]"]' })],
    ["escapes", '["p\\u00e4\\"ss-0123456789"]\n', '["[secret]"]\n'],
    ["a line that is no JSON", `key=${secret}\n`, "key=[secret]\n"],
  ])("is masked in %s", (_, output, masked) => expect(sift(output).output).toBe(masked));

  test("is masked in a request that was open before", () => {
    expect(sift("", { base: { command: `login ${secret}` } }).base).toEqual({ command: "login [secret]" });
  });

  test.each([
    ["letter by letter, beside another text", lines(...[...secret].flatMap((text) => [{ text }, { text: "so " }]))],
    ["in base64", lines(bytes(0))],
    ["in base64, cut within a letter", lines(bytes(0, 4), bytes(4))],
    ["after a start that the journal holds back", lines({ text: secret.slice(12) }), [secret.slice(0, 12)]],
  ])("keeps them off the disk if it comes %s", (_, output, heldTexts) => {
    expect(() => sift(output, { heldTexts })).toThrow("A secret came in");
  });
});

test("last words of format 1 are read", async () => {
  const words = await readLastWords(join(import.meta.dirname, "../fixtures/relay-v1/words.last"), "a proof");
  expect(words.output).toContain("May I?");
  expect(forDiskSchema.parse(words.values).agent.sessionId).toBe("s1");
  expect(Tape.after({ id: "a" }, words).awaitsPrompt).toBe(true);
});
