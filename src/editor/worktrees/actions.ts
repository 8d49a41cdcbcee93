import { basename } from "node:path";
import * as vscode from "vscode";
import { oneToALine } from "../../core/and-more.ts";
import { draftBranchName } from "../../core/commit/branch-name.ts";
import { plain } from "../../core/plain-text.ts";
import type { OpenSession, OpenSessions } from "../../host/features.ts";
import { type AskAboutRunning, type AskAboutTheirs, applyToWorkspace } from "../../host/worktrees/apply.ts";
import { type BranchResult, createBranch } from "../../host/worktrees/branch.ts";
import { isProjectThere } from "../../host/worktrees/project.ts";
import { homeOf } from "../../host/worktrees/record.ts";
import { checkWayOut } from "../../host/worktrees/session-worktree.ts";
import { unapplied } from "../../host/worktrees/unapplied.ts";
import { noticeOf, wordsFor } from "../../host/worktrees/wording.ts";
import type { Worktree } from "../../host/worktrees/worktree.ts";
import { askInDialog } from "../dialog.ts";
import { busy, cancellable } from "../progress.ts";
import { askText, pickItem } from "../quick-input.ts";
import { withWhatEnds } from "../running/register.ts";
import { showWorktreeDiff } from "./diffs.ts";
import type { WorktreeUi } from "./parts.ts";
import { setUp, setupCommandOf } from "./start.ts";

/** A worktree can outlive its sessions, so each action but Apply does without one. */
export type Action = (worktree: Worktree, ui: WorktreeUi, session?: OpenSession) => unknown;

export function sessionsIn({ home }: Worktree, sessions: OpenSessions): OpenSession[] {
  return sessions.all().filter(({ cwd }) => homeOf(cwd) === home);
}

/** No agent may be at work in it, in any window, and what the person has typed there counts too. */
async function settle(worktree: Worktree, sessions: OpenSessions): Promise<void> {
  const working = sessionsIn(worktree, sessions).find(({ turn, ownWork }) => turn ?? ownWork);
  if (working) throw new Error(`${working.agentName} is still working in this worktree. Wait, or stop the turn.`);
  await worktree.requireRest();
  for (const document of vscode.workspace.textDocuments) {
    const isThere = document.uri.scheme === "file" && homeOf(document.fileName) === worktree.home;
    if (isThere && document.isDirty && !(await document.save()))
      throw new Error(`${basename(document.fileName)} has unsaved edits in this worktree. Save or revert it first.`);
  }
}

/** Asks where the project is now. */
export const locate: Action = async (worktree) => {
  const { project } = worktree.record;
  const folders = (vscode.workspace.workspaceFolders ?? []).map(({ uri }) => uri);
  const choices = [
    ...folders.map((uri) => ({ label: plain(uri.fsPath), uri })),
    { label: "$(folder-opened) Another Folder…", uri: undefined },
  ];
  const title = plain(`The project is no longer in ${project}`);
  const chosen = await pickItem(choices, { title, placeHolder: "Where is it now?", ignoreFocusOut: true });
  const options = { canSelectFolders: true, canSelectFiles: false, title };
  const folder = chosen && (chosen.uri ?? (await vscode.window.showOpenDialog(options))?.[0]);
  if (folder) await worktree.moveTo(folder.fsPath);
};

/** Whether its work can be taken to the project now. It asks where a project is that has moved. */
export async function isReady(worktree: Worktree, ui: WorktreeUi): Promise<boolean> {
  await settle(worktree, ui.history.sessions);
  if (!isProjectThere(worktree.record)) await locate(worktree, ui);
  return isProjectThere(worktree.record);
}

export async function askAboutEntangled(names: string[]): Promise<boolean> {
  const message = "Put your own uncommitted changes to these files on the branch too?";
  const detail = `The work builds on changes that you had not committed when the worktree began:\n${oneToALine(names)}`;
  return Boolean(await askInDialog({ message, detail, buttons: ["Include Them"] }));
}

const askAboutTheirs: AskAboutTheirs = async (names) => {
  const message = "Keep your own changes to these files?";
  const detail = `The worktree had them, and they are gone from it, as after git stash, reset, checkout or revert:\n${oneToALine(names)}`;
  const answer = await askInDialog({ message, detail, buttons: ["Keep Mine", "Remove Them"] });
  return answer === undefined ? undefined : answer === "Keep Mine" ? "keep" : "remove";
};

/** Unlike the list above the composer, this has what the agent has committed too. */
export const changes: Action = (worktree, { texts }) => showWorktreeDiff(texts, "Changes in the worktree", worktree);

async function askAboutRunning(names: string[]): Promise<string | undefined> {
  const message = "Apply files that can run by themselves?";
  const detail = `Outside the sandbox, your editor, an agent, git or an install may run what these say. Read them first:\n${oneToALine(names)}`;
  // Enter presses the first button.
  return askInDialog({ message, detail, buttons: ["Show Changes", "Apply"] });
}

export const apply: Action = async (worktree, ui, given) => {
  const { chats } = ui;
  if (!(await isReady(worktree, ui))) return;
  const session = given ?? chats.create({ cwd: worktree.cwd });
  let answer: string | undefined;
  const mayRun: AskAboutRunning = async (names) => {
    answer = await askAboutRunning(names);
    return answer === "Apply";
  };
  const result = await busy("Applying to the workspace", () =>
    applyToWorkspace(session.features.worktree?.worktree ?? worktree, session.features.review, askAboutTheirs, mayRun),
  );
  // The worktree is locked while Apply asks.
  if (answer === "Show Changes") await changes(worktree, ui);
  if (!result) return;
  session.record({ type: "notice", ...noticeOf(result) });
  chats.show(session, { preserveFocus: true });
};

export const branch: Action = async (worktree, ui, session) => {
  const { history } = ui;
  if (!(await isReady(worktree, ui))) return;
  const title = history.masker.text(session?.title ?? "Work from a worktree");
  const value = worktree.branch ?? draftBranchName(title, []);
  const prompt = "The branch gets the worktree's work. Your own checkout stays as it is.";
  const name = (await askText({ title: "Create Branch", value, prompt }))?.trim();
  if (!name) return;
  const create = (withEntangled: boolean): Promise<BranchResult> =>
    busy("Creating the branch", () => createBranch(worktree, name, title, { withEntangled }));
  let result = await create(false);
  if (result.outcome === "entangled" && (await askAboutEntangled(result.names))) result = await create(true);
  if (result.outcome !== "made") return;
  await session?.features.worktree?.refresh();
  const squashed = result.squashed
    ? " The agent's commits held uncommitted work of yours, so they became one without it."
    : "";
  void vscode.window.showInformationMessage(
    plain(`The work is on the branch ${name}. Your own checkout is as it was.${squashed}`),
  );
};

export const terminal: Action = ({ cwd }) => {
  checkWayOut(cwd, "A terminal");
  vscode.window.createTerminal({ name: "Worktree", cwd }).show();
};

export const window: Action = ({ cwd }) => {
  checkWayOut(cwd, "A window's tasks and extensions");
  return vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(cwd), { forceNewWindow: true });
};

export const remove: Action = async (worktree, { history: { sessions } }) => {
  await settle(worktree, sessions);
  const kept = "Its files are stored first, but for node_modules, .venv and __pycache__, so it can be brought back.";
  const detail = await withWhatEnds(`${await describeUnapplied(worktree)}\n\n${kept}`, sessionsIn(worktree, sessions));
  if (!(await askInDialog({ message: "Delete this worktree?", detail, buttons: ["Delete"] }))) return;
  await leaving(worktree, sessions, () => worktree.remove());
};

export const forget: Action = async (worktree, { history: { sessions } }) => {
  const existed = worktree.exists;
  const lost =
    "Its stored files and the agent's commits go too, with ignored files such as .env. This cannot be undone.";
  const detail = await withWhatEnds(`${await describeUnapplied(worktree)}\n\n${lost}`, sessionsIn(worktree, sessions));
  // Enter presses the first button.
  const buttons = ["Keep It", "Delete for Good"];
  if ((await askInDialog({ message: "Delete this worktree for good?", detail, buttons })) !== buttons[1]) return;
  if (worktree.exists && !existed)
    throw new Error("This worktree has been brought back meanwhile, and was left as it is.");
  await leaving(worktree, sessions, () => worktree.forget());
};

export const restore: Action = async (worktree, ui, session) => {
  if (worktree.exists) return;
  const { history } = ui;
  const command = await setupCommandOf(worktree.record.project, ui);
  await cancellable("Bringing the worktree back", (signal) => worktree.restore(signal));
  if (!worktree.exists) return;
  for (const each of sessionsIn(worktree, history.sessions)) {
    void each.features.worktree?.refresh();
    // An agent that still runs has the folder that was deleted.
    if (each.live || each.failure) void each.restart();
  }
  await setUp(session ? [session] : [], command);
};

async function leaving(worktree: Worktree, sessions: OpenSessions, work: () => Promise<void>): Promise<void> {
  const there = sessionsIn(worktree, sessions);
  await busy("Deleting the worktree", async () => {
    await Promise.all(there.map((session) => session.release()));
    await Promise.all(there.map(({ features }) => features.worktree?.idle()));
    await work();
  });
  await Promise.all(there.map(({ features }) => features.worktree?.refresh()));
}

export async function describeUnapplied(worktree: Worktree): Promise<string> {
  if (!worktree.isWhole) return "It is only half there, and holds no work.";
  if (worktree.record.version === 1 && !isProjectThere(worktree.record))
    return `Its project is no longer in ${worktree.record.repository}, so any of its files may not be applied.`;
  return wordsFor(await busy("Reading the worktree", () => unapplied(worktree)));
}
