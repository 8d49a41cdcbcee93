import type { OpenSession } from "../../host/features.ts";
import type { Review } from "../../host/review/review.ts";
import { homeOf } from "../../host/worktrees/record.ts";
import { activeSession, onSessionId } from "../chat/active-session.ts";
import { workspaceFolders } from "../chat/chats.ts";
import type { Intents } from "../chat/intents.ts";
import { registerCommands } from "../commands.ts";
import { restoreSession } from "../history/restore.ts";
import type { WorktreeUi } from "../worktrees/parts.ts";
import { type CommitUi, commitChanges } from "./commit.ts";

interface Parts extends CommitUi, WorktreeUi {
  intents: Intents;
  /** Create Branch… for a session in a worktree. */
  branchWorktree(session: OpenSession): Promise<void>;
}

export function registerCommit(parts: Parts): void {
  const { context, intents, history, editHere, branchWorktree } = parts;
  /** A worktree's work is committed on a branch, unless it has been applied to the person's own files. */
  async function commit(session: OpenSession): Promise<void> {
    const isOnlyInWorktree = session.features.worktree && !(await hasAppliedWork(session.features.review));
    await (isOnlyInWorktree ? branchWorktree(session) : commitChanges(session, parts));
  }
  intents.handle({ commitChanges: (_, session) => commit(session) });
  registerCommands(context, {
    async commitChanges() {
      const hasWork = await history.sessions.active?.features.review.uncommitted.hasAny();
      const edit = hasWork ? undefined : (await editHere.uncommitted(workspaceFolders())).at(-1);
      await commit(edit ?? activeSession(history.sessions));
    },
    createBranch: onSessionId(history.sessions, async (id) => {
      const session = await restoreSession(history, id);
      if (session?.features.worktree) await branchWorktree(session);
      else if (session) await commitChanges(session, parts, { onNewBranch: true });
    }),
  });
}

async function hasAppliedWork({ uncommitted }: Review): Promise<boolean> {
  for await (const path of uncommitted.paths()) if (!homeOf(path)) return true;
  return false;
}
