import { basename } from "node:path";
import * as vscode from "vscode";
import { oneToALine } from "../../core/and-more.ts";
import type { Side } from "../../core/review/merge.ts";
import type { Overlap } from "../../host/files/documents.ts";
import type { QuestionedFile, UndoQuestions } from "../../host/review/undo-questions.ts";
import { askInDialog, askOrShow } from "../dialog.ts";
import { showChanges, showDiff, type Texts } from "../edits/texts.ts";

const FILES_COMPARED = 50;
const KEEP = "Keep My Lines";
const COMPARE = "Compare First";
const EACH = "Ask for Each";
const KNOWN = "Undo Only Reported Edits";

const WORDING = {
  write: { subject: "The agent's edit", result: "with the agent's edit", force: "Use the Agent's Lines" },
  undo: { subject: "This undo", result: "after the undo", force: "Undo Anyway" },
  redo: { subject: "This redo", result: "after the redo", force: "Redo Anyway" },
  apply: { subject: "The worktree's change", result: "with the worktree's change", force: "Use the Worktree's Lines" },
};

async function askAboutGone(name: string): Promise<Side | undefined> {
  const message = `The worktree changes ${name}, which you have deleted or moved.`;
  const detail = "It was not found under another name, or not beyond doubt. Cancel changes nothing.";
  const buttons = ["Leave It Out", "Bring It Back"];
  const answer = await askInDialog({ message, detail, buttons });
  return answer === undefined ? undefined : answer === buttons[0] ? "ours" : "theirs";
}

export function createQuestions(texts: Texts): UndoQuestions {
  async function overlap({ path, cause, yours, changed, isGone }: Overlap): Promise<Side | undefined> {
    const { subject, result, force } = WORDING[cause];
    const name = basename(path);
    if (isGone) return askAboutGone(name);
    const isText = yours !== undefined && changed !== undefined;
    const edits = cause === "write" ? "your unsaved edits" : cause === "apply" ? "your own edits" : "later edits";
    const message = `${subject} overlaps ${edits} in ${name}.`;
    const detail = isText
      ? `"${KEEP}" changes only the lines that do not overlap. Cancel changes nothing.`
      : "The file cannot be merged by lines, so it is kept or replaced whole. Cancel changes nothing.";
    const sides = isText && ([texts.hold(path, yours), texts.hold(path, changed)] as const);
    const compare = async (): Promise<unknown> => sides && showDiff(...sides, `${name} (now ↔ ${result})`, true);
    await compare();

    // Enter presses the first button, and on macOS a key presses the second, so neither may lose anything.
    const buttons = isText ? [KEEP, COMPARE, force] : [KEEP, force];
    const answer = await askOrShow({ message, detail, buttons }, COMPARE, compare);
    return answer === KEEP ? "ours" : answer === force ? "theirs" : undefined;
  }

  /** Lists files in a dialog. Compare First shows what would happen to them, and asks again beside that. */
  async function askAbout(
    files: QuestionedFile[],
    message: string,
    notes: string[],
    buttons: string[],
  ): Promise<string | undefined> {
    const detail = [oneToALine(files.map(({ label }) => label)), ...notes].join("\n\n");
    return askOrShow({ message, detail, buttons }, COMPARE, () => compareAll(files));
  }

  async function compareAll(files: QuestionedFile[]): Promise<void> {
    const rows = files.slice(0, FILES_COMPARED).map(({ path, texts: read }) => {
      const { yours = "", changed = "" } = read();
      return [vscode.Uri.file(path), texts.hold(path, yours), texts.hold(path, changed)];
    });
    const names = texts.hold("/All files.txt", files.map(({ label }) => label).join("\n"));
    await showChanges("Now ↔ afterwards", files.length > FILES_COMPARED ? [[names, undefined, names], ...rows] : rows);
  }

  const overlaps: UndoQuestions["overlaps"] = async ({ files, cause }) => {
    const { subject, force } = WORDING[cause];
    const message = `${subject} overlaps ${cause === "apply" ? "your own" : "later"} edits in ${files.length} files.`;
    const note = `"${KEEP}" changes only the lines that do not overlap. Cancel changes nothing.`;
    const answer = await askAbout(files, message, [note], [KEEP, COMPARE, EACH, force]);
    return answer === KEEP ? "ours" : answer === force ? "theirs" : answer === EACH ? "each" : undefined;
  };

  const unnamed: UndoQuestions["unnamed"] = async ({ files, cautions, hasKnown }) => {
    const message = `Undo changes of unknown author in ${files.length === 1 ? basename(files[0]?.path ?? "") : `${files.length} files`}?`;
    const reason =
      "They were made during a turn, and no tool call was seen to make them. They may be the agent's, or come from something else, such as your own terminal. Redo brings them back.";
    const answer = await askAbout(
      files,
      message,
      [reason, ...cautions],
      [COMPARE, ...(hasKnown ? [KNOWN] : []), "Undo"],
    );
    return answer === "Undo" ? "all" : answer === KNOWN ? "known" : undefined;
  };

  const earlierTurn: UndoQuestions["earlierTurn"] = async ({ title, reason }) =>
    (await askInDialog({ message: `Undo the earlier turn "${title}"?`, detail: reason, buttons: ["Undo"] })) === "Undo";

  return { overlap, overlaps, unnamed, earlierTurn };
}
