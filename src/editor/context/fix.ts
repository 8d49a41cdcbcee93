import * as vscode from "vscode";
import { type Draft, newDraft } from "../../host/composer/draft.ts";
import { documentAttachment, wholeLines } from "./editor-attachments.ts";
import { describeProblem, isProblem } from "./problems.ts";

const LINES_AROUND = 3;

/** Offers "Fix with agent" among the quick fixes of each error and warning. */
export function registerFixAction(): vscode.Disposable {
  const { QuickFix } = vscode.CodeActionKind;
  const provideCodeActions: vscode.CodeActionProvider["provideCodeActions"] = ({ uri }, _range, context) => {
    const diagnostics = context.diagnostics.filter(isProblem);
    if (diagnostics.length === 0) return [];
    const title = "Fix with agent";
    const action = new vscode.CodeAction(title, QuickFix);
    action.diagnostics = diagnostics;
    action.command = { title, command: "acpHost.fixWithAgent", arguments: [uri, diagnostics] };
    return [action];
  };
  return vscode.languages.registerCodeActionsProvider(
    { scheme: "file" },
    { provideCodeActions },
    { providedCodeActionKinds: [QuickFix] },
  );
}

/** A prompt that asks to fix these problems, or else those on the selected lines, with the code around them. */
export async function fixPrompt(uri?: vscode.Uri, given?: vscode.Diagnostic[]): Promise<Draft> {
  const editor = vscode.window.activeTextEditor;
  const document = uri && given ? await vscode.workspace.openTextDocument(uri) : editor?.document;
  const diagnostics = given ?? (editor ? problemsOnSelectedLines(editor) : []);
  if (!document || diagnostics.length === 0)
    throw new Error("Put the cursor on a line with an error or a warning first.");

  const range = diagnostics.map((each) => each.range).reduce((all, next) => all.union(next));
  const lines = diagnostics.map((diagnostic) => describeProblem({ uri: document.uri, diagnostic }));
  const text = `Fix ${lines.length === 1 ? "this problem" : "these problems"}:\n${lines.join("\n")}`;
  return newDraft(text, [documentAttachment(document, wholeLines(document, range, LINES_AROUND))]);
}

function problemsOnSelectedLines({ document, selection }: vscode.TextEditor): vscode.Diagnostic[] {
  const lines = wholeLines(document, selection);
  return vscode.languages
    .getDiagnostics(document.uri)
    .filter((each) => isProblem(each) && each.range.intersection(lines));
}
