import { basename } from "node:path";
import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import type { Side } from "../../core/review/merge.ts";
import type { Overlap } from "../../host/files/documents.ts";
import type { UndoQuestions } from "../../host/review/undo.ts";
import { askInDialog } from "../dialog.ts";
import { showDiff, type Texts } from "../edits/texts.ts";

const FILES_LISTED = 15;
const KEEP = "Keep My Lines";
const COMPARE = "Compare First";

const WORDING = {
  write: { subject: "The agent's edit", result: "with the agent's edit", force: "Use the Agent's Lines" },
  undo: { subject: "This undo", result: "after the undo", force: "Undo Anyway" },
  redo: { subject: "This redo", result: "after the redo", force: "Redo Anyway" },
};

export function createQuestions(texts: Texts): UndoQuestions {
  async function overlap({ path, cause, yours, changed }: Overlap): Promise<Side | undefined> {
    const { subject, result, force } = WORDING[cause];
    const name = basename(path);
    const isText = yours !== undefined && changed !== undefined;
    const edits = cause === "write" ? "your unsaved edits" : "later edits";
    const message = `${subject} overlaps ${edits} in ${name}.`;
    const detail = isText
      ? `"${KEEP}" changes only the lines that do not overlap. Cancel changes nothing.`
      : "The file cannot be merged by lines, so it is kept or replaced whole. Cancel changes nothing.";
    if (isText) await showDiff(texts.hold(path, yours), texts.hold(path, changed), `${name} (now ↔ ${result})`, true);

    // Enter presses the first button, and on macOS a key presses the second, so neither may lose anything.
    const buttons = isText ? [KEEP, COMPARE, force] : [KEEP, force];
    let answer = await askInDialog({ message, detail, buttons });
    // Behind a modal, the diff cannot be scrolled.
    if (answer === COMPARE) answer = await vscode.window.showWarningMessage(plain(message), KEEP, force);
    return answer === KEEP ? "ours" : answer === force ? "theirs" : undefined;
  }

  const unnamed: UndoQuestions["unnamed"] = async ({ labels, cautions }) => {
    const files = labels.length === 1 ? "a file" : `${labels.length} files`;
    const listed = labels.slice(0, FILES_LISTED).map((label) => label.replace(/\s/g, " "));
    const showAll = labels.length > FILES_LISTED ? ["Show All"] : [];
    if (showAll.length > 0) listed.push(`and ${labels.length - FILES_LISTED} more`);
    const reason =
      "They changed while the agent was working: by one of its commands, or by something else, such as your own terminal.";
    const detail = [listed.join("\n"), reason, ...cautions].join("\n\n");
    const message = `Undo changes to ${files} that no tool call named?`;
    let answer = await askInDialog({ message, detail, buttons: ["Undo", ...showAll] });
    if (answer === "Show All") {
      await vscode.window.showTextDocument(texts.hold("/Files to undo.txt", labels.join("\n")));
      answer = await vscode.window.showWarningMessage(message, "Undo");
    }
    return answer === "Undo";
  };

  return { overlap, unnamed };
}
