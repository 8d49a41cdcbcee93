import { basename } from "node:path";
import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import { counted } from "../../core/transcript/excerpts.ts";
import type { OpenSession, OpenSessions } from "../../host/features.ts";
import { applyToWorkspace, unapplied } from "../../host/worktrees/apply.ts";
import { createBranch } from "../../host/worktrees/branch.ts";
import { homeOf } from "../../host/worktrees/record.ts";
import { checkWorktree } from "../../host/worktrees/session-worktree.ts";
import type { Worktree } from "../../host/worktrees/worktree.ts";
import { askInDialog } from "../dialog.ts";
import { askText } from "../quick-input.ts";
import { busy, cancellable, commandOf, type WorktreeUi } from "./parts.ts";
import { setUp } from "./start.ts";

const NAMES_SHOWN = 12;

/** A worktree can outlive its sessions, so each action but Apply does without one. */
export type Action = (worktree: Worktree, ui: WorktreeUi, session?: OpenSession) => unknown;

export function sessionsIn({ home }: Worktree, sessions: OpenSessions): OpenSession[] {
  return sessions.all().filter(({ cwd }) => homeOf(cwd) === home);
}

/** No agent may be at work in it, and what the person has typed there counts too. */
async function settle(worktree: Worktree, sessions: OpenSessions): Promise<void> {
  const working = sessionsIn(worktree, sessions).find(({ turn }) => turn);
  if (working) throw new Error(`${working.agentName} is still working in this worktree. Wait, or stop the turn.`);
  for (const document of vscode.workspace.textDocuments) {
    const isThere = document.uri.scheme === "file" && homeOf(document.fileName) === worktree.home;
    if (isThere && document.isDirty && !(await document.save()))
      throw new Error(`${basename(document.fileName)} has unsaved edits in this worktree. Save or revert it first.`);
  }
}

export const apply: Action = async (worktree, { history, chats }, given) => {
  await settle(worktree, history.sessions);
  const session = given ?? chats.create({ cwd: worktree.cwd });
  const result = await busy("Applying to the workspace", () => applyToWorkspace(worktree, session.features.review));
  if (!result) return;
  const { files, skipped } = result;
  const title = files > 0 ? `Applied ${counted(files, "file")} to the workspace.` : "There is nothing new to apply.";
  const left = listed(skipped.map(({ name, reason }) => `${name} was left out: ${reason}.`));
  const detail = [files > 0 && "Undo Last Turn takes it back.", left].filter(Boolean).join("\n");
  session.record({ type: "notice", severity: left ? "warning" : "info", title, detail });
  chats.show(session, { preserveFocus: true });
};

export const branch: Action = async (worktree, { history }, session) => {
  await settle(worktree, history.sessions);
  const title = history.masker.text(session?.title ?? "Work from a worktree");
  const value = (title.toLowerCase().match(/[\p{L}\p{N}]+/gu) ?? []).slice(0, 5).join("-");
  const prompt = "The branch gets all of the worktree, with the uncommitted work of yours that it began with.";
  const name = (await askText({ title: "Create Branch", value, prompt }))?.trim();
  if (!name) return;
  await busy("Creating the branch", () => createBranch(worktree, name, title));
  void vscode.window.showInformationMessage(
    plain(`The work is on the branch ${name}. Your own checkout is as it was.`),
  );
};

export const terminal: Action = ({ cwd }) => {
  checkWorktree(cwd);
  vscode.window.createTerminal({ name: "Worktree", cwd }).show();
};

export const window: Action = ({ cwd }) => {
  checkWorktree(cwd);
  return vscode.commands.executeCommand("vscode.openFolder", vscode.Uri.file(cwd), { forceNewWindow: true });
};

export const remove: Action = async (worktree, { history: { sessions } }, session) => {
  await settle(worktree, sessions);
  const kept = "Its files are stored first, but for node_modules, .venv and __pycache__, so it can be brought back.";
  const detail = `${await describeUnapplied(worktree, session)}\n\n${kept}`;
  if (!(await askInDialog({ message: "Delete this worktree?", detail, buttons: ["Delete"] }))) return;
  await leaving(worktree, sessions, () => worktree.remove());
};

export const forget: Action = async (worktree, { history: { sessions } }, session) => {
  const lost =
    "Its stored files and the agent's commits go too, with ignored files such as .env. This cannot be undone.";
  const detail = `${await describeUnapplied(worktree, session)}\n\n${lost}`;
  // Enter presses the first button.
  const buttons = ["Keep It", "Delete for Good"];
  if ((await askInDialog({ message: "Delete this worktree for good?", detail, buttons })) !== buttons[1]) return;
  if (worktree.exists) throw new Error("This worktree has been brought back meanwhile, and was left as it is.");
  await leaving(worktree, sessions, () => worktree.forget());
};

export const restore: Action = async (worktree, { history, consent }, session) => {
  if (worktree.exists) return;
  const command = await commandOf("setupCommand", worktree.record.project, consent);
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
    await work();
  });
  await Promise.all(there.map(({ features }) => features.worktree?.refresh()));
}

export async function describeUnapplied(worktree: Worktree, session: OpenSession | undefined): Promise<string> {
  const { changes, nested, to } = await busy("Reading the worktree", () =>
    unapplied(worktree, session?.features.review),
  );
  const names = [...changes.map(({ name }) => name), ...nested];
  if (names.length === 0) return "It has no changes that are not applied.";
  const { branch } = worktree.record;
  const onBranch = branch?.trees.join() === to.join() ? `, but on the branch ${branch.name}` : "";
  return `Not yet applied to the workspace${onBranch}:\n${listed(names)}`;
}

function listed(lines: string[]): string {
  const more = lines.length > NAMES_SHOWN ? [`and ${lines.length - NAMES_SHOWN} more`] : [];
  return [...lines.slice(0, NAMES_SHOWN).map((line) => line.replace(/\s/g, " ")), ...more].join("\n");
}
