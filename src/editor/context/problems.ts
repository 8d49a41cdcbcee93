import * as vscode from "vscode";
import type { Attachment } from "../../core/composer/attachment.ts";
import { textAttachment } from "../../host/composer/attachments.ts";

const MAX_PROBLEMS = 500;

export interface Problem {
  uri: vscode.Uri;
  diagnostic: vscode.Diagnostic;
}

export function isProblem({ severity }: vscode.Diagnostic): boolean {
  return severity <= vscode.DiagnosticSeverity.Warning;
}

/** The workspace's errors and warnings. */
export function allProblems(): Problem[] {
  return vscode.languages
    .getDiagnostics()
    .flatMap(([uri, diagnostics]) => diagnostics.filter(isProblem).map((diagnostic) => ({ uri, diagnostic })));
}

/** Errors come first, and the text says how many did not fit. */
export function problemsAttachment(problems: readonly Problem[]): Attachment {
  if (problems.length === 0) throw new Error("The workspace has no errors or warnings.");
  const sorted = problems.toSorted((a, b) => a.diagnostic.severity - b.diagnostic.severity);
  const lines = sorted.slice(0, MAX_PROBLEMS).map(describeProblem);
  const count = problems.length > MAX_PROBLEMS ? `${MAX_PROBLEMS} of ${problems.length}` : problems.length;
  return textAttachment(`Problems (${count})`, "warning", lines.join("\n"));
}

/** As a compiler would print it. */
export function describeProblem({ uri, diagnostic }: Problem): string {
  const { range, severity, message, source, code } = diagnostic;
  const place = `${vscode.workspace.asRelativePath(uri)}:${range.start.line + 1}:${range.start.character + 1}`;
  const origin = [source, typeof code === "object" ? code.value : code].filter(Boolean).join(" ");
  return `${place}: ${vscode.DiagnosticSeverity[severity].toLowerCase()}: ${message}${origin && ` (${origin})`}`;
}
