import type * as vscode from "vscode";
import { registerAgents } from "./editor/agents/register.ts";
import { createAgentServices } from "./editor/agents/services.ts";
import { Chats } from "./editor/chat/chats.ts";
import { Intents } from "./editor/chat/intents.ts";
import { registerChecks } from "./editor/checks/register.ts";
import { registerComposer } from "./editor/composer/register.ts";
import { storedChoices } from "./editor/controls/choices.ts";
import { registerControls } from "./editor/controls/register.ts";
import { registerElicitation } from "./editor/elicitation/register.ts";
import { registerHistory } from "./editor/history/register.ts";
import { registerPermissions } from "./editor/permissions/register.ts";
import { registerReview } from "./editor/review/register.ts";
import { settings } from "./editor/settings.ts";
import { registerStatus } from "./editor/status/register.ts";
import { registerTranscript } from "./editor/transcript/register.ts";
import { Snapshots } from "./editor/transcript/snapshots.ts";
import type { SessionServices } from "./host/sessions/services.ts";
import { Sessions } from "./host/sessions/sessions.ts";
import { Terminals } from "./host/terminals/terminals.ts";

let shutDown: (() => Promise<unknown>) | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const agentServices = createAgentServices(context);
  const { catalog, masker } = agentServices;
  const intents = new Intents();
  // Sessions call the features, and the features attach to sessions, so each service is looked up when it is used.
  const services: SessionServices = {
    clientVersion: context.extension.packageJSON.version,
    masker,
    choices: storedChoices(context.globalState),
    startTimeoutMs: () => settings.startTimeoutSeconds() * 1000,
    agentName: (agentId) => catalog.find(agentId)?.name ?? agentId,
    launch: (agentId, cwd) => catalog.resolve(agentId, cwd),
    signIn: (...args) => agents.signIn(...args),
    mcpServers: (...args) => composer.mcpServers(...args),
    requestPermission: (...args) => permissions.requests.ask(...args),
    terminals: (session, withdrawn) =>
      new Terminals({
        cwd: session.cwd,
        record: (event) => session.record(event),
        authorize: (request) => permissions.guard.checkCommand(session, request, withdrawn()),
      }),
    files: (session, withdrawn) => permissions.guard.files(session, review.files(session), withdrawn),
    ...registerElicitation({ intents }),
  };
  const sessions = new Sessions(services);
  const chats = new Chats({ context, sessions, intents, catalog, restore: (id) => history.restore(id) });
  const snapshots = new Snapshots();
  context.subscriptions.push(snapshots);
  // Each feature names the few of these that it uses.
  const parts = { context, sessions, intents, chats, snapshots, ...agentServices };

  const history = registerHistory(parts);
  const review = registerReview({ ...parts, history });
  const agents = registerAgents(parts);
  const composer = registerComposer({ ...parts, history, review });
  const permissions = registerPermissions({ ...parts, review });
  registerChecks(parts);
  registerControls(parts);
  registerStatus(parts);
  registerTranscript(parts);
  shutDown = () => Promise.all([sessions.releaseAll(), history.shutDown()]);
}

export async function deactivate(): Promise<void> {
  await shutDown?.();
}
