import { findCommand, PATH_ADVICE } from "../../platform/process.ts";
import type { RunnerSetup } from "../../platform/sandbox-job.ts";
import type { InstallPlan } from "../agents/install/plan.ts";

const PACKAGE = "@anthropic-ai/sandbox-runtime";
/** The version that `npm run test:agents` runs. */
const VERSION = "0.0.84";

export const RUNTIME: Extract<InstallPlan, { spec: string }> = {
  agent: { id: "sandbox-runtime", name: "Sandbox Runtime", version: VERSION, license: "Apache-2.0", distribution: {} },
  kind: "npx",
  name: PACKAGE,
  spec: `${PACKAGE}@${VERSION}`,
  args: [],
  env: {},
};

const NODE = "It needs Node.js 22.12 or later on PATH.";
const LINUX = [
  `${NODE} Install bubblewrap and socat, as with "sudo apt install bubblewrap socat".`,
  'On Ubuntu 24.04 and later, allow its namespaces with an AppArmor profile for bwrap, or with "sudo sysctl kernel.apparmor_restrict_unprivileged_userns=0".',
  "A container must allow user namespaces, and WSL must be version 2.",
].join(" ");

export function adviceFor(platform: string): string {
  return platform === "linux" ? LINUX : `${NODE} On macOS, the editor must not be in a sandbox itself.`;
}

type Programs = { node: string } & RunnerSetup["programs"];

/** Throws, with the steps for this system, if the sandbox lacks something that it needs. Gives the programs' paths. */
export async function checkSystem(env = process.env, platform: string = process.platform): Promise<Programs> {
  if (platform === "win32")
    throw new Error("The sandbox does not run on Windows itself. Open the project in WSL 2, and start the task there.");
  const programs = ["node", "bash", "true", ...(platform === "linux" ? ["bwrap", "socat"] : [])];
  const found = await Promise.all(programs.map((name) => findCommand(name, ".", env)));
  const missing = programs.filter((_, at) => !found[at]);
  if (missing.length === 0) return Object.fromEntries(programs.map((name, at) => [name, found[at]])) as Programs;
  throw new Error(`The sandbox cannot start without ${missing.join(", ")}. ${adviceFor(platform)} ${PATH_ADVICE}`);
}
