// Windows' own Node, run under Wine.
import { existsSync } from "node:fs";
import { join } from "node:path";
import which from "which";
import { cache } from "./paths.mjs";
import { run } from "./run.mjs";

const NODE = "nodejs=22";
const nodeFolder = join(cache, "windows-node");
const prefix = join(cache, "wine");

/** Wine's name for a file of this system. */
export const windowsPath = (path) => `Z:${path.replaceAll("/", "\\")}`;

/** None of the caller's variables reach it. Without the overrides, Wine would offer to download .NET and a browser. */
export const wineEnvironment = {
  PATH: process.env.PATH,
  HOME: prefix,
  LANG: "C.UTF-8",
  WINEPREFIX: prefix,
  WINEDEBUG: "-all",
  WINEDLLOVERRIDES: "mscoree,mshtml=",
  WINEPATH: windowsPath(nodeFolder),
};

function need(program, advice) {
  if (!which.sync(program, { nothrow: true })) throw new Error(`"${program}" is not on PATH. ${advice}`);
}

/** Installs what is missing, and resolves to the path of node.exe. */
export async function installWindowsNode() {
  if (!which.sync("wine", { nothrow: true }) && process.getuid?.() === 0) {
    console.log("Installing Wine…");
    const apt = ["-qq", "-o", "DPkg::Lock::Timeout=600"];
    const env = { ...process.env, DEBIAN_FRONTEND: "noninteractive" };
    await run("apt-get", [...apt, "update"]);
    await run("apt-get", [...apt, "install", "-y", "--no-install-recommends", "wine", "wine64"], { env });
  }
  need("wine", "On Debian: sudo apt-get install --no-install-recommends wine wine64");

  const node = join(nodeFolder, "node.exe");
  if (!existsSync(node)) {
    need("micromamba", "It installs Node for Windows from conda-forge.");
    const source = ["--platform", "win-64", "--override-channels", "-c", "conda-forge", "--no-deps", NODE];
    const env = { ...process.env, CONDA_OVERRIDE_WIN: "10" };
    await run("micromamba", ["create", "-y", "-q", "-p", nodeFolder, ...source], { env });
  }
  // The first command makes the prefix. Wine's background services would hold a pipe open.
  await run("wine", ["winecfg", "-v", "win10"], { env: wineEnvironment, stdio: "ignore" });
  return node;
}
