import * as vscode from "vscode";
import { firstOf } from "../../core/and-more.ts";
import type { Masker } from "../../core/masker.ts";
import { plain } from "../../core/plain-text.ts";
import { draftCommitMessage } from "../../host/commit/message.ts";
import { type Staged, stageChanges } from "../../host/commit/stage.ts";
import type { EditHere } from "../../host/edit-here/edit-here.ts";
import type { OpenSession } from "../../host/features.ts";
import { workspaceFolders } from "../chat/chats.ts";
import type { Texts } from "../edits/texts.ts";
import type { OpenDocuments } from "../files/open-documents.ts";
import { chooseBranch } from "./branch.ts";
import { stageQuestions } from "./questions.ts";

const FILES_NAMED = 5;
/** The message that we last put in Source Control, by repository. */
const drafts = new Map<string, string>();

export interface CommitUi {
  documents: OpenDocuments;
  texts: Texts;
  masker: Masker;
  editHere: EditHere;
}

/** What we use of the built-in Git extension's API, version 1. */
interface GitExtension {
  enabled: boolean;
  getAPI(version: 1): { openRepository(root: vscode.Uri): Promise<GitRepository | null> };
}

interface GitRepository {
  inputBox: { value: string };
  status(): Promise<void>;
}

/** Stages and drafts. The person commits in Source Control, so their hooks, signing and identity apply. */
export async function commitChanges(session: OpenSession, ui: CommitUi, { onNewBranch = false } = {}): Promise<void> {
  const git = await vscode.extensions.getExtension<GitExtension>("vscode.git")?.activate();
  if (!git?.enabled)
    throw new Error("Committing needs the editor's Git extension. Turn on git.enabled, and try again.");
  const staged = await stageWork(session, ui);
  if (!staged) return;
  const { names, leftOut } = staged;
  const needsBranch = onNewBranch || names.length > 0;
  if (needsBranch && !(await chooseBranch(staged, ui.masker.text(session.title), onNewBranch))) return;
  if (names.length === 0)
    return void (
      onNewBranch ||
      leftOut.length > 0 ||
      vscode.window.showInformationMessage("This session has no changes to commit.")
    );

  const { top } = staged.repository;
  const repository = await git.getAPI(1).openRepository(await ui.documents.uriOf(top));
  if (!repository) throw new Error(`The changes are staged, but Source Control cannot open ${top}.`);
  const { inputBox } = repository;
  const put = (message: string): void => {
    inputBox.value = message;
    drafts.set(top, message);
  };
  // A message that the person has begun or changed stays.
  const isOurs = (): boolean => inputBox.value.trim() === "" || inputBox.value === drafts.get(top);
  if (isOurs()) put(session.title);
  await repository.status();
  await vscode.commands.executeCommand("workbench.view.scm");
  if (!isOurs()) return;
  const drafting = () => draftCommitMessage(session, names);
  const message = await vscode.window.withProgress({ location: vscode.ProgressLocation.SourceControl }, drafting);
  if (message && inputBox.value === drafts.get(top)) put(message);
}

/** Saves the work's files first, since a correction that is only typed would be missing. The chat names what is left out. */
export async function stageWork(
  session: OpenSession,
  { documents, texts, editHere }: CommitUi,
  questions = stageQuestions(texts),
): Promise<Staged | undefined> {
  const { review } = session.features;
  const edits = (await editHere.uncommitted(workspaceFolders())).map(({ features }) => features.review);
  for (const { work, uncommitted } of [review, ...edits]) {
    work.check("commit");
    for await (const path of uncommitted.paths()) {
      const document = documents.find(path);
      if (document?.isDirty && ((await documents.diskIsNewer(document)) || !(await document.save())))
        throw new Error(`${review.label(path)} has unsaved edits. Save or revert it first.`);
    }
  }
  const staged = await stageChanges(review, questions, edits);
  if (!staged?.leftOut.length) return staged;
  const reasons = staged.leftOut.map(({ name, reason }) => plain(`${name} is not staged: ${reason}.`));
  const title = firstOf(reasons, FILES_NAMED, "files").join(" ");
  const isSaid = session.thread.entries
    .slice(session.thread.turnStart)
    .some((entry) => entry.type === "notice" && entry.title === title);
  if (editHere.isChatless(session)) void vscode.window.showWarningMessage(title);
  else if (!isSaid) session.record({ type: "notice", severity: "warning", title });
  return staged;
}
