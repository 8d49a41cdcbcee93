import { basename } from "node:path";
import * as vscode from "vscode";
import { MAX_TEXT_BYTES, tooLarge } from "../../core/composer/attachment.ts";
import { plain } from "../../core/plain-text.ts";
import { RemediableError } from "../../core/status/messages.ts";
import { shorten } from "../../core/transcript/excerpts.ts";
import type { AgentCatalog } from "../../host/agents/catalog.ts";
import type { EditHere, EditRequest } from "../../host/edit-here/edit-here.ts";
import type { OpenSession } from "../../host/features.ts";
import { answerOf } from "../../host/sessions/answer.ts";
import { type Chats, workspaceFolders } from "../chat/chats.ts";
import { registerCommands } from "../commands.ts";
import { linesOf, wholeLines } from "../context/editor-attachments.ts";
import { setContext } from "../context-keys.ts";
import { askText } from "../quick-input.ts";
import { runUndo } from "../review/run-undo.ts";

const LINES_AROUND_CURSOR = 15;
const CONTINUE = "Continue in Chat";

interface Parts {
  context: vscode.ExtensionContext;
  chats: Chats;
  catalog: AgentCatalog;
  editHere: EditHere;
}

export function registerEditHere({ context, chats, catalog, editHere: edits }: Parts): void {
  let running: AbortController | undefined;

  async function editHere(): Promise<void> {
    const editor = vscode.window.activeTextEditor;
    const folder = editor?.document.uri.scheme === "file" && vscode.workspace.getWorkspaceFolder(editor.document.uri);
    if (!editor || !folder)
      throw new Error("Edit Here works on a saved file of the open folder. Put the cursor in one first.");
    if (running) throw new Error("The last edit is still running. Escape in the editor cancels it.");
    const cwd = folder.uri.fsPath;
    const additionalDirectories = workspaceFolders().filter((other) => other !== cwd);
    const session = await edits.prepare({ agentId: catalog.defaultId(), cwd, additionalDirectories });
    const instruction = await askText({
      title: plain(`Edit Here with ${session.agentName}`),
      placeHolder: "What should change?",
    });
    if (!instruction?.trim()) return;
    // Agents read the disk.
    if (editor.document.isDirty && !(await editor.document.save()))
      throw new Error(`${basename(editor.document.fileName)} could not be saved, so "${instruction}" was not sent.`);
    running = new AbortController();
    setContext("editingHere", true);
    const mark = markWorking(editor, session);
    try {
      await run(session, requestAt(editor, instruction), running.signal);
    } finally {
      mark.dispose();
      running = undefined;
      setContext("editingHere", false);
    }
  }

  async function run(session: OpenSession, request: EditRequest, signal: AbortSignal): Promise<void> {
    const { review } = session.features;
    const earlier = review.turns.lastChanging?.id;
    const end = await edits.run(session, request, signal).catch((error) => {
      if (!signal.aborted) throw error;
    });
    await review.settled();
    const changed = review.turns.lastChanging?.id !== earlier;
    if (signal.aborted) {
      if (changed) await runUndo(review, "Undid", () => edits.undoLastTurn(session));
    } else if (end?.error) {
      throw new RemediableError(end.error, [{ label: CONTINUE, command: "acpHost.openSession", args: [session.id] }]);
    } else if (!changed && !session.visible) {
      const said = shorten(answerOf(session.thread).replace(/\s+/g, " "), 300);
      void vscode.window
        .showInformationMessage(plain(`${session.agentName} changed nothing. ${said}`), CONTINUE)
        .then((chosen) => chosen && chats.show(session));
    }
  }

  registerCommands(context, {
    editHere,
    cancelEditHere: () => running?.abort(),
    continueEditInChat: () => {
      if (!edits.session) throw new Error("There is no edit to continue. Run Edit Here… first.");
      chats.show(edits.session);
    },
  });
}

function requestAt({ document, selection }: vscode.TextEditor, instruction: string): EditRequest {
  const range = selection.isEmpty ? wholeLines(document, selection, LINES_AROUND_CURSOR) : selection;
  const [first, last] = linesOf(range);
  const text = document.getText(range);
  const bytes = Buffer.byteLength(text);
  if (bytes > MAX_TEXT_BYTES) throw new Error(`${tooLarge("The selection", bytes, MAX_TEXT_BYTES)} Select less.`);
  const cursor = selection.isEmpty ? selection.active.line + 1 : undefined;
  return { instruction, path: document.uri.fsPath, first, last, text, cursor };
}

function markWorking(editor: vscode.TextEditor, { agentName }: OpenSession): vscode.Disposable {
  const mark = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: new vscode.ThemeColor("editor.rangeHighlightBackground"),
    after: { color: new vscode.ThemeColor("editorCodeLens.foreground"), fontStyle: "italic", margin: "0 0 0 2em" },
  });
  const words = `${agentName} is editing… Escape cancels`;
  const { start } = editor.selection;
  editor.setDecorations(mark, [
    { range: new vscode.Range(start, start), renderOptions: { after: { contentText: words } } },
  ]);
  return vscode.Disposable.from(mark, vscode.window.setStatusBarMessage(`$(loading~spin) ${plain(words)}`));
}
