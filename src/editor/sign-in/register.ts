import * as vscode from "vscode";
import { plain } from "../../core/plain-text.ts";
import type { Program } from "../../host/agents/catalog.ts";
import type { OpenSessions } from "../../host/features.ts";
import type { Session } from "../../host/sessions/session.ts";
import { SignIns } from "../../host/sign-in/sign-ins.ts";
import type { AgentServices } from "../agents/services.ts";
import { activeSession } from "../chat/active-session.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands } from "../commands.ts";
import { askInDialog } from "../dialog.ts";
import { askText } from "../quick-input.ts";

interface Parts {
  context: vscode.ExtensionContext;
  sessions: OpenSessions;
  intents: Intents;
  signIns: SignIns;
}

export function createSignIns({ catalog, secrets, masker }: AgentServices): SignIns {
  return new SignIns({ catalog, secrets, masker, askKey, runInTerminal });
}

export function registerSignIn({ context, sessions, intents, signIns }: Parts): void {
  intents.handle({
    signIn: ({ methodId }, session) => signIns.of(session)?.choose(methodId),
    signInDone: (_, session) => signIns.of(session)?.done(),
    signInCancel: (_, session) => signIns.of(session)?.cancel(),
  });
  registerCommands(context, { signOut: () => signOut(signIns, activeSession(sessions)) });
}

async function signOut(signIns: SignIns, session: Session): Promise<void> {
  const name = session.agentName;
  if (!session.connection) await session.start();
  if (!(await signIns.canSignOut(session)))
    throw new Error(`${name} offers no way to sign out from here. Use its own program.`);
  const detail = session.connection?.logout
    ? "Its own program on this computer may be signed out too."
    : "The key that you entered is deleted.";
  if (!(await askInDialog({ message: `Sign out of ${name}?`, detail, buttons: ["Sign Out"] }))) return;
  await signIns.signOut(session);
  void session.restart();
  void vscode.window.showInformationMessage(plain(`Signed out of ${name}.`));
}

async function askKey(session: Session, variable: string, signal: AbortSignal): Promise<string | undefined> {
  const title = `Sign in to ${session.agentName}`;
  const prompt = plain(`The value of ${variable}. It is kept in the editor's secret storage.`);
  const key = await askText({ title, prompt, password: true, ignoreFocusOut: true }, signal);
  return key?.trim();
}

function runInTerminal(session: Session, program: Program, signal: AbortSignal): Promise<number | undefined> {
  signal.throwIfAborted();
  const terminal = vscode.window.createTerminal({
    name: plain(`Sign in to ${session.agentName}`),
    // The program takes the shell's place, so its arguments are never quoted and its exit code is the terminal's.
    shellPath: program.command,
    shellArgs: program.args,
    env: program.env,
    cwd: session.cwd,
    // A terminal that is kept over a reload has its environment, keys included, written to disk.
    isTransient: true,
  });
  terminal.show();
  signal.addEventListener("abort", () => terminal.dispose());
  return new Promise((resolve) => {
    const listener = vscode.window.onDidCloseTerminal((closed) => {
      if (closed !== terminal) return;
      listener.dispose();
      const { reason, code } = closed.exitStatus ?? {};
      resolve(reason === vscode.TerminalExitReason.Process ? code : undefined);
    });
  });
}
