// Installs the dependencies if they are missing or differ from the lock file. It runs before any exists.
import { execSync } from "node:child_process";
import { existsSync, lstatSync, readFileSync } from "node:fs";

const read = (path) => (existsSync(path) ? JSON.parse(readFileSync(path, "utf8")) : undefined);
const locked = read("package-lock.json").packages;
const current = Object.keys(locked[""].devDependencies)
  .map((name) => `node_modules/${name}`)
  .every((folder) => read(`${folder}/package.json`)?.version === locked[folder].version);

// `npm ci` would empty the folder that a link points to, and that is another checkout's.
const linked = lstatSync("node_modules", { throwIfNoEntry: false })?.isSymbolicLink();

if (!current && !linked) execSync("npm ci --include=dev --ignore-scripts --no-audit --no-fund", { stdio: "inherit" });
