import { execFileSync } from "node:child_process";
import fs from "node:fs";
import path from "node:path";
import { expect, onTestFinished } from "vitest";
import { Reviews } from "../../src/host/review/reviews.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { scratchFolder, testSessions, text } from "../support/sessions.ts";

export const numbered = (count, changes = {}) =>
  Array.from({ length: count }, (_, at) => `${changes[at + 1] ?? `line ${at + 1}`}\n`).join("");

export function writeFiles(folder, files) {
  for (const [name, content] of Object.entries(files)) {
    fs.mkdirSync(path.dirname(path.join(folder, name)), { recursive: true });
    fs.writeFileSync(path.join(folder, name), content);
  }
}

/** Every file below a folder, with its run bit and its bytes, or where it leads. */
export function snapshot(folder, prefix = "") {
  const files = {};
  for (const name of fs.readdirSync(folder)) {
    const file = path.join(folder, name);
    const stats = fs.lstatSync(file);
    if (stats.isDirectory()) Object.assign(files, snapshot(file, `${prefix}${name}/`));
    else if (stats.isSymbolicLink()) files[prefix + name] = `link to ${fs.readlinkSync(file)}`;
    else files[prefix + name] = `${stats.mode & 0o100 ? "x" : "-"} ${fs.readFileSync(file, "latin1")}`;
  }
  return files;
}

export function git(cwd, ...args) {
  const identity = ["-c", "user.name=Test", "-c", "user.email=test@example.invalid"];
  return execFileSync("git", [...identity, ...args], { cwd, stdio: "pipe" }).toString();
}

/** An agent that runs the function that its prompt holds, in its own process and in the session's folder. */
export function obedientAgent() {
  return fakeAgent((agent) => {
    agent.at = (name) => agent.path.resolve(name);
    agent.write = (name, content) => {
      agent.fs.mkdirSync(agent.path.dirname(name), { recursive: true });
      agent.fs.writeFileSync(name, content);
    };
    agent.replace = (name, from, to) => agent.write(name, agent.fs.readFileSync(name, "utf8").replace(from, to));
    agent.pause = (gate) => {
      agent.write(gate.reached, "");
      return agent.waitForFile(gate.open);
    };
    let calls = 0;
    /** Reports an edit that has been made. */
    agent.report = (name, diff, fields) => {
      const content = diff ? [{ type: "diff", path: agent.at(name), ...diff }] : [];
      const call = { toolCallId: `call-${++calls}`, title: `Edit ${name}`, kind: "edit", status: "completed" };
      agent.tool({ ...call, content, locations: [{ path: agent.at(name) }], ...fields });
    };
    agent.onPrompt(async (prompt) => {
      const script = /SCRIPT (.*)/s.exec(prompt)?.[1];
      if (script) await new Function("agent", `return ${script}`)(agent);
    });
  });
}

export const script = (action, data) => `Work\nSCRIPT (${action})(agent, ${JSON.stringify(data)})`;

/** A session with review attached, in a folder that holds `files`. The person agrees to each list, and cancels each overlap. */
export function reviewed(files = {}, { cwd = scratchFolder(), storage = scratchFolder(), documents, ...init } = {}) {
  writeFiles(cwd, files);
  const asked = { unnamed: [], overlap: [] };
  const answers = { unnamed: true, overlap: undefined };
  const ask = (kind) => async (question) => {
    asked[kind].push(question);
    return answers[kind];
  };
  const reviews = new Reviews({ storage, documents, questions: { unnamed: ask("unnamed"), overlap: ask("overlap") } });
  onTestFinished(async () => {
    reviews.dispose();
    await Promise.all(reviews.all().map(({ changes }) => changes.idle()));
  });
  const agent = obedientAgent();
  const sessions = testSessions({ agent: agent.entry }, { files: (session) => reviews.of(session).fileService() });

  function add(extra) {
    const session = sessions.add({ agentId: "agent", cwd, ...extra });
    const review = reviews.of(session);
    /** Runs a turn, and resolves to its id once all of it is accounted for. */
    async function run(action, data) {
      const end = await session.prompt(text(script(action, data)));
      if (end.reason !== "end_turn") throw new Error(end.error ?? end.reason);
      await review.changes.idle();
      return session.thread.entries.findLast(({ turnId }) => turnId).turnId;
    }
    const listed = () => review.files().map((file) => `${file.status} ${file.label} +${file.added} -${file.removed}`);
    const cards = () => session.thread.entries.flatMap(({ edits }) => edits ?? []);
    return { session, review, undo: review.undo, run, listed, cards };
  }

  const at = (name) => path.join(cwd, name);
  const read = (name) => fs.readFileSync(at(name), "utf8");
  /** The person changes a file and saves it in the editor. */
  async function save(name, content) {
    const saved = await reviews.others.personWillSave(at(name));
    writeFiles(cwd, { [name]: content });
    await saved();
  }
  return { ...add(init), add, agent, sessions, reviews, cwd, storage, asked, answers, at, read, save };
}

/** Lets a test act in the middle of a turn: `agent.pause(gate)` waits until `open`. */
export function midTurn() {
  const folder = scratchFolder();
  const gate = { reached: path.join(folder, "reached"), open: path.join(folder, "open") };
  return {
    gate,
    reached: () => expect.poll(() => fs.existsSync(gate.reached)).toBe(true),
    open: () => fs.writeFileSync(gate.open, ""),
  };
}
