import * as vscode from "vscode";
import { Serial } from "../../base/serial.ts";
import { abortable } from "../../core/abort.ts";
import { normalized } from "../../core/files/text-style.ts";
import type { Check, Problem } from "../../host/editor-tools/workbench.ts";
import { diskText } from "../files/disk-text.ts";
import { type FreshDocuments, hasTab, withTabs } from "./documents.ts";
import { ANSWER_MS, hasExtension, type Published, publishedProblems } from "./published.ts";
import { askTypeScript, NewModules, usesTypeScript } from "./typescript.ts";

/** Agents give up on a call after a minute. */
const TYPESCRIPT_MS = 40_000;

/** Finds the problems of files, or why nobody can say. */
export class Checker {
  /** One check must not close a tab that another is waiting on. */
  readonly #tabs = new Serial();
  readonly #newModules = new NewModules();

  constructor(
    private readonly documents: FreshDocuments,
    private readonly published: Published,
  ) {}

  async check(paths: readonly string[], quietly: boolean): Promise<Check[]> {
    const deadline = AbortSignal.timeout(TYPESCRIPT_MS);
    const checks: Check[] = [];
    const waiting = new Map<vscode.TextDocument, string>();
    for (const path of paths) {
      // The editor's reason is only ever that the file is binary, too large or gone.
      const document = await this.documents.open(path).catch(() => undefined);
      const check = document
        ? await this.#atOnce(document, path, deadline)
        : { path, notChecked: "the editor cannot open it as text." };
      if (check) checks.push(check);
      else if (document) waiting.set(document, path);
    }
    if (waiting.size === 0) return checks;

    const listen = async (): Promise<Check[]> => {
      await this.published.settle([...waiting.keys()]);
      return Promise.all([...waiting].map(([document, path]) => this.#asPublished(document, path)));
    };
    const uris = [...waiting.keys()].map(({ uri }) => uri);
    return [...checks, ...(await (quietly ? listen() : this.#tabs.run(() => withTabs(uris, listen))))];
  }

  /** Undefined if only a server's report can tell. */
  async #atOnce(document: vscode.TextDocument, path: string, deadline: AbortSignal): Promise<Check | undefined> {
    if (usesTypeScript(document)) {
      const late = { path, notChecked: "the TypeScript server is still busy. Try again." };
      if (deadline.aborted) return late;
      const text = document.getText();
      const problems = await abortable(this.#askTypeScript(document, path), deadline).catch(() => undefined);
      if (deadline.aborted) return late;
      // A linter's are as old as its last report.
      const isLinted = hasTab(document.uri) && this.published.isCurrent(document);
      const isOthers = ({ origin }: Problem): boolean => !/^ts(-plugin)?( |$)/.test(origin);
      const others = isLinted ? publishedProblems(document, path).filter(isOthers) : [];
      if (problems) return checked(document, path, text, [...problems, ...others]);
    }
    if (!vscode.workspace.getWorkspaceFolder(document.uri))
      return { path, notChecked: "it is outside the editor's workspace, where only TypeScript and JavaScript can be." };
    if (!hasExtension(document) && publishedProblems(document, path).length === 0)
      return { path, notChecked: `the editor has no extension that checks its language (${document.languageId}).` };
    return undefined;
  }

  async #askTypeScript(document: vscode.TextDocument, path: string): Promise<Problem[] | undefined> {
    const problems = await askTypeScript(document, path);
    return problems && (await this.#newModules.reloadFor(problems)) ? askTypeScript(document, path) : problems;
  }

  async #asPublished(document: vscode.TextDocument, path: string): Promise<Check> {
    if (this.published.isCurrent(document))
      return checked(document, path, document.getText(), publishedProblems(document, path));
    return { path, notChecked: `no language server reported on its present text within ${ANSWER_MS / 1000} s.` };
  }
}

async function checked(document: vscode.TextDocument, path: string, text: string, problems: Problem[]): Promise<Check> {
  const isUnsaved = document.isDirty;
  if (text !== document.getText() || (!isUnsaved && normalized(text) !== (await diskText(document))))
    return { path, notChecked: "it changed while it was being checked. Try again." };
  return { path, text, problems, isUnsaved };
}
