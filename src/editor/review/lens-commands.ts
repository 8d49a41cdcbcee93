import * as vscode from "vscode";

/** Far longer than the editor takes to replace a lens, or to deliver a click on one. */
const OUTDATED_KEPT_MS = 60_000;

let count = 0;

interface Command {
  id: string;
  run(): unknown;
  registration: vscode.Disposable;
  outdatedAt?: number | undefined;
}

/**
 * Gives each lens a command of its own, which needs no arguments. The editor forgets a lens's arguments once it has
 * newer lenses, and then refuses a click that is still on its way, as the first one in a busy window can be.
 */
export class LensCommands implements vscode.Disposable {
  readonly #byDocument = new Map<vscode.TextDocument, Map<string, Command>>();

  /** Begins a document's next set of lenses. The function gives a command's id, which stays for as long as its key does. */
  renew(document: vscode.TextDocument): (key: string, run: () => unknown) => string {
    const commands = this.#byDocument.get(document) ?? new Map<string, Command>();
    this.#byDocument.set(document, commands);
    for (const [key, command] of commands) {
      command.outdatedAt ??= Date.now();
      if (Date.now() - command.outdatedAt < OUTDATED_KEPT_MS) continue;
      command.registration.dispose();
      commands.delete(key);
    }
    return (key, run) => {
      const known = commands.get(key);
      const id = known?.id ?? `acpHost.lens.${++count}`;
      const registration = known?.registration ?? vscode.commands.registerCommand(id, () => commands.get(key)?.run());
      commands.set(key, { id, run, registration });
      return id;
    };
  }

  forget(document: vscode.TextDocument): void {
    for (const { registration } of this.#byDocument.get(document)?.values() ?? []) registration.dispose();
    this.#byDocument.delete(document);
  }

  dispose(): void {
    for (const document of this.#byDocument.keys()) this.forget(document);
  }
}
