import * as vscode from "vscode";
import { countOf, formatReport, type Report, summaryOf } from "../../core/checks/report.ts";
import type { Masker } from "../../core/masker.ts";
import { plain } from "../../core/plain-text.ts";

const SCHEME = "acp-host-report";

/** Shows the latest report of each title as a read-only document. */
export class Reports implements vscode.TextDocumentContentProvider {
  readonly #texts = new Map<string, string>();
  readonly #changed = new vscode.EventEmitter<vscode.Uri>();
  readonly onDidChange = this.#changed.event;

  constructor(
    context: vscode.ExtensionContext,
    private readonly masker: Masker,
  ) {
    context.subscriptions.push(this.#changed, vscode.workspace.registerTextDocumentContentProvider(SCHEME, this));
  }

  provideTextDocumentContent({ path }: vscode.Uri): string {
    return this.#texts.get(path) ?? "This report is gone. Run the check again.";
  }

  async show(report: Report): Promise<void> {
    const uri = vscode.Uri.from({ scheme: SCHEME, path: `/${report.title.replace(/[/\\]/g, " ")}.txt` });
    this.#texts.set(uri.path, this.masker.text(formatReport(report)));
    this.#changed.fire(uri);
    // The person may have gone back to typing while the checks ran.
    await vscode.window.showTextDocument(uri, { preview: false, preserveFocus: true });
    const notify =
      countOf(report, "failed") > 0 ? vscode.window.showErrorMessage : vscode.window.showInformationMessage;
    void notify(plain(`${report.title}: ${summaryOf(report)}`), "Open Report").then(
      (chosen) => chosen && vscode.window.showTextDocument(uri, { preview: false }),
    );
  }
}
