import { once } from "node:events";
import { mkdirSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { delimiter, dirname, join } from "node:path";
import { onTestFinished, vi } from "vitest";
import { agentNode, installPackage, sandboxPackage } from "../../../scripts/agents.mjs";
import { derive } from "../../../src/host/work/derive.ts";
import { createWorktree } from "../../../src/host/worktrees/create.ts";
import { machine } from "../../support/host.ts";
import { outline, scratchFolder, text } from "../../support/sessions.ts";
import { repository } from "../../worktrees/support.ts";

export const scripted = {
  entry: { name: "Scripted", command: process.execPath, args: [join(import.meta.dirname, "sandbox-agent.mjs")] },
};

/** Unlike the recipe's, it does not ask to leave Codex's own sandbox. */
export const codexShell = (cmd) => ({ name: "exec_command", input: { cmd } });

/** A server on a loopback address, which notes the path of each request. */
export async function loopbackServer(host = "127.0.0.1") {
  const paths = [];
  const server = createServer((request, response) => {
    paths.push(request.url);
    response.end("reached");
  });
  await once(server.listen(0, host), "listening");
  onTestFinished(() => void server.close().closeAllConnections());
  const target = `${host}:${server.address().port}`;
  return { paths, target, url: `http://${target}` };
}

/** Puts a program of this name first on PATH. */
export function putOnPath(name, script) {
  const folder = scratchFolder();
  writeFileSync(join(folder, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 });
  vi.stubEnv("PATH", [folder, process.env.PATH].join(delimiter));
}

/**
 * A machine with a scratch home folder, a project and the real sandbox. `task` is New Unattended Task…, or with
 * `confined: false` a session in an ordinary worktree. With `uid`, the sandbox is started by that user of a user namespace.
 */
export async function sandboxMachine(
  agents,
  { files = { "a.txt": "one\n" }, config, uid, parts, machine: make = machine, ...options } = {},
) {
  const [home, storage, node] = [scratchFolder(), scratchFolder(), await agentNode()];
  const runtime = join(await installPackage(sandboxPackage), "@anthropic-ai/sandbox-runtime");
  onTestFinished(() => void vi.unstubAllEnvs());
  vi.stubEnv("HOME", home);
  vi.stubEnv("PATH", [dirname(node), process.env.PATH].join(delimiter));
  if (uid !== undefined && uid !== process.getuid())
    putOnPath("node", `exec unshare --map-user=${uid} --map-group=${uid} '${node}' "$@"`);
  const allowed = [];
  const sandbox = {
    runner: join(import.meta.dirname, "../../../dist/sandbox.js"),
    runtime: async () => runtime,
    storage: { hidden: [storage], visible: [] },
    allowedHosts: () => [...allowed],
    allowHost: async (entry) => void allowed.push(entry),
    proxy: () => ({}),
    patienceMs: 100,
    ...parts,
  };
  const project = repository(files, { config });
  const root = join(home, "worktrees");
  mkdirSync(root);
  const pc = make(agents, { cwd: project, sandbox, ...options });
  const window = pc.window();
  async function task({ agentId = Object.keys(agents)[0], confined = true, rules = [] } = {}) {
    const worktree = await createWorktree(root, project, { confined });
    const source = window.add(agentId);
    await window.rules.add(rules, "session", source);
    const place = { cwd: worktree.cwd, additionalDirectories: [] };
    const session = await derive(window, source.id, { why: "unattended", agentId, place });
    return { session, worktree, tree: worktree.files.tree };
  }
  return { pc, window, home, storage, project, allowed, task };
}

/** Has the scripted agent do one thing, and gives its result. */
export async function act(session, step) {
  const end = await session.prompt(text(JSON.stringify(step)));
  if (end.error) throw new Error(`${end.error} ${session.failure?.detail ?? ""}`);
  const answer = outline(session).findLast((line) => line.startsWith("agent: "));
  return JSON.parse(answer.slice("agent: ".length));
}

export const noticesOf = ({ thread }) =>
  thread.entries.flatMap((entry) => (entry.type === "notice" ? entry.title : []));
