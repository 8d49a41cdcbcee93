import { join } from "node:path";
import type { Report } from "../../core/checks/report.ts";
import { ownNode } from "../../platform/process.ts";
import type { AgentLaunch } from "../agents/catalog.ts";
import { checkChat } from "./chat-checks.ts";
import { checkProtocol } from "./protocol-checks.ts";
import { CheckRun, type RunOptions } from "./run.ts";
import { checkUpdates } from "./update-checks.ts";

/** Checks our client and our server against each other. `dist` is the folder of the bundles. */
export async function runSelfTest(dist: string, options: RunOptions): Promise<Report> {
  const launch = (name: string, script: string, ...args: string[]): AgentLaunch => ({
    ...ownNode,
    name,
    args: [join(dist, script), ...args],
    protocol: 1,
  });
  const report = await CheckRun.perform("ACP Host self-test", options, async (run) => {
    const reference = launch("The reference agent", "acp-server.js", "--store", join(run.scratch, "store"));
    await checkProtocol(run, { launch: reference, mayPrompt: true });
    await checkChat(run, reference);
    await checkUpdates(run, launch("The scripted agent", "self-test-agent.js"));
  });
  // Our own server supports all of it, so a check that did not apply is a fault.
  for (const result of report.results) if (result.status !== "passed") result.status = "failed";
  return report;
}
