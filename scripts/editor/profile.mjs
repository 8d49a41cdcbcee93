import { mkdir, readFile, writeFile } from "node:fs/promises";
import { join } from "node:path";
import { applyEdits, modify } from "jsonc-parser";
import { run } from "../run.mjs";

/** Keeps the editor off the network, and its own welcome pages and chat out of the way. */
export const quietSettings = {
  "chat.disableAIFeatures": true,
  "extensions.autoCheckUpdates": false,
  "extensions.ignoreRecommendations": true,
  "json.schemaDownload.enable": false,
  "npm.fetchOnlinePackageInfo": false,
  "telemetry.telemetryLevel": "off",
  "typescript.disableAutomaticTypeAcquisition": true,
  "update.mode": "none",
  "workbench.enableExperiments": false,
  "workbench.secondarySideBar.defaultVisibility": "hidden",
  "workbench.startupEditor": "none",
};

/** The command line of `editor`, with all its state kept in the folder `profile`. */
export function commandLine(editor, profile, ...args) {
  const folders = ["--user-data-dir", join(profile, "data"), "--extensions-dir", join(profile, "extensions")];
  const config = editor.kind === "server" ? ["--config", join(profile, "config.yaml")] : [];
  return [editor.cli[0], [...editor.cli.slice(1), ...folders, ...config, ...args]];
}

/** Without the variables by which a terminal inside an editor would send our commands to that editor. */
export function editorEnvironment(additions = {}) {
  const own = Object.entries(process.env).filter(([name]) => !/^(VSCODE_|ELECTRON_|CODE_SERVER_|PORT$)/.test(name));
  return { ...Object.fromEntries(own), EXTENSIONS_GALLERY: "{}", ...additions };
}

export async function installPackages(editor, profile, packages) {
  const args = packages.flatMap((file) => ["--install-extension", file]);
  await run(...commandLine(editor, profile, ...args, "--force"), { env: editorEnvironment() });
}

export function settingsFile(profile) {
  return join(profile, "data", "User", "settings.json");
}

/** Changes the given user settings and keeps the rest. `undefined` removes one. */
export async function writeSettings(profile, settings) {
  const file = settingsFile(profile);
  await mkdir(join(file, ".."), { recursive: true });
  let text = await readFile(file, "utf8").catch(() => "{}");
  for (const [name, value] of Object.entries(settings)) {
    text = applyEdits(text, modify(text, [name], value, { formattingOptions: { insertSpaces: true, tabSize: 2 } }));
  }
  await writeFile(file, text);
}
