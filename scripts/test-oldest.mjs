// Runs the extension-host suite and the first-run spec on the oldest editor that package.json claims.
import spawn from "cross-spawn";
import { installOldestEditor } from "./editor/oldest.mjs";
import { root } from "./paths.mjs";

const env = { ...process.env, ACP_HOST_EDITOR: await installOldestEditor() };
const specs = process.argv.length > 2 ? process.argv.slice(2) : ["extension-host", "first-run"];
process.exitCode =
  spawn.sync("npx", ["playwright", "test", ...specs], { cwd: root, env, stdio: "inherit" }).status ?? 1;
