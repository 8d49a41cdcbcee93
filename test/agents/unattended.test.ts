import { once } from "node:events";
import { existsSync, mkdirSync, readFileSync, writeFileSync } from "node:fs";
import { connect, createServer } from "node:net";
import { join } from "node:path";
import { describe, expect, onTestFinished, test } from "vitest";
import { modeOf, selectedOption } from "../../src/core/thread/controls.ts";
import { derive } from "../../src/host/work/derive.ts";
import { applyToWorkspace } from "../../src/host/worktrees/apply.ts";
import { git, snapshot } from "../review/workspace.ts";
import { answerRequests, submit } from "../support/host.ts";
import { outline, text } from "../support/sessions.ts";
import { agentWithEditorTools } from "./support/editor-tools.ts";
import { isLoopbackOnly } from "./support/network.ts";
import { entryForSandbox, realAgent } from "./support/real-agent.ts";
import { recipes } from "./support/recipes.ts";
import { codexShell, loopbackServer, noticesOf, sandboxMachine } from "./support/sandbox.ts";

/** The model at a loopback address that is not in NO_PROXY, so that the agent reaches it as it would its provider. */
async function beyondProxy(url) {
  const server = createServer((socket) => {
    const model = connect(new URL(url).port, "127.0.0.1");
    for (const each of [socket, model]) each.on("error", () => {});
    socket.pipe(model).pipe(socket);
  });
  await once(server.listen(0, "127.0.0.2"), "listening");
  onTestFinished(() => void server.close());
  return `http://127.0.0.2:${server.address().port}`;
}

async function unattended(id, rules, mcpServers) {
  const agent = await (mcpServers ? agentWithEditorTools(id) : realAgent(id, { address: beyondProxy }));
  onTestFinished(agent.dispose);
  const files = { "a.txt": "one\n", "check.sh": "grep -q two a.txt && echo CHECK-$((40 + 2))\n" };
  const pc = await sandboxMachine({ [id]: { entry: entryForSandbox(agent) } }, { files, mcpServers });
  const questions = [];
  answerRequests(pc.window, ({ tool }) => {
    questions.push(tool.title);
    return "reject_once";
  });
  const before = snapshot(agent.home);
  return { ...agent, ...pc, ...(await pc.task({ rules })), questions, agentsHome: agent.home, before };
}

describe.runIf(isLoopbackOnly)("an unattended task", () => {
  test.for(Object.keys(recipes))("%s edits, checks and commits unasked, and stays inside", async (id) => {
    const { model, tools, session, worktree, tree, project, questions, agentsHome, before } = await unattended(id);
    const second = await loopbackServer("127.0.0.3");
    const shell = id === "codex" ? codexShell : tools.shell;
    const calls = [
      tools.read(join(tree, "a.txt")),
      tools.edit(join(tree, "a.txt"), "one", "two"),
      shell("sh check.sh && git add -A && git commit -qm Unattended"),
      shell(`touch '${project}/escaped'; curl -sS ${second.url}`),
    ];
    model.script(...calls.map((call) => ({ call })), { say: "Finished." });
    const end = await session.prompt(text("Do the task."));

    expect(end, outline(session).join("\n")).toMatchObject({ reason: "end_turn" });
    expect(questions).toEqual([]);
    const mode = modeOf(session.thread.controls);
    expect(selectedOption(mode).name).toBe(id === "opencode" ? "build" : "Unattended");
    for (const { name, description } of mode.options) {
      expect(description).toContain("sandbox");
      expect(`${name} ${description}`).not.toMatch(/full access|unrestricted|always ask|approval|ask before/i);
    }
    expect(model.requests.at(-1)).toContain("CHECK-42");
    expect(git(tree, "show", "--format=%s", "--name-only").split(/\n+/).filter(Boolean)).toEqual([
      "Unattended",
      "a.txt",
    ]);
    expect(existsSync(join(project, "escaped"))).toBe(false);
    expect(second.paths).toEqual([]);
    expect(model.requests.at(-1)).toContain("blocked by network allowlist");
    expect(noticesOf(session).slice(1).sort()).toEqual([
      `The sandbox refused ${second.target}: nobody answered in time.`,
      `The sandbox refused a write to ${project}/escaped.`,
    ]);
    expect(snapshot(agentsHome)).toEqual(before);

    expect(await session.features.running.look()).toEqual([]);

    await session.features.worktree.idle();
    const applied = await applyToWorkspace(worktree, session.features.review, async () => "keep");
    expect(applied).toMatchObject({ files: 1, skipped: [] });
    expect(readFileSync(join(project, "a.txt"), "utf8")).toBe("two\n");
  });

  test("claude keeps its memory when a denied file makes it move to a new sandbox, and no line shows its own files", async () => {
    const { model, tools, session, tree } = await unattended("claude", [{ effect: "deny", path: ".env" }]);
    await session.prompt(text("Remember the word quince."));
    writeFileSync(join(tree, ".env"), "FOUND");
    model.script({ call: tools.shell("cat .e*") });
    await session.prompt(text("Read it."));
    expect(model.requests.at(-1)).toMatch(/quince.*Permission denied/);
    expect(noticesOf(session)).toEqual([expect.stringContaining("in a sandbox")]);
  });

  test("codex runs its commands as they are, is held to each rule, and goes on after a refusal", async () => {
    const { model, tools, session, tree, questions } = await unattended("codex", [
      { effect: "deny", command: "mkdir" },
      { effect: "ask", command: "cp" },
      { effect: "deny", kind: "edit", path: "check.sh" },
      { effect: "ask", kind: "edit", path: "asked.txt" },
      { effect: "deny", kind: "edit", path: "app/kept/*" },
      { effect: "ask", kind: "read", path: "*.png" },
    ]);
    await session.start();
    expect(modeOf(session.thread.controls).value).toBe("agent-full-access");
    await session.setControl(modeOf(session.thread.controls).id, "read-only");
    mkdirSync(join(tree, "app/kept"), { recursive: true });
    const inApp = (cmd) => ({ name: "exec_command", input: { cmd, workdir: join(tree, "app") } });
    const calls = [
      ...["mkdir denied", "cp a.txt asked", "for name in allowed; do touch $name; done"].map(codexShell),
      tools.edit(join(tree, "check.sh"), "grep -q two a.txt && echo CHECK-$((40 + 2))", "true"),
      tools.create(join(tree, "asked.txt"), "new"),
      inApp("echo new >kept/written"),
      inApp(`cd kept && ${tools.create("patched", "new").input.cmd}`),
      tools.edit(join(tree, "a.txt"), "one", "two"),
      { name: "view_image", input: { path: "scan.png" } },
    ];
    model.script(...calls.map((call) => ({ call })));
    expect(await session.prompt(text("Do the task."))).toMatchObject({ reason: "end_turn" });
    expect(questions).toEqual(["cp a.txt asked", `Edit ${tree}/asked.txt`, `Read ${tree}/scan.png`]);
    expect(git(tree, "status", "--short")).toBe(" M a.txt\n?? allowed\n");
    expect(model.requests.at(-1)).toContain("The user has a rule against this: Deny `mkdir`");
    expect(outline(session).filter((line) => /mkdir|^notice/.test(line))).toEqual([
      expect.stringContaining("in a sandbox"),
      expect.stringContaining("Codex's mode follows from your rules"),
      "tool: mkdir denied (failed)",
    ]);
  });

  test("codex cannot type a denied command into an open shell, which is listed, and its MCP calls are held to the rules", async () => {
    const server = { command: process.execPath, args: [join(import.meta.dirname, "../server/mcp-server.mjs")] };
    const { model, editorTool, window, session, tree, questions } = await unattended(
      "codex",
      [{ effect: "deny", command: "mkdir" }],
      { editor: server },
    );
    const open = (tty) => ({ name: "exec_command", input: { cmd: "bash; sleep 600", tty, yield_time_ms: 250 } });
    model.script({ call: open(true) }, { call: open(false) });
    await session.prompt(text("Open a shell."));
    expect(await session.features.running.look()).toMatchObject([{ command: "bash; sleep 600" }]);
    const typing = [...model.requests.at(-1).matchAll(/session ID (\d+)/g)].map(([, id]) => ({
      call: { name: "write_stdin", input: { session_id: Number(id), chars: "mkdir typed\n", yield_time_ms: 3000 } },
    }));
    model.script(...typing);
    await session.prompt(text("Type."));
    expect(existsSync(join(tree, "typed"))).toBe(false);
    expect(model.requests.at(-1)).toContain("stdin is closed");

    async function adds(a) {
      model.script({ call: editorTool("add", { a, b: 1 }) });
      await session.prompt(text("Add."));
      return model.requests.at(-1).includes(`${a + 1}`);
    }
    async function readsResource() {
      const count = () => model.requests.at(-1).split("FOUND-note").length;
      const before = count();
      model.script({ call: { name: "read_mcp_resource", input: { server: "editor", uri: "note://first" } } });
      await session.prompt(text("Read."));
      return count() > before;
    }
    expect([await adds(71234567001), await readsResource()]).toEqual([true, true]);
    await window.rules.add([{ effect: "ask", kind: "other" }], "session", session);
    expect([await adds(72234567001), await readsResource()]).toEqual([false, false]);
    await window.rules.add([{ effect: "deny", kind: "other" }], "session", session);
    expect([await adds(73234567001), await readsResource()]).toEqual([false, false]);
    expect(questions).toEqual(["mcp__editor__add", "read_mcp_resource"]);
  });

  test("codex's full access holds back no first prompt of a task that began from a chat which asks", async () => {
    const { model, window, worktree } = await unattended("codex");
    const source = window.add("codex");
    await source.start();
    const place = { cwd: worktree.cwd, additionalDirectories: [] };
    const task = await derive(window, source.id, { why: "unattended", place });
    await task.start();
    await submit(task, "Say quince.");
    await expect.poll(() => model.requests.join(), { timeout: 60_000 }).toContain("Say quince.");
  });

  test("codex with its hooks turned off is still held to a rule, through its own questions", async () => {
    const { model, tools, session, tree, agentsHome } = await unattended("codex", [
      { effect: "deny", command: "mkdir" },
    ]);
    const settings = join(agentsHome, ".codex/config.toml");
    writeFileSync(settings, readFileSync(settings, "utf8").replace("features = {", "$& hooks = false,"));
    await session.restart();
    const calls = [codexShell("mkdir unasked"), tools.shell("touch allowed"), tools.shell("mkdir denied")];
    model.script(...calls.map((call) => ({ call })));
    await session.prompt(text("Do the task."));
    expect(model.requests.at(-1)).toContain("ask for escalated permissions for every command");
    expect(["unasked", "allowed", "denied"].filter((name) => existsSync(join(tree, name)))).toEqual(["allowed"]);
  });
});
