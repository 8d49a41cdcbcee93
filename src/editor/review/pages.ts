import * as vscode from "vscode";
import { registerCommands } from "../commands.ts";
import { setContext } from "../context-keys.ts";
import { showChanges } from "../edits/texts.ts";

/** The editor opens both sides of every file in a tab at once. */
export const FILES_PER_TAB = 50;

type OpenNext = () => Promise<void>;

/** Tabs that each have a part of many changed files. Their title bar leads to the next part. */
export class Pages {
  /** By the title of the tab that it comes after. */
  readonly #next = new Map<string, OpenNext>();

  constructor(context: vscode.ExtensionContext) {
    const { tabGroups } = vscode.window;
    context.subscriptions.push(
      tabGroups.onDidChangeTabs(() => this.#followTabs()),
      tabGroups.onDidChangeTabGroups(() => this.#followTabs()),
    );
    registerCommands(context, { nextFiles: () => this.#nextInView()?.() });
  }

  /** Opens a tab with as many files as it holds, from number `first` on. */
  async show(
    name: string,
    rows: (vscode.Uri | undefined)[][],
    { first, total }: { first: number; total: number },
    next: OpenNext,
  ): Promise<void> {
    const end = Math.min(first + FILES_PER_TAB, total);
    const [from, to, of] = [first + 1, end, total].map((count) => count.toLocaleString("en"));
    const title = end - first < total ? `${name}, ${from} to ${to} of ${of}` : name;
    await showChanges(title, rows);
    // Or the next file that is opened would take its place.
    await vscode.commands.executeCommand("workbench.action.keepEditor");
    if (end < total) this.#next.set(title, next);
    setContext("hasNextFiles", this.#nextInView() !== undefined);
  }

  #followTabs(): void {
    const open = new Set(vscode.window.tabGroups.all.flatMap(({ tabs }) => tabs.map(titleOf)));
    for (const title of this.#next.keys()) if (!open.has(title)) this.#next.delete(title);
    setContext("hasNextFiles", this.#nextInView() !== undefined);
  }

  #nextInView(): OpenNext | undefined {
    const { activeTabGroup, all } = vscode.window.tabGroups;
    return [activeTabGroup, ...all]
      .map(({ activeTab }) => activeTab && this.#next.get(titleOf(activeTab)))
      .find(Boolean);
  }
}

/** The editor adds the number of files to a title. */
function titleOf({ label }: vscode.Tab): string {
  return label.replace(/ \([^()]*\)$/, "");
}
