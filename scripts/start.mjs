import { randomBytes } from "node:crypto";
import { existsSync } from "node:fs";
import { cp, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { findEditor } from "./editor/find.mjs";
import { packageHelper } from "./editor/helper-extension.mjs";
import {
  commandLine,
  editorEnvironment,
  installPackages,
  quietSettings,
  settingsFile,
  writeSettings,
} from "./editor/profile.mjs";
import { serve, windowUrl } from "./editor/serve.mjs";
import { cache, root, vsix } from "./paths.mjs";
import { run } from "./run.mjs";

// Both are kept from one start to the next, with their agents and sessions.
const profile = join(cache, "start");
const portFile = join(profile, "port");
const project = join(profile, "sample");

async function start() {
  const editor = await findEditor();
  if (!existsSync(project)) await cp(join(root, "scripts/start/sample"), project, { recursive: true });
  if (!existsSync(settingsFile(profile))) await writeSettings(profile, quietSettings);
  await installPackages(editor, profile, [vsix, await packageHelper("scripts/start/opener", profile)]);
  console.log(`The sample project and the editor's profile are in ${profile}. Delete that folder to start afresh.`);

  const args = ["--disable-workspace-trust", project];
  if (editor.kind === "desktop") {
    await run(...commandLine(editor, profile, "--new-window", ...args), { env: editorEnvironment(), stdio: "inherit" });
    return;
  }
  const password = randomBytes(12).toString("base64url");
  const options = { password, args: process.stdout.isTTY ? ["--open", ...args] : args };
  // The browser keeps the editor's tabs and secrets by address, so the last port is used again unless it is taken.
  const port = existsSync(portFile) ? Number(await readFile(portFile, "utf8")) : 0;
  const server = await serve(editor, profile, { ...options, port }).catch(() => serve(editor, profile, options));
  await writeFile(portFile, new URL(server.url).port);
  console.log(`\nOpen ${windowUrl(server.url, project)}\nPassword: ${password}\nCtrl+C stops the editor.`);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) process.once(signal, server.stop);
  await server.exited;
}

await start().catch((error) => {
  console.error(error.message);
  process.exitCode = 1;
});
