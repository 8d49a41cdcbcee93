// An unattended task in the real sandbox, with its agent in a relay.
import { existsSync, readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { agentNode } from "../../scripts/agents.mjs";
import { findMembers } from "../../src/platform/process-tree.ts";
import { relayMachine, turnEnds } from "../relay/machine.ts";
import { submit } from "../support/host.ts";
import { isRunning } from "../support/processes.ts";
import { outline, scratchFolder } from "../support/sessions.ts";
import { isLoopbackOnly } from "./support/network.ts";
import { entryForSandbox, realAgent } from "./support/real-agent.ts";
import { act, codexShell, loopbackServer, noticesOf, putOnPath, sandboxMachine, scripted } from "./support/sandbox.ts";

const waitFor = (name) => `until [ -e ${name} ]; do sleep 0.05; done`;
/** Leaves a child that has lost its parent, its group and its environment, and holds `lock` for as long as it lives. */
const LINGER = "(setsid env -i flock lock sh -c 'touch began; sleep 100' >/dev/null 2>&1 &)";

async function atWork(step, agent = scripted) {
  const made = await sandboxMachine({ agent }, { machine: relayMachine, parts: { patienceMs: 60_000 } });
  const { session, tree } = await made.task();
  submit(session, JSON.stringify(step(made)));
  const appears = (name) => expect.poll(() => existsSync(join(tree, name))).toBe(true);
  await appears("began");
  await session.relay.publish();
  return { ...made, session, tree, appears, touch: (name) => writeFileSync(join(tree, name), "") };
}

const asksAbout = (session, { target }) => expect.poll(() => session.shown.all().sandbox?.hosts).toEqual([target]);

describe.runIf(isLoopbackOnly)("a runner that has started ahead", () => {
  async function ahead() {
    const temporary = scratchFolder();
    const made = await sandboxMachine({ scripted }, { machine: relayMachine });
    putOnPath("node", `echo $$ >>'${temporary}/pids'; exec '${await agentNode()}' "$@"`);
    const runners = () =>
      existsSync(join(temporary, "pids"))
        ? readFileSync(join(temporary, "pids"), "utf8").split("\n").slice(0, -1).map(Number)
        : [];
    made.window.relays.prepare(true);
    await expect.poll(runners).toHaveLength(1);
    return { ...made, runner: runners()[0] };
  }

  test("takes the next task, which is confined all the same", async () => {
    const { runner, task, project } = await ahead();
    const { session } = await task();
    expect(await act(session, { shell: `touch '${project}/out'` })).toContain("Read-only file system");
    expect(session.tree.roots[0].pid).toBe(runner);
  });

  test.for(["an ordinary session starts", "the window closes", "it is killed"])("is gone when %s", async (how) => {
    const { runner, task, window, project } = await ahead();
    if (how === "the window closes") await window.close();
    else if (how === "it is killed") process.kill(runner, "SIGKILL");
    else await window.add().start();
    await expect.poll(() => isRunning(runner)).toBe(false);
    if (how === "it is killed")
      expect(await act((await task()).session, { shell: `touch '${project}/out'` })).toContain("Read-only file system");
  });
});

describe.runIf(isLoopbackOnly)("through a reload, an unattended task", () => {
  test.for(["shell", "terminal"])(
    "keeps its %s confined, and the chat says what was blocked meanwhile",
    async (way) => {
      const { pc, window, project, session, appears, touch } = await atWork(({ project }) => {
        const tries = (name) => `${waitFor(name)}; touch '${project}/${name}' tried-${name}`;
        const line = `touch began; ${tries("away")}; ${tries("back")}; ${waitFor("done")}; echo Finished`;
        return way === "shell" ? { shell: line } : { terminal: { line } };
      });
      await window.close();
      touch("away");
      await appears("tried-away");
      const { session: again } = await pc.reopen(session.id);
      touch("back");
      const lines = ["away", "back"].map((name) => `The sandbox refused a write to ${project}/${name}.`);
      await expect.poll(() => noticesOf(again).slice(1).sort()).toEqual(lines);
      touch("done");
      await turnEnds(again);
      expect(outline(again).slice(-2)).toEqual([expect.stringContaining("Finished"), "end: end_turn"]);
      expect(await act(again, { terminal: { line: `touch '${project}/later'` } })).toContain("Read-only file system");
      expect(readdirSync(project).sort()).toEqual([".git", "a.txt"]);
    },
  );

  test("has the real Codex finish its turn, still confined and held to the rules", async () => {
    const codex = await realAgent("codex");
    onTestFinished(codex.dispose);
    const agents = { codex: { entry: entryForSandbox(codex) } };
    const { pc, window, project, task } = await sandboxMachine(agents, { machine: relayMachine });
    const { session, tree } = await task({ rules: [{ effect: "ask", command: "mkdir" }] });
    const isThere = (name) => existsSync(join(tree, name));
    const questionOf = async ({ window, session }) => {
      await expect.poll(() => window.requests.of(session)).toHaveLength(1);
      return window.requests.of(session)[0];
    };
    writeFileSync(join(tree, "long"), `#!/bin/sh\ntouch began; ${waitFor("away")}; touch '${project}/away' tried`, {
      mode: 0o755,
    });
    const lines = ["./long", "mkdir asked", `touch '${project}/back'`];
    codex.model.script(...lines.map((line) => ({ call: codexShell(line) })), { say: "Finished." });
    submit(session, "Do the task.");
    await expect.poll(() => isThere("began")).toBe(true);
    await session.relay.publish();
    const [{ pid }] = pc.records();
    await window.close();
    writeFileSync(join(tree, "away"), "");
    await expect.poll(() => isThere("tried")).toBe(true);

    const second = await pc.reopen(session.id);
    await questionOf(second);
    await second.window.close();
    const third = await pc.reopen(session.id);
    const question = await questionOf(third);
    expect([question.tool.command, isThere("asked")]).toEqual(["mkdir asked", false]);
    question.answer(question.options.find(({ kind }) => kind === "allow_once"));
    await turnEnds(third.session);
    expect(outline(third.session).slice(-2)).toEqual(["agent: Finished.", "end: end_turn"]);
    expect([pc.records()[0].pid, isThere("asked")]).toEqual([pid, true]);
    expect(codex.model.requests.at(-1)).toMatch(/\/back.: Read-only file system/);
    expect(readdirSync(project).sort()).toEqual([".git", "a.txt"]);
  });

  test("reaches no new host without a window, and keeps its cards and their answers", async () => {
    const [model, before, meanwhile] = await Promise.all([1, 3, 4].map((last) => loopbackServer(`127.0.0.${last}`)));
    const line = `touch began; curl -s ${before.url}/open; ${waitFor("away")}; \
      curl -s ${model.url}/model; touch asking; curl -s ${meanwhile.url}/new; curl -s ${before.url}/again`;
    const agent = { entry: { ...scripted.entry, env: { MODEL_BASE_URL: model.url } } };
    const { pc, window, session, appears, touch } = await atWork(() => ({ shell: line }), agent);
    await asksAbout(session, before);
    await window.close();

    const second = await pc.reopen(session.id);
    await asksAbout(second.session, before);
    expect(before.paths).toEqual([]);
    await second.session.features.sandbox.hosts.answer(before.target, "once");
    await expect.poll(() => before.paths).toEqual(["/open"]);
    await second.window.close();
    touch("away");
    await appears("asking");

    const { session: third } = await pc.reopen(session.id);
    await asksAbout(third, meanwhile);
    expect(third.features.sandbox.reach).toContain(`It reaches ${model.target}.`);
    await third.features.sandbox.hosts.answer(meanwhile.target, "refuse");
    await turnEnds(third);
    expect([model.paths, before.paths, meanwhile.paths]).toEqual([["/model"], ["/open", "/again"], []]);
    expect(noticesOf(third).slice(1)).toEqual([`The sandbox refused ${meanwhile.target}: the user did not allow it.`]);
  });

  test.for(["its time is up", "it is killed"])("has a sandbox that ends with the relay when %s", async (how) => {
    const { pc, window, session } = await atWork(() => ({ terminal: { line: `${LINGER}; sleep 100` } }));
    const [{ pid, marker }] = pc.records();
    const members = () => findMembers({ marker, roots: [], seen: new Set() });
    const children = () => readFileSync(`/proc/${pid}/task/${pid}/children`, "utf8").trim().split(" ");
    // The runners of the agent and of its command.
    expect(await members()).toEqual(expect.arrayContaining([pid, ...children().map(Number)]));
    expect(children()).toHaveLength(2);
    if (how === "its time is up") pc.settings.outliveMs = 1;
    await window.close();
    if (how === "it is killed") {
      // Its watchdog starts when the window has gone.
      await expect.poll(children).toHaveLength(3);
      process.kill(pid, "SIGKILL");
    }
    await expect.poll(members).toEqual([]);
    const again = await pc.window().history.restore(session.id);
    expect(await act(again, { shell: "flock -w 30 lock echo free" })).toBe("free\n");
  });
});
