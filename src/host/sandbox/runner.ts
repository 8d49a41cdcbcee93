import { homedir } from "node:os";
import { RemediableError } from "../../core/status/messages.ts";
import type { ProcessOptions } from "../../platform/process.ts";
import { type RunnerSetup, SETUP_VARIABLE } from "../../platform/sandbox-job.ts";
import { proxyVariables } from "../agents/proxy.ts";
import { isProxyVariable } from "./environment.ts";
import type { SandboxParts } from "./job.ts";
import { adviceFor, checkSystem } from "./system.ts";

/** How to start a runner, which then waits for its job. Its `cwd` is the runtime's folder. `variables` may name a proxy. */
export async function runnerOptions(
  parts: SandboxParts,
  variables = process.env,
): Promise<ProcessOptions & { cwd: string }> {
  const [{ node, ...programs }, runtime] = [await checkSystem(), await parts.runtime()];
  if (!runtime)
    throw new RemediableError("The sandbox is not installed, so nothing was started.", [
      { label: "Install It…", command: "acpHost.installSandbox" },
    ]);
  const setup: RunnerSetup = { runtime, programs, advice: adviceFor(process.platform) };
  const proxies = Object.fromEntries(Object.entries(variables).filter(([name]) => isProxyVariable(name)));
  const outside = { ...proxies, ...proxyVariables(parts.proxy(), proxies), PATH: process.env.PATH, HOME: homedir() };
  // With SHLVL set, bash does not take itself for a remote login, and run ~/.bashrc.
  const env = { ...outside, SHLVL: "1", [SETUP_VARIABLE]: JSON.stringify(setup) };
  return { command: node, args: [parts.runner], cwd: runtime, inheritEnv: false, env };
}
