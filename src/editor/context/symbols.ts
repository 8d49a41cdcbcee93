import fuzzysort from "fuzzysort";
import * as vscode from "vscode";
import type { Attachment } from "../../core/composer/attachment.ts";
import type { Candidate } from "../../host/context/mention-search.ts";
import { documentAttachment, wholeLines } from "./editor-attachments.ts";

/** A language server that is still starting can take minutes. */
const TIME_LIMIT_MS = 3000;

export async function findSymbols(query: string): Promise<Candidate[]> {
  if (query.length < 2 || query.includes("/")) return [];
  const symbols = await Promise.race([
    vscode.commands.executeCommand<vscode.SymbolInformation[]>("vscode.executeWorkspaceSymbolProvider", query),
    new Promise<never[]>((resolve) => setTimeout(resolve, TIME_LIMIT_MS, [])),
  ]);
  return fuzzysort.go(query, symbols, { key: "name", threshold: 0.3 }).map(({ obj: symbol, score }) => {
    const { uri, range } = symbol.location;
    return {
      id: `symbol ${uri} ${range.start.line} ${symbol.name}`,
      label: symbol.name,
      detail: `${vscode.workspace.asRelativePath(uri)}:${range.start.line + 1}`,
      icon: iconOf(symbol),
      score,
      attach: () => symbolAttachment(symbol),
    };
  });
}

function iconOf({ kind }: vscode.SymbolInformation): string {
  return `symbol${(vscode.SymbolKind[kind] ?? "Misc").replace(/[A-Z]/g, "-$&").toLowerCase()}`;
}

async function symbolAttachment(symbol: vscode.SymbolInformation): Promise<Attachment> {
  const { uri, range } = symbol.location;
  const document = await vscode.workspace.openTextDocument(uri);
  // Many language servers give only the name's range here, and the whole definition in the outline.
  const outline = await vscode.commands.executeCommand<vscode.DocumentSymbol[] | undefined>(
    "vscode.executeDocumentSymbolProvider",
    uri,
  );
  const whole = definitionAt(outline ?? [], range)?.range ?? range;
  return { ...documentAttachment(document, wholeLines(document, whole)), label: symbol.name, icon: iconOf(symbol) };
}

function definitionAt(
  symbols: readonly vscode.DocumentSymbol[],
  range: vscode.Range,
): vscode.DocumentSymbol | undefined {
  const around = symbols.find((symbol) => symbol.range?.contains(range));
  if (!around || around.selectionRange.contains(range)) return around;
  return definitionAt(around.children, range);
}
