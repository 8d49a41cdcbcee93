import * as vscode from "vscode";
import { logged } from "../../base/log.ts";
import type { OpenSession, OpenSessions } from "../../host/features.ts";
import type { Relays } from "../../host/relay/relays.ts";
import { fenceRepositories } from "../../host/sandbox/fence.ts";
import type { SandboxParts } from "../../host/sandbox/job.ts";
import { checkSystem, RUNTIME } from "../../host/sandbox/system.ts";
import { derive } from "../../host/work/derive.ts";
import { createWorktree } from "../../host/worktrees/create.ts";
import { installAgent } from "../agents/install-agent.ts";
import { pickAgent } from "../agents/pick-agent.ts";
import { loadStore } from "../agents/services.ts";
import { activeSession } from "../chat/active-session.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands } from "../commands.ts";
import { askInDialog } from "../dialog.ts";
import { pickFolder } from "../history/opening.ts";
import { cancellable } from "../progress.ts";
import { requireTrust, type WorktreeUi, worktreesFolder } from "../worktrees/parts.ts";
import { mayBegin, setUp, setupCommandOf } from "../worktrees/start.ts";

interface Parts extends WorktreeUi {
  sandbox: SandboxParts;
  intents: Intents;
  relays: Relays;
}

export function registerSandbox(parts: Parts): void {
  const { context, intents, history } = parts;
  context.subscriptions.push(createStatusItem(history.sessions), fenceEditorsGit(history.sessions));
  registerCommands(context, {
    newUnattendedTask: () => newUnattendedTask(parts),
    showSandbox: () => showReach(activeSession(history.sessions)),
    installSandbox: async () => {
      if (!(await isInstalled(parts))) return;
      for (const session of history.sessions.all())
        if (session.features.sandbox && session.failure) void session.restart();
    },
  });
  intents.handle({
    showSandbox: (_, session) => showReach(session),
    answerHost: ({ host, answer }, session) => session.features.sandbox?.hosts.answer(host, answer),
  });
}

/** The editor's git looks at a file when it is shown, which is after it opens, and at what is made in the workspace. */
function fenceEditorsGit(sessions: OpenSessions): vscode.Disposable {
  function fence(path = ""): void {
    try {
      fenceRepositories(path, process.env);
    } catch (error) {
      logged("The editor's git could not be kept from a sandbox's repositories")(error);
    }
  }
  for (const { fileName } of vscode.workspace.textDocuments) fence(fileName);
  return vscode.Disposable.from(
    vscode.workspace.onDidOpenTextDocument(({ fileName }) => fence(fileName)),
    sessions.onDidChangeActive(() => fence(sessions.active?.cwd)),
  );
}

function createStatusItem(sessions: OpenSessions): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("acpHost.sandbox", vscode.StatusBarAlignment.Right, 101);
  item.name = "ACP Host: Sandbox";
  item.text = "$(shield) Sandbox";
  item.tooltip = "This session is confined. Click to see what it can reach.";
  item.command = "acpHost.showSandbox";
  const show = (): void => (sessions.active?.features.sandbox ? item.show() : item.hide());
  return vscode.Disposable.from(item, sessions.onDidChangeActive(show));
}

async function newUnattendedTask(parts: Parts): Promise<void> {
  const { chats, catalog, history } = parts;
  requireTrust();
  if (!(await isInstalled(parts))) return;
  // The sandbox loads while the person chooses and the worktree is made.
  parts.relays.prepare(true);
  const title = "New Unattended Task";
  const agentId = await pickAgent(catalog, title);
  const project = agentId && (await pickFolder(title));
  if (!agentId || !project || !(await mayBegin(project))) return;
  const command = await setupCommandOf(project, parts);
  const worktree = await cancellable("Making a worktree", (signal, onProgress) =>
    createWorktree(worktreesFolder(), project, { signal, onProgress, confined: true }),
  );
  if (!worktree) return;
  const place = { cwd: worktree.cwd, additionalDirectories: [] };
  const session = await derive(parts, history.sessions.active?.id, { why: "unattended", agentId, place });
  chats.show(session);
  await setUp([session], command);
}

/** Offers to install the runtime if need be. Throws if the system lacks something else. */
async function isInstalled({ sandbox, context }: Parts): Promise<boolean> {
  await checkSystem();
  return (await sandbox.runtime()) !== undefined || installAgent((await loadStore(context)).installs, RUNTIME);
}

async function showReach({ agentName, features }: OpenSession): Promise<void> {
  if (!features.sandbox) throw new Error("This session is not in a sandbox. New Unattended Task… opens one that is.");
  const dialog = { message: `${agentName} is in a sandbox.`, detail: features.sandbox.reach };
  if (await askInDialog({ ...dialog, buttons: ["Edit Allowed Hosts"], severity: "Information" }))
    await vscode.commands.executeCommand("workbench.action.openSettings", "acpHost.sandbox.allowedHosts");
}
