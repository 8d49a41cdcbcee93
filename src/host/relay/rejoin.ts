import { log, logged } from "../../base/log.ts";
import { isInside } from "../../platform/real-path.ts";
import type { History } from "../history/history.ts";
import type { OpenedSession } from "../history/store.ts";
import { standingOfTurn } from "../sessions/rejoining.ts";
import { projectOf } from "../worktrees/record.ts";
import { addLastWords } from "./last-words.ts";
import type { Relay } from "./relay.ts";
import type { Relays } from "./relays.ts";

/** Opens each session in these folders whose agent waits for a window, whether or not its chat comes back. */
export async function rejoinAll(relays: Relays, history: History, folders: readonly string[]): Promise<void> {
  const ours = (await relays.waiting()).filter(({ cwd }) => folders.some((folder) => isInside(projectOf(cwd), folder)));
  await Promise.all(ours.map(({ session }) => reopen(history, session)));
}

/** Attaches a session that is being opened to the agent that an earlier window has left, or adds its last words. */
export async function rejoin(
  opened: OpenedSession,
  relays: Relays | undefined,
  history: History,
): Promise<{ stored: OpenedSession; relay?: Relay }> {
  const { id } = opened.summary;
  const left = (await relays?.left())?.filter(({ work }) => work === opened.held.work.id) ?? [];
  const records = left.filter(({ session, hasEnded }) => session === id && !hasEnded);
  // Without the session that worked, this one would take that turn for over, and its changes for the person's.
  const others = left.filter(({ session }) => session !== id).map(({ session }) => reopen(history, session));
  const othersOpened = Promise.all(others);
  try {
    // Two that have both been left would wait for each other.
    if (others.length === left.length) await othersOpened;
    if (!relays || records.length === 0) {
      const added = await relays?.takeLastWords(id, async (words) =>
        addLastWords(await whole(opened), words, history.masker),
      );
      return { stored: { ...(added ?? opened), othersOpened } };
    }
    const stored = { ...(await whole(opened)), othersOpened };
    const { tail } = stored;
    for (const record of records) {
      const relay = await relays.attach(record, tail.mark);
      if (!relay) continue;
      for (const secret of relay.earlier?.carried.secrets ?? []) history.masker.remember(secret);
      if (standingOfTurn(relay, tail.thread) !== "unknown") return { stored, relay };
      log.warn("An agent was stopped, since the journal does not have the turn that it worked on.");
      await relay.end();
    }
    return { stored };
  } catch (error) {
    await Promise.allSettled([opened.writer.close(), opened.held.release()]);
    throw error;
  }
}

function reopen(history: History, id: string): Promise<unknown> {
  return history.restore(id).catch(logged("A running session stays closed"));
}

/** The turn's prompt can be far from the journal's end. */
async function whole(opened: OpenedSession): Promise<OpenedSession> {
  return opened.tail.whole ? opened : { ...opened, tail: await opened.readWhole(new AbortController().signal) };
}
