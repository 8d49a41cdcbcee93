import * as vscode from "vscode";
import { logged } from "../../base/log.ts";
import { codeBlock } from "../../core/escaping.ts";
import type { PlacedHunk } from "../../host/review/placed-hunks.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import type { DocumentHunks } from "./document-hunks.ts";
import { LensCommands } from "./lens-commands.ts";

const REDRAW_DELAY_MS = 50;
/** The editor moves marks along with typing, so they need drawing again only once it pauses. */
const TYPING_PAUSE_MS = 400;
const HOVER_CHARACTERS = 5000;
/** Each mark makes every key dearer. In a file with more, only this many above and below the view are drawn. */
const HUNKS_AROUND = 25;
const HUNKS_ALL_DRAWN = 100;

const color = (id: string): vscode.ThemeColor => new vscode.ThemeColor(id);

/** Marks the changes that are still to review in ordinary editors, with Keep and Undo above each. */
export class HunkMarks implements vscode.CodeLensProvider {
  readonly #added = vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    backgroundColor: color("diffEditor.insertedLineBackground"),
    // High-contrast themes have no such background.
    borderColor: color("editorGutter.addedBackground"),
    borderStyle: "solid",
    borderWidth: "0 0 0 2px",
    overviewRulerColor: color("editorOverviewRuler.addedForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
  readonly #removedAbove = removalMark("1px 0 0 0");
  readonly #removedBelow = removalMark("0 0 1px 0");
  readonly #actions = vscode.window.createTextEditorDecorationType({ isWholeLine: true });
  readonly #commands = new LensCommands();
  readonly #hoverCommands = new LensCommands();
  readonly #lensesChanged = new vscode.EventEmitter<void>();
  readonly onDidChangeCodeLenses = this.#lensesChanged.event;
  /** For each document in view, what its marks were drawn from. */
  #drawn = new Map<vscode.TextDocument, string>();
  #timer: NodeJS.Timeout | undefined;

  constructor(
    context: vscode.ExtensionContext,
    reviews: Reviews,
    private readonly hunks: DocumentHunks,
  ) {
    const redraw = (): void => this.#redrawIn(REDRAW_DELAY_MS);
    context.subscriptions.push(
      this.#added,
      this.#removedAbove,
      this.#removedBelow,
      this.#actions,
      this.#commands,
      this.#hoverCommands,
      this.#lensesChanged,
      vscode.languages.registerCodeLensProvider({ scheme: "file" }, this),
      vscode.window.onDidChangeVisibleTextEditors(redraw),
      vscode.window.onDidChangeActiveTextEditor(redraw),
      vscode.window.onDidChangeTextEditorVisibleRanges(
        ({ textEditor }) => this.#drawn.has(textEditor.document) && redraw(),
      ),
      vscode.workspace.onDidCloseTextDocument((document) => {
        for (const commands of [this.#commands, this.#hoverCommands]) commands.forget(document);
      }),
      vscode.workspace.onDidChangeTextDocument(({ document }) => {
        if (!this.#drawn.has(document)) return;
        clearTimeout(this.#timer);
        this.#timer = undefined;
        this.#redrawIn(document.isDirty ? TYPING_PAUSE_MS : REDRAW_DELAY_MS);
      }),
      reviews.onDidChange(() => {
        const inView = vscode.window.visibleTextEditors.map(({ document }) => document);
        if (inView.some((document) => this.#drawn.has(document) || hunks.keyOf(document))) redraw();
      }),
    );
  }

  async provideCodeLenses(document: vscode.TextDocument): Promise<vscode.CodeLens[]> {
    const hunks = nearView(await this.hunks.of(document), document);
    const idOf = this.#commands.renew(document);
    return hunks.flatMap((shown) => {
      const { review, path, id, added, removed, renamedFrom, unknown } = shown;
      const calling = (name: string, ...args: unknown[]): string =>
        idOf(`${name} ${review.id} ${id}`, () => vscode.commands.executeCommand(name, ...args));
      const range = document.validateRange(new vscode.Range(shown.start, 0, shown.start, 0));
      const renamed = renamedFrom && `Renamed from ${renamedFrom.replaceAll("$(", "$\u200B(")}`;
      const what = [renamed, (!renamed || added + removed > 0) && `+${added} −${removed}`].filter(Boolean).join(", ");
      const title = unknown ? `${what} $(question)` : what;
      return [
        { title: "$(check) Keep", command: calling("acpHost.keepChange", shown) },
        { title: "$(discard) Undo", command: calling("acpHost.undoChange", shown) },
        {
          title,
          tooltip: `${whoChanged(shown)} Open the diff.`,
          command: calling("acpHost.compareChanges", review, path),
        },
      ].map((command) => new vscode.CodeLens(range, command));
    });
  }

  #redrawIn(ms: number): void {
    this.#timer ??= setTimeout(() => {
      this.#timer = undefined;
      void this.#redraw().catch(logged("Changes could not be marked"));
    }, ms);
  }

  async #redraw(): Promise<void> {
    const drawn = new Map<vscode.TextDocument, string>();
    const changedPaths: string[] = [];
    let activeHasChanges = false;
    for (const editor of vscode.window.visibleTextEditors) {
      const { document } = editor;
      const key = this.hunks.keyOf(document);
      const all = await this.hunks.of(document);
      const near = nearView(all, document);
      if (key) drawn.set(document, `${key} ${near.length} ${near[0]?.id} ${near.at(-1)?.id}`);
      // A menu's `resourcePath` is the one on a desktop, and the other in a remote window.
      if (all.length > 0) changedPaths.push(document.uri.fsPath, document.uri.path);
      activeHasChanges ||= all.length > 0 && editor === vscode.window.activeTextEditor;
      // The sides of a diff editor have no column, and marks of their own.
      const inDiff = editor.viewColumn === undefined;
      this.#decorate(editor, inDiff ? [] : near.filter(({ renamedFrom }) => !renamedFrom));
      this.#offerActions(editor, inDiff ? near : []);
    }
    const earlier = this.#drawn;
    this.#drawn = drawn;
    if ([...earlier.keys(), ...drawn.keys()].some((each) => earlier.get(each) !== drawn.get(each)))
      this.#lensesChanged.fire();
    if (earlier.size + drawn.size === 0) return;
    await vscode.commands.executeCommand("setContext", "acpHost.editorHasChanges", activeHasChanges);
    await vscode.commands.executeCommand("setContext", "acpHost.changedPaths", changedPaths);
  }

  /** A diff editor hides lenses, so there Keep and Undo are in a change's hover. */
  #offerActions(editor: vscode.TextEditor, hunks: readonly PlacedHunk[]): void {
    const idOf = this.#hoverCommands.renew(editor.document);
    const marks = hunks.map((shown) => {
      const [keep, undo] = ["acpHost.keepChange", "acpHost.undoChange"].map((name) =>
        idOf(`${name} ${shown.review.id} ${shown.id}`, () => vscode.commands.executeCommand(name, shown)),
      ) as [string, string];
      const hoverMessage = new vscode.MarkdownString(`[Keep](command:${keep}) | [Undo](command:${undo}) | `).appendText(
        whoChanged(shown),
      );
      hoverMessage.isTrusted = { enabledCommands: [keep, undo] };
      return { range: rangeOf(shown, editor.document), hoverMessage };
    });
    editor.setDecorations(this.#actions, marks);
  }

  #decorate(editor: vscode.TextEditor, hunks: readonly PlacedHunk[]): void {
    const { document } = editor;
    const mark = (shown: PlacedHunk): vscode.DecorationOptions => ({
      range: rangeOf(shown, document),
      hoverMessage: hoverOf(shown, document.languageId),
    });
    const removals = hunks.filter(({ start, end }) => start === end);
    editor.setDecorations(this.#added, hunks.filter(({ start, end }) => start < end).map(mark));
    editor.setDecorations(this.#removedAbove, removals.filter(({ start }) => start < document.lineCount).map(mark));
    editor.setDecorations(this.#removedBelow, removals.filter(({ start }) => start >= document.lineCount).map(mark));
  }
}

function rangeOf({ start, end }: PlacedHunk, document: vscode.TextDocument): vscode.Range {
  return document.validateRange(new vscode.Range(start, 0, Math.max(start, end - 1), Infinity));
}

function nearView(hunks: PlacedHunk[], document: vscode.TextDocument): PlacedHunk[] {
  if (hunks.length <= HUNKS_ALL_DRAWN) return hunks;
  const editors = vscode.window.visibleTextEditors.filter((editor) => editor.document === document);
  const indexAt = (line: number): number => hunks.findLastIndex(({ start }) => start <= line);
  // In steps, so that scrolling a little changes nothing.
  const stepAt = (line: number): number => Math.floor(indexAt(line) / HUNKS_AROUND);
  const spans = editors.flatMap(({ visibleRanges }) =>
    visibleRanges.map(({ start, end }) => [stepAt(start.line) - 1, stepAt(end.line) + 1] as const),
  );
  return hunks.filter((_, at) => spans.some(([from, to]) => at >= from * HUNKS_AROUND && at < (to + 1) * HUNKS_AROUND));
}

function whoChanged({ review, path, unknown, perhaps }: PlacedHunk): string {
  const agentName = review.agentsOf(path).join(" or ");
  if (!unknown) return `Changed by ${agentName}.`;
  return `Changed while ${agentName} was working, ${perhaps ? `perhaps by ${perhaps}` : "by a command or another program"}.`;
}

function removalMark(borderWidth: string): vscode.TextEditorDecorationType {
  return vscode.window.createTextEditorDecorationType({
    isWholeLine: true,
    borderColor: color("editorGutter.deletedBackground"),
    borderStyle: "solid",
    borderWidth,
    overviewRulerColor: color("editorOverviewRuler.deletedForeground"),
    overviewRulerLane: vscode.OverviewRulerLane.Left,
  });
}

function hoverOf(shown: PlacedHunk, language: string): vscode.MarkdownString {
  const { oldText } = shown;
  if (oldText === "") return new vscode.MarkdownString().appendText(whoChanged(shown));
  const text =
    oldText.length > HOVER_CHARACTERS ? `${oldText.slice(0, HOVER_CHARACTERS)}…` : oldText.replace(/\n$/, "");
  const heading = new vscode.MarkdownString().appendText(`${whoChanged(shown)} Before:`);
  return heading.appendMarkdown(`\n${codeBlock(text, language)}`);
}
