import * as vscode from "vscode";
import { oneToALine } from "../../core/and-more.ts";
import { plain } from "../../core/plain-text.ts";
import type { StageQuestions, Unclear } from "../../host/commit/stage.ts";
import { type FileState, isText } from "../../host/review/file-state.ts";
import { askInDialog } from "../dialog.ts";
import { showChanges, type Texts } from "../edits/texts.ts";
import { answerOf, pickItem } from "../quick-input.ts";
import { FILES_PER_TAB } from "../review/pages.ts";

export function stageQuestions(texts: Texts): StageQuestions {
  return {
    async repository(tops) {
      const items = tops.map((top) => ({ top, label: plain(top) }));
      return (await pickItem(items, { title: "Commit in which repository?" }))?.top;
    },
    async unknown(names) {
      const reason =
        "They were made during a turn. They may be the agent's, or come from something else, such as your own terminal.";
      const answer = await askInDialog({
        message: "Stage the changes of unknown author too?",
        detail: `${oneToALine(names)}\n\n${reason}`,
        // Enter presses the first button.
        buttons: ["Leave Them Out", "Stage Them"],
      });
      return answer === undefined ? undefined : answer === "Stage Them" ? "all" : "known";
    },
    async unclear(files) {
      const agreed: string[] = [];
      for (let at = 0; at < files.length; at += FILES_PER_TAB) {
        const names = await showAndPick(files.slice(at, at + FILES_PER_TAB), texts);
        if (!names) return undefined;
        agreed.push(...names);
      }
      return agreed;
    },
    async alreadyStaged(names) {
      const detail = `${oneToALine(names)}\n\nThey would go into the same commit. To keep them out, cancel and unstage them in Source Control.`;
      return Boolean(
        await askInDialog({ message: "Other changes are already staged.", detail, buttons: ["Stage Beside Them"] }),
      );
    },
  };
}

/** A picker, since nothing scrolls behind a dialog. */
async function showAndPick(files: Unclear[], texts: Texts): Promise<string[] | undefined> {
  const side = (path: string, state: FileState): vscode.Uri | undefined =>
    state.kind === "absent"
      ? undefined
      : texts.hold(path, isText(state) ? state.bytes.toString() : "(A binary or large file)");
  await showChanges(
    "What would be staged",
    files.map(({ path, before, after }) => [vscode.Uri.file(path), side(path, before), side(path, after)]),
  );
  const items = files.map(({ name, from }) => ({
    name,
    label: plain(name),
    description: from ? plain(`from ${from}`) : "",
  }));
  const picker = Object.assign(vscode.window.createQuickPick<(typeof items)[number]>(), {
    title: "The work is mixed with other changes in these files",
    placeholder: "Tick those to stage as the diff shows them. The rest are left out",
    canSelectMany: true,
    ignoreFocusOut: true,
    items,
  });
  return answerOf(picker, () => picker.selectedItems.map(({ name }) => name));
}
