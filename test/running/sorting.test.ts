import { spawnSync } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { expect, onTestFinished, test } from "vitest";
import { sortProcesses } from "../../src/host/running/sort-processes.ts";
import { withoutSandbox } from "../../src/host/sandbox/processes.ts";
import { listeningPorts, lsofArguments, parseLsof, parseNetstat } from "../../src/platform/listening-ports.ts";
import { HOOK_COMMAND, SCRIPT_VARIABLE } from "../../src/platform/sandbox-job.ts";

const member = (pid, parent, commandLine, more = {}) => ({
  pid,
  key: `${pid}`,
  parent,
  commandLine,
  bornAt: 10_000,
  leadsSession: false,
  ...more,
});
const agent = member(1, 0, "agent --acp", { bornAt: 0, group: 1 });
const call = (command, from = 9900) => ({ id: command, command, from, to: from + 200 });
const pidsOf = (jobs) => Object.fromEntries(jobs.map(({ id, members }) => [id, members.map(({ pid }) => pid)]));
const sorted = (members, calls, known = []) => pidsOf(sortProcesses(1, [agent, ...members], calls, known).jobs);

test("Codex's hook, which waits for the person's answer, is no command that still runs, and hides none", () => {
  const { members } = withoutSandbox(9, [
    member(9, 0, `bash -c eval "$${SCRIPT_VARIABLE}"`),
    { ...agent, commandLine: `codex -c hooks=[{ command = ${JSON.stringify(HOOK_COMMAND)} }]` },
    member(2, 1, `bash -c ${HOOK_COMMAND}`, { leadsSession: true }),
    member(3, 2, "bash /tmp/sandbox/hook"),
    member(4, 1, "bash -c npm start", { leadsSession: true }),
  ]);
  expect(sorted(members.slice(1), [call("npm start"), call("git push")])).toEqual({ "npm start": [4] });
});

test("on Windows, a command is told from an MCP server by its words", () => {
  const members = [
    member(2, 1, String.raw`C:\Windows\system32\cmd.exe /d /s /c "npx some-mcp"`),
    member(3, 2, "node some-mcp"),
    member(4, 1, String.raw`"C:\Program Files\PowerShell\7\pwsh.exe" -NoProfile -Command "npm run dev"`),
    member(5, 4, "node vite.js"),
  ];
  expect(sorted(members, [call("npm run dev")])).toEqual({ "npm run dev": [4, 5] });
});

test("a program that has renamed itself is its call's, and a browser that a helper starts later is not", () => {
  const members = [
    member(2, 1, "next-server (v15)", { leadsSession: true }),
    member(3, 1, "node browser-mcp", { bornAt: 0 }),
    member(4, 3, "chrome", { leadsSession: true, bornAt: 20_000 }),
  ];
  expect(sorted(members, [{ ...call("./start.sh"), to: undefined }])).toEqual({ "./start.sh": [2] });
});

test("what an idle shell runs is a command, and the shell is not", () => {
  const members = [member(2, 1, "/bin/bash --norc -i", { leadsSession: true }), member(3, 2, "node vite")];
  expect(sorted(members, [call("npm start &")])).toEqual({ "npm start &": [3] });
});

test("a process that a command starts long after its call stays that command's, and other orphans are strays", () => {
  const { jobs } = sortProcesses(1, [agent, member(2, 0, "sh later.sh", { group: 9 })], [call("sh later.sh &")], []);
  const later = [member(3, 0, "server", { group: 9, bornAt: 60_000 }), member(4, 0, "crashpad", { group: 4 })];
  const now = sortProcesses(1, [agent, ...later], [], jobs);
  expect([pidsOf(now.jobs), pidsOf(now.strays)]).toEqual([{ "sh later.sh &": [3] }, { 4: [4] }]);
});

test("a listening port is found by this system's way, and by lsof as on macOS", async () => {
  const server = createServer().listen(0, "127.0.0.1");
  onTestFinished(() => server.close());
  await once(server, "listening");
  const listener = { pid: process.pid, port: server.address().port };
  expect(await listeningPorts([process.pid])).toContainEqual(listener);
  expect(await listeningPorts([process.ppid])).not.toContainEqual(listener);
  const lsof = spawnSync("lsof", lsofArguments([process.pid]), { encoding: "utf8" });
  if (!lsof.error) expect(parseLsof(lsof.stdout)).toContainEqual(listener);
  expect(parseLsof("p7\nf20\nn*:3000\nf21\nn[::1]:80\np8\nf3\nn127.0.0.1:81\n")).toEqual([
    { pid: 7, port: 3000 },
    { pid: 7, port: 80 },
    { pid: 8, port: 81 },
  ]);
});

test("netstat's listeners are read in any language", () => {
  const lines = [
    "  TCP    0.0.0.0:3000           0.0.0.0:0              ABHÖREN         12",
    "  TCP    127.0.0.1:3000         127.0.0.1:50000        HERGESTELLT     12",
    "  TCP    [::1]:5173             [::]:0                 IN ASCOLTO      13",
    "  UDP    0.0.0.0:500            *:*                                    14",
  ];
  expect(parseNetstat(lines.join("\r\n"))).toEqual([
    { pid: 12, port: 3000 },
    { pid: 13, port: 5173 },
  ]);
});
