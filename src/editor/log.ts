import * as vscode from "vscode";
import { log, logTo } from "../base/log.ts";
import type { Masker } from "../core/masker.ts";
import type { Intents } from "./chat/intents.ts";
import { registerCommands } from "./commands.ts";

export function registerLog(context: vscode.ExtensionContext, intents: Intents, masker: Masker): void {
  const channel = vscode.window.createOutputChannel("ACP Host", { log: true });
  logTo((level, line) => channel[level](masker.text(line)));
  // The channel throws once it is disposed, and sessions are still ending then.
  context.subscriptions.push({ dispose: () => logTo(undefined) }, channel);
  const { appName } = vscode.env;
  log.info(
    `ACP Host ${context.extension.packageJSON.version}, ${appName} ${vscode.version}, ${process.platform}-${process.arch}.`,
  );
  const showLog = (): void => channel.show();
  registerCommands(context, { showLog });
  intents.handle({ showLog });
}
