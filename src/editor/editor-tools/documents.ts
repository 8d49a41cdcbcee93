import { existsSync } from "node:fs";
import { setTimeout as delay } from "node:timers/promises";
import * as vscode from "vscode";
import { logged } from "../../base/log.ts";
import type { OpenDocuments } from "../files/open-documents.ts";
import { reload } from "../files/workarounds.ts";

const RETURN_POLL_MS = 500;

/** Language servers see a file through its document, which the editor keeps for minutes after it was last asked for. */
export class FreshDocuments {
  /** The language that each had before its file was deleted. */
  readonly #parked = new Map<vscode.TextDocument, string>();

  constructor(private readonly documents: OpenDocuments) {}

  /** Opens no tab. */
  async open(path: string): Promise<vscode.TextDocument> {
    const document = await vscode.workspace.openTextDocument(await this.documents.uriOf(path));
    await this.#follow(document);
    return document;
  }

  async refreshAll(): Promise<void> {
    const files = vscode.workspace.textDocuments.filter(({ uri }) => uri.scheme === "file");
    await Promise.all(files.map((document) => this.#follow(document)));
  }

  async #follow(document: vscode.TextDocument): Promise<void> {
    if (existsSync(document.uri.fsPath)) {
      await this.#unpark(document);
      await reload(document);
    } else if (!this.#parked.has(document) && !document.isDirty && !hasTab(document.uri)) {
      // A document cannot be closed, but a server forgets one that is no longer in its language.
      this.#parked.set(document, document.languageId);
      await vscode.languages.setTextDocumentLanguage(document, "plaintext");
      this.#awaitReturn(document).catch(logged("A document could not be given its language back"));
    }
  }

  async #awaitReturn(document: vscode.TextDocument): Promise<void> {
    while (!document.isClosed && !existsSync(document.uri.fsPath))
      await delay(RETURN_POLL_MS, undefined, { ref: false });
    await this.#unpark(document);
  }

  async #unpark(document: vscode.TextDocument): Promise<void> {
    const language = this.#parked.get(document);
    this.#parked.delete(document);
    if (language && !document.isClosed) await vscode.languages.setTextDocumentLanguage(document, language);
  }
}

export function tabsOf(uri: vscode.Uri): vscode.Tab[] {
  return vscode.window.tabGroups.all
    .flatMap(({ tabs }) => tabs)
    .filter(({ input }) => input instanceof vscode.TabInputText && String(input.uri) === String(uri));
}

export function hasTab(uri: vscode.Uri): boolean {
  return tabsOf(uri).length > 0;
}

/** Gives each file a tab behind the others while `work` runs. One that the person turns to meanwhile stays. */
export async function withTabs<T>(uris: readonly vscode.Uri[], work: () => Promise<T>): Promise<T> {
  const { tabGroups } = vscode.window;
  const group =
    tabGroups.all.find(({ tabs }) => tabs.some(({ input }) => input instanceof vscode.TabInputText)) ??
    tabGroups.all[0];
  const options = { background: true, preview: false, preserveFocus: true, viewColumn: group?.viewColumn };
  const opened = uris.filter((uri) => !hasTab(uri));
  const inView = (): vscode.Tab[] => opened.flatMap(tabsOf).filter(({ isActive }) => isActive);
  // In a group that was empty, the first is in view without the person's doing.
  let shownByUs: vscode.Tab[] | undefined;
  try {
    for (const uri of opened) await vscode.commands.executeCommand("vscode.open", uri, options);
    shownByUs = inView();
    return await work();
  } finally {
    const chosen = inView().filter((tab) => shownByUs && !shownByUs.includes(tab));
    const ours = opened.flatMap(tabsOf).filter((tab) => !tab.isDirty && !chosen.includes(tab));
    if (ours.length > 0) await tabGroups.close(ours, true);
  }
}
