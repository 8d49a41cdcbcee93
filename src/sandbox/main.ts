// Runs one program inside the sandbox, with this process's stdio. It needs no window, so it can outlive one.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { existsSync, writeFileSync } from "node:fs";
import { readFile } from "node:fs/promises";
import { connect } from "node:net";
import { constants } from "node:os";
import type { Duplex } from "node:stream";
import { text } from "node:stream/consumers";
import { setTimeout as delay } from "node:timers/promises";
import {
  HOOK_VARIABLE,
  type Listener,
  REFUSALS_VARIABLE,
  type RunnerMessage,
  type RunnerSetup,
  SCRIPT_VARIABLE,
  SETUP_VARIABLE,
} from "../platform/sandbox-job.ts";
import { serveHook } from "./hook.ts";
import { readJob } from "./job.ts";
import { Probe } from "./probe.ts";
import { enterScratchFolder, loadRuntime, say, type Verdict } from "./runtime.ts";
import { shareSignIn } from "./sign-in.ts";

const MOST_REPORTS = 200;
const RETRY_MS = 500;

const setup: RunnerSetup = JSON.parse(process.env[SETUP_VARIABLE] ?? "");
delete process.env[SETUP_VARIABLE];
const scratch = enterScratchFolder();
const manager = await loadRuntime(setup).catch((error) => process.exit(refuse(error)));
const job = readJob();
const refusalsFile = `${scratch}/refused-hosts`;
const refusals = new Set<string>();

/** Gives the window's answer. The program can outlive its window, and then this waits for the next one. */
async function tell(message: RunnerMessage): Promise<string> {
  for (;;) {
    const answer = await tellOnce(message).catch(() => "");
    if (answer) return answer;
    await delay(RETRY_MS);
  }
}

async function tellOnce(message: RunnerMessage): Promise<string> {
  const { path, token }: Listener = JSON.parse(await readFile(job.listenerFile, "utf8"));
  const socket = connect(path);
  socket.write(`${token}${JSON.stringify(message)}\n`);
  return text(socket);
}

/** Many programs show no more of a refusal than "403", so the reason is also where the agent is told to look. */
async function mayReach({ host, port }: { host: string; port: number }): Promise<Verdict> {
  const answer = await tell({ type: "host", host, port });
  if (answer === "allow") return true;
  const reason = `The sandbox refused ${host}:${port}: ${answer}.`;
  say(reason);
  if (refusals.size < MOST_REPORTS) writeFileSync(refusalsFile, `${[...refusals.add(reason)].join("\n")}\n`);
  return { allow: false, reason };
}

/** Reports each refused write once. Those of the probe, in `scratch`, are expected. */
function reportWrites(): void {
  const reported = new Set<string>();
  manager.getSandboxViolationStore().subscribe((violations) => {
    // The first form is that of Linux, and the second that of macOS.
    const line = violations.at(-1)?.line ?? "";
    const path = /(?:^deny \w+|deny\(\d+\) file-write\S*) (\/.*)/.exec(line)?.[1];
    if (!path || path.startsWith(scratch) || /^\/(dev|proc|sys)\//.test(path)) return;
    // Programs make sure of a folder by making it.
    if (line.startsWith("deny mkdir") && existsSync(path)) return;
    // We put back the links of a hidden folder, in the empty one that covers it.
    if (line.startsWith("deny symlink") && job.visible.includes(path)) return;
    if (reported.has(path) || reported.size >= MOST_REPORTS) return;
    reported.add(path);
    void tell({ type: "blocked", path });
  });
}

/**
 * On Linux the sandbox has a loopback of its own, for the servers that a test starts. An allowed port of the computer's
 * loopback, such as a local model's, is forwarded into it through the runtime's proxy. macOS has only the one loopback.
 */
function loopbackScript(): string {
  if (process.platform !== "linux") return "unset NO_PROXY no_proxy";
  const forwards = job.hosts.flatMap((entry) => {
    const [, host, port] = /^(localhost|127\.0\.0\.1):(\d+)$/.exec(entry) ?? [];
    const proxy = `PROXY:localhost:${host}:${port},proxyport=3128,proxyauth=srt:${manager.getProxyAuthToken()}`;
    return host ? `(socat TCP-LISTEN:${port},bind=127.0.0.1,fork,reuseaddr ${proxy} </dev/null &>/dev/null &)` : [];
  });
  return [...forwards, "export NO_PROXY=localhost,127.0.0.1,::1 no_proxy=localhost,127.0.0.1,::1"].join("\n");
}

/** On Linux the runtime hides only what exists, and is slow to find that out. A `?` makes a path a pattern. */
function canBeHidden(path: string): boolean {
  return process.platform !== "linux" || path.includes("?") || existsSync(path);
}

/** Resolves once the probe has passed, in the very sandbox in which the program then starts. */
async function start(): Promise<{ exited: Promise<unknown[]> }> {
  const probe = new Probe(scratch, job.temporary);
  // The runtime makes this the sandbox's TMPDIR.
  process.env.CLAUDE_CODE_TMPDIR = job.temporary;
  const hook = job.hasHook ? serveHook(scratch, (lines) => tell({ type: "call", lines })) : undefined;
  const filesystem = {
    allowWrite: [...job.writable, ...(hook ? [hook.calls] : [])],
    denyWrite: job.readOnly,
    denyRead: [...job.hidden.filter(canBeHidden), probe.hidden],
    allowRead: job.visible,
  };
  const network = { allowedDomains: job.hosts, deniedDomains: [] };
  // The runtime would have ripgrep search its current folder for files to protect, and `scratch` has none.
  const ripgrep = { command: "true" };
  const { bwrap: bwrapPath, socat: socatPath } = setup.programs;
  await manager.initialize({ network, filesystem, ripgrep, bwrapPath, socatPath }, mayReach, true);
  const line = await manager.wrapWithSandbox(`eval "$${SCRIPT_VARIABLE}"`);
  // All that the agent or its entry chose is in the script, which only the shell inside reads.
  const script = [`unset ${SCRIPT_VARIABLE}`, await probe.script(), loopbackScript(), job.script].join("\n");
  const env = {
    ...process.env,
    [SCRIPT_VARIABLE]: script,
    [REFUSALS_VARIABLE]: refusalsFile,
    [HOOK_VARIABLE]: hook?.script,
  };
  const child = spawn("/bin/sh", ["-c", `exec ${line}`], { env, stdio: ["inherit", "inherit", "inherit", "pipe"] });
  const exited = once(child, "exit");
  reportWrites();
  job.signIns.forEach(shareSignIn);
  await probe.judge(child.stdio[3] as Duplex);
  return { exited };
}

function refuse(error: Error): number {
  say(`The sandbox does not hold here, so nothing was started. ${error.message}\n${setup.advice}`);
  return 126;
}

const status = await start().then(async ({ exited }) => {
  const [code, signal] = (await exited) as [number | null, NodeJS.Signals];
  return code ?? 128 + constants.signals[signal];
}, refuse);
await manager.reset();
process.exit(status);
