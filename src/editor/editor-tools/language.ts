import { dirname } from "node:path";
import * as vscode from "vscode";
import { abortable } from "../../core/abort.ts";
import type { Language, NamedSymbol, Rewrite, Spot } from "../../host/editor-tools/workbench.ts";
import { realOrGiven } from "../../host/files/paths.ts";
import type { FreshDocuments } from "./documents.ts";
import { askTypeScript, hasProject, TYPESCRIPT_FILE, usesTypeScript } from "./typescript.ts";

const ANSWER_SECONDS = 40;
const MOST_RENAMED_FILES = 200;
/** In the editor's own list of an edit's parts, those that create, move or delete a file. */
const FILE_OPERATION = 1;

/** Asks the editor's language features. */
export class EditorLanguage implements Language {
  constructor(private readonly documents: FreshDocuments) {}

  async text(path: string): Promise<string> {
    return (await this.documents.open(path)).getText();
  }

  async definitions(spot: Spot): Promise<Spot[]> {
    const found = await this.#askAt<(vscode.Location | vscode.LocationLink)[]>("DefinitionProvider", spot);
    return spotsOf(
      (found ?? []).map((each) =>
        "uri" in each ? each : { uri: each.targetUri, range: each.targetSelectionRange ?? each.targetRange },
      ),
    );
  }

  async references(spot: Spot): Promise<Spot[]> {
    return spotsOf((await this.#askAt<vscode.Location[]>("ReferenceProvider", spot)) ?? []);
  }

  async hover(spot: Spot): Promise<string> {
    const hovers = (await this.#askAt<vscode.Hover[]>("HoverProvider", spot)) ?? [];
    const parts = hovers.flatMap(({ contents }) =>
      contents.map((part) => (typeof part === "string" ? part : part.value)),
    );
    return parts
      .map((part) => part.trim())
      .filter(Boolean)
      .join("\n");
  }

  async outline(path: string): Promise<NamedSymbol[]> {
    const flatten = (symbols: readonly vscode.DocumentSymbol[], depth: number): NamedSymbol[] =>
      symbols
        .toSorted((a, b) => a.range.start.compareTo(b.range.start))
        .flatMap(({ name, kind, selectionRange: { start }, children }) => [
          { path, line: start.line, column: start.character, name, kind: kindOf(kind), depth },
          ...flatten(children, depth + 1),
        ]);
    const { uri } = await this.#ready(path);
    return flatten((await ask<vscode.DocumentSymbol[]>("DocumentSymbolProvider", uri)) ?? [], 0);
  }

  async searchSymbols(query: string): Promise<NamedSymbol[]> {
    const found = (await ask<vscode.SymbolInformation[]>("WorkspaceSymbolProvider", query)) ?? [];
    const spots = await spotsOf(found.map(({ location }) => location));
    return found.map(({ name, kind }, index) => ({ ...(spots[index] as Spot), name, kind: kindOf(kind), depth: 0 }));
  }

  async blindSpot(path: string): Promise<string | undefined> {
    if (!TYPESCRIPT_FILE.test(path)) {
      if (vscode.workspace.getWorkspaceFolder((await this.documents.open(path)).uri)) return undefined;
      return "This file is outside the editor's workspace, so its language server may not know the files around it.";
    }
    if (hasProject(dirname(path))) return undefined;
    return "With no tsconfig.json or jsconfig.json, the editor knows only open files and those that they import.";
  }

  async planRename(spot: Spot, newName: string): Promise<Rewrite[]> {
    const plan = async (): Promise<[vscode.Uri, vscode.TextEdit[]][]> => {
      const edit = await this.#askAt<vscode.WorkspaceEdit>("DocumentRenameProvider", spot, newName);
      // The public list leaves these out, and the text edits alone would break the code.
      const parts = (edit as { _allEntries?(): { _type: number }[] } | undefined)?._allEntries?.() ?? [];
      if (parts.some(({ _type }) => _type === FILE_OPERATION))
        throw new Error("This rename would also move files, which this tool cannot do. Nothing was changed.");
      if (edit && edit.size > MOST_RENAMED_FILES)
        throw new Error(`This rename reaches ${edit.size} files, and the limit is ${MOST_RENAMED_FILES}.`);
      return edit?.entries() ?? [];
    };
    // A server may know an older text of a file that is not open, so the first plan only says which to open.
    for (const [uri] of await plan()) await this.documents.open(await realOrGiven(uri.fsPath));
    const rewrites: Rewrite[] = [];
    for (const [uri, edits] of await plan()) {
      const path = await realOrGiven(uri.fsPath);
      const document = await this.documents.open(path);
      rewrites.push({ path, before: document.getText(), after: edited(document, edits) });
    }
    return rewrites.filter(({ before, after }) => before !== after);
  }

  async #askAt<T>(provider: string, { path, line, column }: Spot, ...more: unknown[]): Promise<T | undefined> {
    const { uri } = await this.#ready(path);
    return ask(provider, uri, new vscode.Position(line, column), ...more);
  }

  /** Until it has loaded the project, TypeScript answers from the open files alone, and does not say so. */
  async #ready(path: string): Promise<vscode.TextDocument> {
    const document = await this.documents.open(path);
    if (usesTypeScript(document)) await inTime(askTypeScript(document, path));
    return document;
  }
}

function ask<T>(provider: string, ...args: unknown[]): Promise<T | undefined> {
  return inTime(vscode.commands.executeCommand<T | undefined>(`vscode.execute${provider}`, ...args));
}

function inTime<T>(answer: PromiseLike<T>): Promise<T> {
  const timeout = AbortSignal.timeout(ANSWER_SECONDS * 1000);
  return abortable(answer, timeout).catch((error) => {
    throw timeout.aborted ? new Error(`The language server did not answer within ${ANSWER_SECONDS} s.`) : error;
  });
}

async function spotsOf(locations: readonly vscode.Location[]): Promise<Spot[]> {
  const paths = new Map<string, string>();
  const spots: Spot[] = [];
  for (const { uri, range } of locations) {
    const path = paths.get(String(uri)) ?? (await realOrGiven(uri.fsPath));
    paths.set(String(uri), path);
    spots.push({ path, line: range.start.line, column: range.start.character });
  }
  return spots;
}

function kindOf(kind: vscode.SymbolKind): string {
  return vscode.SymbolKind[kind]?.toLowerCase() ?? "symbol";
}

function edited(document: vscode.TextDocument, edits: readonly vscode.TextEdit[]): string {
  const text = document.getText();
  let result = "";
  let copied = 0;
  for (const { range, newText } of edits.toSorted((a, b) => a.range.start.compareTo(b.range.start))) {
    result += text.slice(copied, document.offsetAt(range.start)) + newText;
    copied = document.offsetAt(range.end);
  }
  return result + text.slice(copied);
}
