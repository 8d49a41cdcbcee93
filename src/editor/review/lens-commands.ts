import * as vscode from "vscode";
import type { PendingFile } from "../../host/review/ledger.ts";

/** Far longer than the editor takes to replace a lens, or to deliver a click on one. */
const OUTDATED_KEPT_MS = 60_000;

type Commands = Map<string, { id: string; registration: vscode.Disposable }>;

/**
 * Gives each lens a command of its own, which needs no arguments. The editor forgets a lens's arguments once it has
 * newer lenses, and then refuses a click that is still on its way, as the first one in a busy window can be.
 */
export class LensCommands implements vscode.Disposable {
  readonly #current = new Map<PendingFile, Commands>();
  #count = 0;

  /** The id of a command that calls `run`. It is the same for as long as the file's changes and the key are. */
  idOf(file: PendingFile, key: string, run: () => unknown): string {
    const commands: Commands = this.#current.get(file) ?? new Map();
    this.#current.set(file, commands);
    const known = commands.get(key);
    if (known) return known.id;
    const id = `acpHost.lens.${++this.#count}`;
    commands.set(key, { id, registration: vscode.commands.registerCommand(id, run) });
    return id;
  }

  /** Lets the commands of every other file go. */
  keepOnly(files: ReadonlySet<PendingFile>): void {
    for (const [file, commands] of this.#current) {
      if (files.has(file)) continue;
      this.#current.delete(file);
      setTimeout(() => release(commands), OUTDATED_KEPT_MS);
    }
  }

  dispose(): void {
    for (const commands of this.#current.values()) release(commands);
  }
}

function release(commands: Commands): void {
  for (const { registration } of commands.values()) registration.dispose();
}
