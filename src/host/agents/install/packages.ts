import { readdir, readFile, writeFile } from "node:fs/promises";
import { join, parse, posix } from "node:path";
import satisfies from "semver/functions/satisfies.js";
import validRange from "semver/ranges/valid.js";
import { describeExit, findCommand, PATH_ADVICE, startProcess } from "../../../platform/process.ts";
import type { InstallContext, InstallPlan } from "./plan.ts";

type PackagePlan = Extract<InstallPlan, { spec: string }>;

/** Installs an npm package into `folder`, and gives the path of its program. */
export async function installNpmPackage(plan: PackagePlan, folder: string, progress: InstallContext): Promise<string> {
  const { agent, name, spec } = plan;
  for (const tool of ["node", "npm"]) await need(tool, `${agent.name} needs Node.js with npm`);
  // Without a package.json here, npm would take a folder further up for the project.
  // From version 12, npm runs only the install scripts that this file allows.
  await writeFile(join(folder, "package.json"), JSON.stringify({ private: true, allowScripts: { [name]: true } }));
  const run = runner(folder, progress, { npm_config_update_notifier: "false" });

  progress.report("Checking the version of Node.js");
  const [range, node] = await Promise.all([run("npm", "view", spec, "engines.node"), run("node", "--version")]);
  if (range && validRange(range) && !satisfies(node, range, { includePrerelease: true })) {
    throw new Error(`${agent.name} needs Node.js ${range}, and the one on PATH is ${node}. ${AFTER_INSTALLING}`);
  }

  progress.report(`npm install ${spec}`);
  await run("npm", "install", "--save-exact", "--no-audit", "--no-fund", "--loglevel=error", spec);
  const { bin = {}, scripts = {} } = JSON.parse(
    await readFile(join(folder, "node_modules", name, "package.json"), "utf8"),
  );
  const hasScript = ["preinstall", "install", "postinstall"].some((step) => step in scripts);
  if (hasScript && (await run("npm", "config", "get", "ignore-scripts")) === "true") {
    const advice = "Turn that off for this install, or install it yourself and add it with Custom Command….";
    throw new Error(`${agent.name} needs its install script, and your npm has ignore-scripts on. ${advice}`);
  }
  const program = chooseProgram(plan, typeof bin === "string" ? [posix.basename(name)] : Object.keys(bin));
  return join(folder, "node_modules", ".bin", process.platform === "win32" ? `${program}.cmd` : program);
}

/** Installs a Python package into `folder`, and gives the path of its program. */
export async function installUvPackage(plan: PackagePlan, folder: string, progress: InstallContext): Promise<string> {
  await need("uv", `${plan.agent.name} needs uv, the Python package manager`);
  const programs = join(folder, "bin");
  const run = runner(folder, progress, { UV_TOOL_DIR: join(folder, "tools"), UV_TOOL_BIN_DIR: programs });
  progress.report(`uv tool install ${plan.spec}`);
  await run("uv", "tool", "install", plan.spec);
  return join(programs, chooseProgram(plan, await readdir(programs)));
}

const AFTER_INSTALLING = `Install it and try again. ${PATH_ADVICE}`;

async function need(tool: string, reason: string): Promise<void> {
  if (!(await findCommand(tool))) throw new Error(`${reason}, and "${tool}" is not on PATH. ${AFTER_INSTALLING}`);
}

/** The program that has the package's name, as npx and uvx would choose, or else the first. */
function chooseProgram({ name, spec }: PackagePlan, programs: string[]): string {
  const program = programs.find((file) => parse(file).name === posix.basename(name)) ?? programs[0];
  if (!program) throw new Error(`The package ${spec} has no program to run.`);
  return program;
}

/** Gives a function that runs a program to its end, and resolves to the end of its stdout. */
function runner(cwd: string, { signal, env: shared }: InstallContext, env: Record<string, string>) {
  return async (command: string, ...args: string[]): Promise<string> => {
    const child = await startProcess({ command, args, cwd, env: { NO_COLOR: "1", ...shared, ...env } });
    const output = { stdout: "", stderr: "" };
    for (const stream of ["stdout", "stderr"] as const) {
      child[stream].setEncoding("utf8").on("data", (text: string) => {
        output[stream] = (output[stream] + text).slice(-1500);
      });
    }
    child.stdin.end();
    const stop = (): Promise<void> => child.stop(0);
    signal.addEventListener("abort", stop);
    if (signal.aborted) await stop();
    const exit = await child.exited;
    signal.removeEventListener("abort", stop);
    if (exit.code === 0) return output.stdout.trim();
    await stop();
    throw new Error(`"${command} ${args[0]}" failed with ${describeExit(exit)}.\n${output.stderr.trim()}`);
  };
}
