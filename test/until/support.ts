import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { expect } from "vitest";
import { agreeing, machine, submit } from "../support/host.ts";
import { memoryAgent } from "../support/memory-agent.ts";
import { scratchFolder } from "../support/sessions.ts";

/** Does the next step of the plan with each prompt. A step's `files` are texts, or null to delete. */
function script(agent, { home, name }) {
  const { fs, path } = agent;
  const plan = path.join(home, "plan.json");
  agent.on("initialize", () => ({
    protocolVersion: 1,
    agentInfo: { name, version: "0" },
    agentCapabilities: { sessionCapabilities: { resume: {} } },
  }));
  agent.on("session/resume", () => ({}));
  /** Works with no prompt as Codex or Claude does, from when the first of these files is there until the second is. */
  async function goOn([begun, met]) {
    const status = (type) =>
      agent.update({
        sessionUpdate: "session_info_update",
        _meta: { codex: { threadStatus: { type } }, sdkState: type },
      });
    await agent.waitForFile(begun);
    status("active");
    await agent.waitForFile(met);
    status("idle");
  }
  agent.onPrompt(async () => {
    const [step = {}, ...rest] = JSON.parse(fs.readFileSync(plan, "utf8"));
    fs.writeFileSync(plan, JSON.stringify(rest));
    agent.update({
      sessionUpdate: "available_commands_update",
      availableCommands: [{ name: "goal", description: "" }],
    });
    if (step.asks) await agent.ask({ toolCallId: `${Math.random()}`, title: "Deploy", kind: "execute" });
    for (const [file, text] of Object.entries(step.files ?? {}))
      if (text === null) fs.rmSync(file);
      else fs.writeFileSync(file, text);
    agent.say("Done.");
    if (step.goesOn) void goOn(step.goesOn);
    if (step.hangs) await agent.cancelled;
    if (step.error) throw step.error;
    return step.stopReason && { stopReason: step.stopReason };
  });
}

/** Passes if value.txt is what test/wanted.txt has, or if that is gone. It writes a report, and waits while told to. */
const CHECK = `
const fs = require("fs");
const read = (name) => fs.existsSync(name) ? fs.readFileSync(name, "utf8") : undefined;
fs.appendFileSync("report.txt", process.pid + "\\n");
const [value, wanted = value] = [read("value.txt"), read("test/wanted.txt")];
(function end() {
  if (fs.existsSync(process.argv[2])) return setTimeout(end, 10);
  if (value !== wanted) console.log("FAIL: got " + value + " in " + Math.random() + " ms");
  process.exit(value === wanted ? 0 : 1);
})();`;

export const value = (text, more = {}) => ({ files: { "value.txt": text }, ...more });

/** A project whose check fails, and an agent that follows `plan`. */
export function setUp(plan, { files = {}, name = "claude-agent-acp", ...options } = {}) {
  const home = scratchFolder();
  writeFileSync(join(home, "plan.json"), JSON.stringify(plan));
  const [agent, other] = [memoryAgent(script, { home, name }), memoryAgent(script, { home, name })];
  const place = machine({ agent, other }, { questions: agreeing, ...options });
  const at = (name) => join(place.cwd, name);
  const all = { "check.cjs": CHECK, "value.txt": "wrong", "test/wanted.txt": "right", ...files };
  for (const [name, text] of Object.entries(all)) {
    mkdirSync(dirname(at(name)), { recursive: true });
    writeFileSync(at(name), text);
  }
  const window = place.window();
  const session = window.add();
  const gate = join(home, "gate");
  const command = `node check.cjs "${gate}"`;
  const texts = (of) => of.received("session/prompt").map(({ prompt }) => prompt.map(({ text }) => text).join(""));
  return {
    ...{ place, window, session, at, gate, command },
    prompts: () => texts(agent),
    otherPrompts: () => texts(other),
    /** The process id of each run of the check. */
    runs: () => (existsSync(at("report.txt")) ? (readFileSync(at("report.txt"), "utf8").match(/\d+/g) ?? []) : []),
    start: (task = "Mend it") => submit(session, `/until ${command}\n${task}`),
    async reload(open = window) {
      await open.close();
      const next = place.window();
      return { window: next, session: await next.history.restore(session.id) };
    },
  };
}

export const barOf = (session) => session.view.get("until");
export const resultsOf = ({ thread }) => thread.entries.filter((entry) => entry.until);

/** Waits for the loop's end that has this number, and until it has let go of the work. */
export async function ended(session, count = 1) {
  await expect.poll(() => resultsOf(session).length === count && session.work.isFree).toBe(true);
  return resultsOf(session).at(-1);
}

/** Changes what the session has stored of its loop. */
export async function alter(session, changes) {
  await expect.poll(() => session.saved.get("until.v1")).toBeDefined();
  session.saved.set("until.v1", { ...session.saved.get("until.v1"), ...changes });
}
