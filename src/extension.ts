import { homedir } from "node:os";
import { join } from "node:path";
import type * as vscode from "vscode";
import { registerAgents } from "./editor/agents/register.ts";
import { createAgentServices } from "./editor/agents/services.ts";
import { registerAlerts } from "./editor/alerts/register.ts";
import { Chats } from "./editor/chat/chats.ts";
import { Intents } from "./editor/chat/intents.ts";
import { registerMoving } from "./editor/chat/moving.ts";
import { registerChecks } from "./editor/checks/register.ts";
import { registerComments } from "./editor/comments/register.ts";
import { registerCommit } from "./editor/commit/register.ts";
import { registerComposer } from "./editor/composer/register.ts";
import { saveFiles, unsavedText } from "./editor/composer/unsaved-files.ts";
import { registerContext } from "./editor/context/register.ts";
import { registerSelection } from "./editor/context/selection.ts";
import { registerContinuing } from "./editor/continuing/register.ts";
import { storedChoices } from "./editor/controls/choices.ts";
import { confirmMode } from "./editor/controls/confirm-mode.ts";
import { registerControls } from "./editor/controls/register.ts";
import { registerEditHere } from "./editor/edit-here/register.ts";
import { registerEditorTools } from "./editor/editor-tools/register.ts";
import { registerElicitation } from "./editor/elicitation/register.ts";
import { Highlighter } from "./editor/follow/highlighter.ts";
import { registerFollow } from "./editor/follow/register.ts";
import { createStore, registerHistory } from "./editor/history/register.ts";
import { historySettings } from "./editor/history/settings.ts";
import { registerLog } from "./editor/log.ts";
import { registerMcp } from "./editor/mcp/register.ts";
import { registerOwnTerminal } from "./editor/own-terminal/register.ts";
import { registerPalette } from "./editor/palette/register.ts";
import { registerPermissions } from "./editor/permissions/register.ts";
import { createRuleBook } from "./editor/permissions/rule-stores.ts";
import { registerPullRequest } from "./editor/pull-request/register.ts";
import { createRelays, registerRelays } from "./editor/relay/register.ts";
import { createReviewServices, registerReview } from "./editor/review/register.ts";
import { registerRewind } from "./editor/rewind/register.ts";
import { confirmEnding, registerRunning } from "./editor/running/register.ts";
import { createSandboxParts } from "./editor/sandbox/parts.ts";
import { registerSandbox } from "./editor/sandbox/register.ts";
import { registerSecondOpinion } from "./editor/second-opinion/register.ts";
import { settings } from "./editor/settings.ts";
import { createSignIns, registerSignIn } from "./editor/sign-in/register.ts";
import { registerStatus } from "./editor/status/register.ts";
import { registerTraffic } from "./editor/traffic/register.ts";
import { registerTranscript } from "./editor/transcript/register.ts";
import { Snapshots } from "./editor/transcript/snapshots.ts";
import { registerUntil } from "./editor/until/register.ts";
import { registerUsage } from "./editor/usage/register.ts";
import { registerWorktrees } from "./editor/worktrees/register.ts";
import { createHost, type Host } from "./host/host.ts";
import { Keyboard } from "./host/permissions/keyboard.ts";
import { personalPromptFolders } from "./host/prompt-files/folders.ts";

let host: Host | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const agents = createAgentServices(context);
  const intents = new Intents();
  const snapshots = new Snapshots();
  const highlighter = new Highlighter();
  context.subscriptions.push(snapshots, highlighter);
  registerLog(context, intents, agents.masker);

  // What the host needs of the editor.
  const review = createReviewServices(context);
  const sandbox = createSandboxParts(context);
  const services = {
    ...agents,
    ...review,
    store: createStore(context, agents.masker),
    relays: createRelays(context, sandbox),
    rules: createRuleBook(context, agents.consent),
    mcp: registerMcp({ context, ...agents }),
    sandbox,
    signIns: createSignIns(agents),
    workbench: registerEditorTools({ context, intents, ...review }),
    elicitations: registerElicitation({ intents, ...agents }),
  };
  host = createHost({
    ...services,
    clientVersion: context.extension.packageJSON.version,
    choices: storedChoices(context.globalState),
    startTimeoutMs: () => settings.startTimeoutSeconds() * 1000,
    releaseAfterMs: () => historySettings.releaseAfterMinutes() * 60_000,
    saveFiles: (isWanted) => saveFiles(isWanted, (document) => review.documents.diskIsNewer(document)),
    unsavedText,
    confirmMode,
    confirmEnding,
    personalPrompts: personalPromptFolders(homedir(), join(context.globalStorageUri.fsPath, "..", "..")),
    showLocation: (location) => highlighter.show(location),
  });

  // What the editor shows of the host. Each feature names the few of these that it uses.
  const base = { context, intents, snapshots, highlighter, ...services, ...host };
  const parts = { ...base, chats: new Chats(base), keyboard: new Keyboard() };
  registerMoving(parts);
  registerHistory(parts);
  registerRelays(parts);
  registerReview(parts);
  registerRewind(parts);
  registerRunning(parts);
  registerAgents(parts);
  registerSignIn(parts);
  registerTraffic(parts);
  registerComposer(parts);
  registerContext(parts);
  registerOwnTerminal(parts);
  registerContinuing(parts);
  registerUntil(parts);
  registerAlerts(parts);
  registerUsage(parts);
  registerFollow(parts);
  registerPermissions(parts);
  registerSelection(parts);
  registerComments(parts);
  registerSecondOpinion(parts);
  registerEditHere(parts);
  registerChecks(parts);
  registerControls(parts);
  registerStatus(parts);
  registerPalette(parts);
  registerTranscript(parts);
  registerCommit({ ...parts, branchWorktree: registerWorktrees(parts) });
  registerPullRequest(parts);
  registerSandbox(parts);
}

export async function deactivate(): Promise<void> {
  await host?.shutDown();
}
