// The oldest editor that package.json claims. conda-forge has no code-server this old, so it comes from npm.
import { existsSync } from "node:fs";
import { mkdir, rm, symlink, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { cache } from "../paths.mjs";
import { run } from "../run.mjs";

/** It holds VS Code 1.100.3. */
const VERSION = "4.100.3";
const prefix = join(cache, `code-server-${VERSION}`);

/** It lacks `--reconnection-grace-time`, and names its themes differently. */
export const OLDEST_EDITOR = join(prefix, "node_modules/.bin/code-server");

/** Installs it once, and resolves to the path of its program. */
export async function installOldestEditor() {
  const done = join(prefix, "installed");
  if (!existsSync(done)) {
    if (!process.version.startsWith("v20.")) {
      throw new Error(`code-server ${VERSION} needs Node 20, and this is ${process.version}. Run this with Node 20.`);
    }
    console.log(`Installing code-server ${VERSION} in ${prefix}…`);
    await rm(prefix, { recursive: true, force: true });
    await mkdir(prefix, { recursive: true });
    await install();
    await writeFile(done, "");
  }
  return OLDEST_EDITOR;
}

/** Its own install scripts download programs from GitHub, so they are skipped, and what it cannot do without is built. */
async function install() {
  const npm = (cwd, ...args) => run("npm", [...args, "--prefix", cwd, "--no-audit", "--no-fund"], { cwd });
  const vscode = join(prefix, "node_modules/code-server/lib/vscode");
  await npm(prefix, "install", "--ignore-scripts", `code-server@${VERSION}`);
  for (const folder of [vscode, join(vscode, "extensions")])
    await npm(folder, "install", "--ignore-scripts", "--omit=dev");
  await symlink("node_modules", join(vscode, "node_modules.asar"));
  await npm(prefix, "rebuild", "argon2", "--build-from-source");
  await npm(vscode, "rebuild", "@vscode/spdlog", "native-watchdog");
}
