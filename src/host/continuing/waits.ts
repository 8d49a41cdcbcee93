import { logged } from "../../base/log.ts";
import type { StateStore } from "../agents/consent.ts";
import type { OpenSession } from "../features.ts";
import { continueWith } from "../history/actions.ts";
import type { History } from "../history/history.ts";
import type { Reviews } from "../review/reviews.ts";

const KEY = "waitingSessions.v1";

/** A wait needs its session open, so those that were waiting are opened again after a reload, with a tab or without. */
export async function keepWaits(history: History, workspaceState: StateStore): Promise<void> {
  const { sessions } = history;
  const listed = (): string[] => workspaceState.get<string[]>(KEY) ?? [];
  function note(id: string, isWaiting: boolean): void {
    if (listed().includes(id) === isWaiting) return;
    void workspaceState.update(KEY, isWaiting ? [...listed(), id] : listed().filter((other) => other !== id));
  }
  sessions.onDidAdd(({ id, saved }) => saved.onDidChange(() => note(id, Boolean(saved.get("interruption.v1")?.until))));
  // Closing a session is the person's way to say that it is to do nothing more.
  sessions.onDidRemove(({ features }) => features.continuing.cancelWait());
  for (const id of listed()) {
    const session = await history.restore(id).catch(logged("A session that was waiting could not be opened"));
    note(id, Boolean(session?.saved.get("interruption.v1")?.until));
  }
}

/** Goes on with an interrupted session's work in a new session, of any agent or account. */
export async function continueElsewhere(
  { history, reviews }: { history: History; reviews: Reviews },
  session: OpenSession,
  agentId: string,
): Promise<OpenSession> {
  const { continuing } = session.features;
  if (!continuing.interruption) throw new Error("This session has gone on meanwhile.");
  // Or the wait could end now, and two agents would do the work.
  continuing.cancelWait();
  const next = await continueWith(history, session.id, agentId);
  await reviews.handOver(session, next);
  continuing.moveTo(next.features.continuing);
  return next;
}
