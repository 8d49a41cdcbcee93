import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import type { OpenSessions } from "../features.ts";

/** Mentions worktrees, once in a window, when a prompt goes in a repository's folder where another session is working. */
export function suggestWorktrees(sessions: OpenSessions): void {
  let isSaid = false;
  sessions.onDidAdd((session) => {
    session.onEvent(({ type }) => {
      if (isSaid || type !== "prompt") return;
      const other = sessions.all().find((each) => each !== session && each.turn && each.cwd === session.cwd);
      if (!other || !isInRepository(session.cwd)) return;
      isSaid = true;
      const title = `${other.agentName} is working in this folder too, so their changes can mix.`;
      const detail = "New Session in Worktree gives a session a copy of its own.";
      session.record({ type: "notice", severity: "info", title, detail });
    });
  });
}

function isInRepository(folder: string): boolean {
  return existsSync(join(folder, ".git")) || (dirname(folder) !== folder && isInRepository(dirname(folder)));
}
