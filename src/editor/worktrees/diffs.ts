import * as vscode from "vscode";
import { isText } from "../../host/review/file-state.ts";
import { changesBetween, readSides } from "../../host/worktrees/changes.ts";
import type { Worktree } from "../../host/worktrees/worktree.ts";
import { showChanges, type Texts } from "../edits/texts.ts";
import { busy } from "./parts.ts";

const FILES_SHOWN = 150;

/** Shows what a worktree has changed, or how it differs from another of the same repository. */
export async function showWorktreeDiff(
  texts: Texts,
  title: string,
  worktree: Worktree,
  other?: Worktree,
): Promise<void> {
  const { total, sides } = await busy("Reading the worktree", async () => {
    const { parts } = await worktree.checkpoint();
    const from = (await other?.checkpoint())?.parts.map(({ files }) => files) ?? parts.map(({ baseline }) => baseline);
    const to = parts.map(({ files }) => files);
    const changes = await changesBetween(worktree, from, to);
    return { total: changes.length, sides: await readSides(worktree, changes.slice(0, FILES_SHOWN), from, to) };
  });
  if (total === 0)
    return void vscode.window.showInformationMessage(other ? "They do not differ." : "It has changed nothing.");
  const rows = sides.map(({ path, base, theirs }) => [
    vscode.Uri.file(path),
    ...[base, theirs].map((state) => {
      if (state.kind === "absent") return undefined;
      return texts.hold(path, isText(state) ? state.bytes.toString() : "(A binary or large file)");
    }),
  ]);
  await showChanges(total > FILES_SHOWN ? `${title}, the first ${FILES_SHOWN} of ${total} files` : title, rows);
}
