import * as vscode from "vscode";
import { logged } from "../../base/log.ts";
import { messageOf } from "../../core/errors.ts";
import { exportFileName, exportMarkdown } from "../../core/history/export.ts";
import { type Summary, titleOf, toTitle, workIdOf } from "../../core/history/summary.ts";
import { plain } from "../../core/plain-text.ts";
import { realOrGiven } from "../../host/files/paths.ts";
import { closeSession, deleteAgentsCopy, deleteSession } from "../../host/history/actions.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import { leftAgentSessions } from "../../host/rewind/actions.ts";
import { endsWith } from "../../host/running/left-running.ts";
import { type DeriveParts, derive } from "../../host/work/derive.ts";
import { homeOf, projectOf, readRecord } from "../../host/worktrees/record.ts";
import { Worktree } from "../../host/worktrees/worktree.ts";
import { pickAgent } from "../agents/pick-agent.ts";
import { onSessionId } from "../chat/active-session.ts";
import { askInDialog } from "../dialog.ts";
import { busy, cancellable } from "../progress.ts";
import { askText } from "../quick-input.ts";
import { confirmEnding, withWhatEnds } from "../running/register.ts";
import { describeUnapplied } from "../worktrees/actions.ts";
import type { HistoryUi } from "./opening.ts";

type Parts = HistoryUi & DeriveParts & { reviews: Reviews };
type Action = (summary: Summary, ui: Parts) => Promise<unknown>;

const actions: Record<string, Action> = {
  renameSession: rename,
  pinSession: ({ id }, { history }) => history.describe(id, { pinned: true }),
  unpinSession: ({ id }, { history }) => history.describe(id, { pinned: undefined }),
  closeSession: close,
  deleteSession: remove,
  forkSession: fork,
  continueWithAgent: handOver,
  exportSession: save,
};

export function sessionCommands(ui: Parts): Record<string, (...args: unknown[]) => Promise<unknown>> {
  const command = (action: Action) =>
    onSessionId(ui.history.sessions, async (id) => action(await ui.history.summaryOf(id), ui));
  return Object.fromEntries(Object.entries(actions).map(([name, action]) => [name, command(action)]));
}

async function rename(summary: Summary, { history, chats }: HistoryUi): Promise<void> {
  const prompt = "Leave it empty to follow the agent's title.";
  const typed = await askText({ title: "Rename Session", value: titleOf(summary), prompt });
  if (typed === undefined) return;
  const name = toTitle(typed);
  await history.describe(summary.id, { name });
  await chats.retitle(summary.id);
  const live = history.sessions.get(summary.id)?.live;
  // Our name stands whatever the agent makes of it.
  if (name) live?.connection.setTitle?.(live.sessionId, name).catch(logged("The agent did not take the title"));
}

async function close(summary: Summary, { history: { sessions } }: HistoryUi): Promise<void> {
  const session = sessions.get(summary.id);
  if (!session) return;
  if (session.turn || session.ownWork) {
    const message = plain(`${summary.agentName} is still working in “${titleOf(summary)}”.`);
    const detail = await withWhatEnds("Closing stops the turn. The transcript is kept.", [session]);
    if (!(await askInDialog({ message, detail, buttons: ["Stop and Close"] }))) return;
  } else {
    const commands = await endsWith(session);
    if (commands.length > 0 && !(await confirmEnding("Close", commands))) return;
  }
  await busy("Closing the session", () => closeSession(sessions, session));
}

async function remove(summary: Summary, { history }: HistoryUi): Promise<void> {
  const { id, agentName, agentSessionId, agentDeletes } = summary;
  const earlier = agentDeletes
    ? leftAgentSessions(await busy("Reading the session", () => history.threadOf(id)), id)
    : [];
  const both = agentDeletes && (agentSessionId !== undefined || earlier.length > 0);
  const theirs = both
    ? `${agentName}'s own copy is deleted too, unless you keep it.`
    : `${agentName} offers no way to delete its own copy, so any that it has stays.`;
  const isShared = history.summaries.some((other) => other.id !== id && workIdOf(other) === workIdOf(summary));
  const lost = isShared
    ? "Its changes and comments stay with the other sessions of this work. Its transcript and draft are"
    : "Its transcript, draft and checkpoints are";
  const detail = `${lost} deleted for good. Your files stay as they are.${agentSessionId || both ? `\n\n${theirs}` : ""}`;
  const home = vscode.workspace.isTrusted ? homeOf(summary.cwd) : undefined;
  const unapplied = home && readRecord(home) && (await describeUnapplied(new Worktree(home)));
  const worktree = unapplied ? `\n\nIts worktree stays, in Manage Worktrees. ${unapplied}` : "";
  const buttons = both ? ["Delete", "Delete, but Keep the Agent's Copy"] : ["Delete"];
  const chosen = await askInDialog({
    message: plain(`Delete “${titleOf(summary)}”?`),
    detail: await withWhatEnds(detail + worktree, [history.sessions.get(id)]),
    buttons,
  });
  if (!chosen) return;
  await busy("Deleting the session", () => deleteSession(history, id));
  if (!both || chosen !== "Delete") return;
  await cancellable(`Deleting ${agentName}'s copy`, (signal) =>
    deleteAgentsCopy(history.sessions, summary, signal, earlier).catch((error) => {
      const reason = history.masker.text(messageOf(error));
      throw new Error(`The session is deleted here, but ${agentName} kept its own copy. ${reason}`);
    }),
  );
}

async function fork({ id }: Summary, ui: Parts): Promise<void> {
  const session = await busy("Forking the session", () => derive(ui, id, { why: "fork" }));
  ui.chats.show(session);
  void session.tryStart();
}

async function handOver({ id }: Summary, ui: Parts): Promise<void> {
  ui.history.sessions.get(id)?.features.continuing.checkCanMove();
  const agentId = await pickAgent(ui.catalog, "Continue with Another Agent");
  if (agentId !== undefined)
    ui.chats.show(await busy("Reading the session", () => derive(ui, id, { why: "continue", agentId })));
}

async function save(summary: Summary, { history, reviews }: Parts): Promise<void> {
  // In a worktree, the file would count as the agent's work.
  const defaultUri = vscode.Uri.joinPath(vscode.Uri.file(projectOf(summary.cwd)), exportFileName(summary));
  const uri = await vscode.window.showSaveDialog({
    title: "Export Session",
    defaultUri,
    filters: { Markdown: ["md"] },
  });
  if (!uri) return;
  const thread = await busy("Reading the session", () => history.threadOf(summary.id));
  const bytes = Buffer.from(exportMarkdown(summary, thread, history.masker));
  await reviews.events.byPerson([await realOrGiven(uri.fsPath)], async () => vscode.workspace.fs.writeFile(uri, bytes));
  await vscode.commands.executeCommand("vscode.open", uri);
}
