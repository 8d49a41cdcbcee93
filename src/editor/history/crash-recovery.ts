import type * as vscode from "vscode";
import { reportingErrors } from "../commands.ts";
import type { HistoryUi } from "./opening.ts";

const KEY = "shownSessions.v1";

/**
 * The editor brings tabs back after a reload, but drops them if the extension host was killed, and forgets the newest
 * if it was killed itself. So the workspace keeps its own list of the sessions on screen, with the active one last.
 */
export function reopenAfterCrash(state: vscode.Memento, { history, chats }: HistoryUi): void {
  const { sessions, store } = history;
  const before = state.get<string[]>(KEY, []);
  const remember = (): void => {
    const shown = sessions.all().filter((session) => chats.has(session));
    const ids = shown
      .toSorted((a, b) => Number(a === sessions.active) - Number(b === sessions.active))
      .map(({ id }) => id);
    if (ids.join() !== state.get<string[]>(KEY, []).join()) void state.update(KEY, ids);
  };
  sessions.onDidChange(remember);
  sessions.onDidRemove(remember);
  sessions.onDidChangeActive(remember);

  void reportingErrors(async () => {
    const abandoned = await Promise.all(before.map((id) => store.wasAbandoned(id)));
    if (!abandoned.includes(true)) return;
    for (const id of before) {
      // One that another window has opened since stays there.
      const session = await history.restore(id).catch(() => undefined);
      if (session) chats.show(session, { preserveFocus: true });
    }
  });
}
