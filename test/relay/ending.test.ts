import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { copyFileSync, existsSync, mkdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { createServer } from "node:net";
import { hostname } from "node:os";
import { join } from "node:path";
import { expect, test } from "vitest";
import { SessionInUseError } from "../../src/host/history/session-writer.ts";
import { RelayConnection } from "../../src/host/relay/connection.ts";
import { RelayRecords } from "../../src/host/relay/records.ts";
import { rejoinAll } from "../../src/host/relay/rejoin.ts";
import { sendMessage } from "../../src/platform/relay-protocol.ts";
import { fakeAgent } from "../support/fake-agent.ts";
import { submit } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { outline, scratchFolder, text } from "../support/sessions.ts";
import { RELAY, relayMachine, turnEnds } from "./machine.ts";

const CUT_SHORT = "end: The editor closed before this turn ended.";
const MISSING = "notice: Whatever Fake said after the window closed is missing here.";

/** Works until a file says otherwise, whatever it is told, with a child that has left its group. */
const stubborn = (agent, outlivesStdin) => {
  agent.capabilities = { sessionCapabilities: { resume: {} } };
  agent.on("session/resume", () => ({}));
  agent.onPrompt(async (words) => {
    if (words !== "Go") return agent.say("Back.");
    agent.outlivesStdin = outlivesStdin;
    agent.say(`${agent.childProcess.spawn("sleep", ["600"], { detached: true, stdio: "ignore" }).pid}`);
    await agent.waitForFile("done");
  });
};

async function atWork({ outlivesStdin = false, ...options } = {}) {
  const agent = fakeAgent(stubborn, outlivesStdin);
  const machine = relayMachine({ agent }, options);
  const window = machine.window();
  const session = window.add();
  submit(session, "Go");
  await expect.poll(() => outline(session)).toHaveLength(2);
  await session.relay?.publish();
  const pids = [
    agent.starts()[0].pid,
    Number(outline(session)[1].split(" ")[1]),
    ...machine.records().map(({ pid }) => pid),
  ];
  const allEnd = () => expect.poll(() => pids.filter(isRunning)).toEqual([]);
  return { agent, machine, window, session, id: session.id, pids, allEnd };
}

test("when no window comes in time, the turn is stopped, its tree ends, and the chat says that it was cut short", async () => {
  const { agent, machine, window, id, allEnd } = await atWork({ outliveMs: 100 });
  const [{ path }] = machine.records();
  await window.close();
  await allEnd();
  expect(agent.received("session/cancel")).toEqual([{ sessionId: "s1" }]);

  const next = await machine.reopen(id);
  expect([next.session, existsSync(path)]).toEqual([undefined, false]);
  await next.window.history.refresh();
  expect(next.window.history.summaries).toMatchObject([{ ending: "cutShort" }]);
  const session = await next.window.history.restore(id);
  expect(outline(session).slice(2)).toEqual([CUT_SHORT]);
  expect([machine.records(), machine.secretStorage.values.size]).toEqual([[], 0]);
  expect(session.view.get("interruption")).toMatchObject({ cause: "cutShort" });
});

test("a relay that is killed leaves no process, with a window or without one", async () => {
  const attached = await atWork({ outlivesStdin: true });
  process.kill(attached.pids[2], "SIGKILL");
  await turnEnds(attached.session);
  await attached.allEnd();
  expect(attached.session.failure.message).toContain("SIGKILL");
  await attached.session.prompt(text("Again"));
  expect(outline(attached.session).at(-2)).toBe("agent: Back.");

  const { window, pids, allEnd } = await atWork({ outlivesStdin: true });
  await window.close();
  // Its watchdog starts when the window has gone.
  const children = () => readFileSync(`/proc/${pids[2]}/task/${pids[2]}/children`, "utf8").trim().split(" ");
  if (process.platform !== "linux") return;
  await expect.poll(children).toHaveLength(2);
  process.kill(pids[2], "SIGKILL");
  await allEnd();
});

test.each([
  ["the setting is 0", { outliveMs: 0 }],
  ["no relay can start", { script: "missing.js" }],
  [
    "there is no secret storage",
    { secretStorage: { get() {}, delete() {}, store: () => Promise.reject(new Error("No")) } },
  ],
])("if %s, the agent works and ends with its window", async (_, options) => {
  const { machine, window, id, pids } = await atWork(options);
  await window.close();
  expect(pids.filter(isRunning)).toEqual([]);
  expect(outline(await machine.window().history.restore(id)).at(-1)).toBe("end: cancelled");
});

test("a turn that was stopped ends with its window, even if its agent works on", async () => {
  const { window, session, pids } = await atWork();
  void session.stop();
  await window.close();
  expect(pids.filter(isRunning)).toEqual([]);
});

test.runIf(process.platform === "linux")("the next agent's relay waits for it, and ends with its window", async () => {
  const script = join(scratchFolder(), "relay.cjs");
  copyFileSync(RELAY, script);
  const listed = () =>
    execFileSync("ps", ["-ww", "-o", "pid=,args=", "--ppid", `${process.pid}`], { encoding: "utf8" });
  const relays = () =>
    listed()
      .split("\n")
      .flatMap((line) => (line.endsWith(script) ? Number.parseInt(line, 10) : []));
  const parentOf = ({ tree }) =>
    Number(/PPid:\s+(\d+)/.exec(readFileSync(`/proc/${tree.roots[0].pid}/status`, "utf8"))[1]);
  const window = relayMachine({ agent: fakeAgent() }, { script }).window();
  expect(relays()).toEqual([]);
  const first = window.add();
  await expect.poll(relays).toHaveLength(1);
  const waiting = relays();
  await first.start();
  expect([parentOf(first)]).toEqual(waiting);

  const second = window.add();
  await expect.poll(relays).toHaveLength(2);
  const [killed] = relays().filter((pid) => pid !== parentOf(first));
  process.kill(killed, "SIGKILL");
  await expect.poll(() => existsSync(`/proc/${killed}`)).toBe(false);
  await second.start();
  window.add();
  await expect.poll(relays).toHaveLength(3);
  expect(relays()).toContain(parentOf(second));
  await window.close();
  await expect.poll(relays).toEqual([]);
});

test("a relay goes on when an update has removed its folder", async () => {
  const script = join(scratchFolder(), "relay.cjs");
  copyFileSync(RELAY, script);
  const { machine, window, id } = await atWork({ script });
  rmSync(script);
  await window.close();
  const { session } = await machine.reopen(id);
  machine.touch("done");
  await turnEnds(session);
  expect(outline(session).at(-1)).toBe("end: end_turn");
});

test.each([
  ["has left what this release cannot read", ({ session }) => session.relay.carry("agent", "of another shape")],
  ["has lost its token", ({ machine }) => machine.secretStorage.values.clear()],
])("a relay that %s is ended, and the session goes on as after a cut", async (_, spoil) => {
  const work = await atWork();
  spoil(work);
  await work.window.close();
  const { session } = await work.machine.reopen(work.id);
  expect(work.pids.filter(isRunning)).toEqual([]);
  expect(outline(session).slice(2)).toEqual([MISSING, CUT_SHORT]);
  await session.prompt(text("Again"));
  expect(outline(session).at(-2)).toBe("agent: Back.");
});

test.runIf(process.platform !== "win32")("a relay of another version is ended", async () => {
  const { machine, window, id, pids } = await atWork();
  await window.close();
  // It stands for a relay of an earlier release, at the same address.
  const [{ path }] = machine.records();
  const [, proof] = [...machine.secretStorage.values.values()][0].split(" ");
  rmSync(path);
  const older = createServer((socket) => sendMessage(socket.resume(), { type: "hello", version: 0, proof }));
  await once(older.listen(path), "listening");
  const { session } = await machine.reopen(id).finally(() => older.close());
  expect(pids.filter(isRunning)).toEqual([]);
  expect(outline(session).slice(2)).toEqual([MISSING, CUT_SHORT]);
});

test("an agent that dies without a window takes its tree with it, and the next window says so", async () => {
  const { machine, window, id, pids } = await atWork();
  await window.close();
  process.kill(pids[0], "SIGKILL");
  await expect.poll(() => isRunning(pids[1])).toBe(false);
  const { session } = await machine.reopen(id);
  await turnEnds(session);
  expect(outline(session).slice(2)).toEqual(["end: Fake stopped with signal SIGKILL."]);
  await expect.poll(() => pids.filter(isRunning)).toEqual([]);
});

test("a relay takes one window at a time, and only with its token", async () => {
  const { machine, session, id } = await atWork();
  const [{ path, marker }] = machine.records();
  const [token, proof] = [...machine.secretStorage.values.values()][0].split(" ");
  await expect(machine.window().history.restore(id)).rejects.toThrow(SessionInUseError);
  await expect(RelayConnection.open({ path, token: proof, proof }, marker)).rejects.toThrow("The relay has ended");
  await expect(RelayConnection.open({ path, token, proof }, marker)).rejects.toThrow(SessionInUseError);
  machine.touch("done");
  await turnEnds(session);
  expect(outline(session).at(-1)).toBe("end: end_turn");
});

test("a window on another folder leaves a relay alone, and deleting its session ends it", async () => {
  const { machine, window, id, pids, allEnd } = await atWork();
  await window.close();
  const other = machine.window();
  await rejoinAll(other.relays, other.history, [scratchFolder()]);
  expect([other.sessions.all(), pids.filter(isRunning)]).toEqual([[], pids]);
  await other.history.refresh();
  expect(other.history.summaries).toMatchObject([{ ending: "running" }]);
  await other.store.delete(await other.history.summaryOf(id));
  await allEnd();
});

test("a relay's record of format 1 is read, and one that is damaged is passed over", async () => {
  const machine = relayMachine({});
  const stored = JSON.parse(readFileSync(join(import.meta.dirname, "../fixtures/relay-v1/record.json"), "utf8"));
  const folder = join(scratchFolder(), "relays");
  mkdirSync(folder);
  writeFileSync(join(folder, "a.json"), JSON.stringify({ ...stored, host: hostname() }));
  writeFileSync(join(folder, "elsewhere.json"), JSON.stringify(stored));
  writeFileSync(join(folder, "short.json"), JSON.stringify({ ...stored, host: hostname(), marker: "/" }));
  writeFileSync(join(folder, "torn.json"), "{");
  expect(await new RelayRecords(folder, machine.secretStorage).all()).toEqual([{ ...stored, host: hostname() }]);
});
