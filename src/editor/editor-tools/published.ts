import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import type { Problem } from "../../host/editor-tools/workbench.ts";
import { isProblem } from "../context/problems.ts";

export const ANSWER_MS = 8000;
/** A change in one file reaches the reports on others a little later, and servers report in several rounds. */
const QUIET_MS = 1000;
const POLL_MS = 100;
/** A report that follows the closing of a tab by less than this only takes the file's problems off the list. */
const WITHDRAWAL_MS = 1000;

/** No API says that a server has finished. The nearest thing is that it has reported since the text last changed. */
export class Published implements vscode.Disposable {
  readonly #reports = new WeakMap<vscode.TextDocument, { version: number; at: number }>();
  readonly #tabClosedAt = new WeakMap<vscode.TextDocument, number>();
  readonly #subscriptions = [
    vscode.languages.onDidChangeDiagnostics(({ uris }) => {
      const at = performance.now();
      for (const document of documentsAt(uris)) {
        if (at - (this.#tabClosedAt.get(document) ?? -Infinity) < WITHDRAWAL_MS) this.#reports.delete(document);
        else this.#reports.set(document, { version: document.version, at });
      }
    }),
    vscode.window.tabGroups.onDidChangeTabs(({ opened, closed }) => {
      for (const document of documentsIn(closed)) this.#tabClosedAt.set(document, performance.now());
      for (const document of documentsIn(opened)) this.#tabClosedAt.delete(document);
    }),
  ];

  isCurrent(document: vscode.TextDocument): boolean {
    return this.#reports.get(document)?.version === document.version;
  }

  /** Resolves when each has a current report and there is a lull, or when the time is up. */
  async settle(documents: readonly vscode.TextDocument[]): Promise<void> {
    const start = performance.now();
    const isSettled = (document: vscode.TextDocument): boolean =>
      this.isCurrent(document) && performance.now() - Math.max(start, this.#reports.get(document)?.at ?? 0) > QUIET_MS;
    while (!documents.every(isSettled) && performance.now() - start < ANSWER_MS) await delay(POLL_MS);
  }

  dispose(): void {
    for (const subscription of this.#subscriptions) subscription.dispose();
  }
}

export function publishedProblems({ uri }: vscode.TextDocument, path: string): Problem[] {
  return vscode.languages
    .getDiagnostics(uri)
    .filter(isProblem)
    .map(({ range: { start }, severity, message, source, code }) => ({
      path,
      line: start.line,
      column: start.character,
      severity: severity === vscode.DiagnosticSeverity.Error ? "error" : "warning",
      message,
      origin: [source, typeof code === "object" ? code.value : code].filter(Boolean).join(" "),
    }));
}

/** A spell checker reports on any file, so its silence must not pass for a language server's. */
export function hasExtension({ languageId }: vscode.TextDocument): boolean {
  if (languageId === "plaintext") return false;
  return vscode.extensions.all.some(({ packageJSON: { main, activationEvents, contributes } }) => {
    const languages: unknown = contributes?.languages;
    const declares = Array.isArray(languages) && languages.some((language) => language?.id === languageId);
    return main && (declares || activationEvents?.includes(`onLanguage:${languageId}`));
  });
}

function documentsAt(uris: readonly vscode.Uri[]): vscode.TextDocument[] {
  const wanted = new Set(uris.map(String));
  return vscode.workspace.textDocuments.filter(({ uri }) => wanted.has(String(uri)));
}

export function documentsIn(tabs: readonly vscode.Tab[]): vscode.TextDocument[] {
  return documentsAt(tabs.flatMap(({ input }) => (input instanceof vscode.TabInputText ? input.uri : [])));
}
