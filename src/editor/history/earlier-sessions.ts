import { handOverText } from "../../core/history/hand-over.ts";
import type { History } from "../../host/history/history.ts";
import type { EarlierSessions } from "../context/mention-sources.ts";
import { byWorkspace } from "./rows.ts";

/** Stored sessions as context for a prompt. */
export function earlierSessions(history: History): EarlierSessions {
  return {
    text: async (id) => handOverText(await history.conversationOf(id)),
    list: async () => {
      await history.store.index.refresh();
      const { here, elsewhere } = byWorkspace(history.summaries.filter(({ title }) => title));
      return [...here, ...elsewhere];
    },
  };
}
