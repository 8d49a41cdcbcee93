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
import type { SessionServices } from "./host/sessions/services.ts";
import { Sessions } from "./host/sessions/sessions.ts";
import { Terminals } from "./host/terminals/terminals.ts";

let openSessions: Sessions | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const agentServices = createAgentServices(context);
  const { catalog, masker } = agentServices;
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
    requestPermission: (...args) => permissions.requestPermission(...args),
    terminals: (session) => new Terminals({ cwd: session.cwd, record: (event) => session.record(event) }),
    get elicit() {
      return elicitation.elicit;
    },
    get files() {
      return review.files;
    },
  };
  const sessions = new Sessions(services);
  const intents = new Intents();
  const chats = new Chats({ context, sessions, intents, catalog, restore: (id) => history.restore(id) });
  const parts = { context, sessions, intents, chats, services, ...agentServices };

  // Their steps before a prompt run in this order: the prompt is stored before the checkpoint is taken.
  const history = registerHistory(parts);
  const review = registerReview({ ...parts, ...{ history } });
  const agents = registerAgents(parts);
  const composer = registerComposer({ ...parts, ...{ history, review } });
  const elicitation = registerElicitation(parts);
  const permissions = registerPermissions({ ...parts, ...{ review } });
  registerChecks(parts);
  registerControls(parts);
  registerStatus(parts);
  registerTranscript(parts);
  openSessions = sessions;
}

export async function deactivate(): Promise<void> {
  await openSessions?.releaseAll();
}
