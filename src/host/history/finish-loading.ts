import type { Subscription } from "../../core/emitter.ts";
import { messageOf } from "../../core/errors.ts";
import type { ThreadEvent } from "../../core/thread/events.ts";
import { applyEvent } from "../../core/thread/reducer.ts";
import { hasOwnWork, isUnsettled } from "../../core/thread/thread.ts";
import type { Session } from "../sessions/session.ts";
import type { Replay } from "./replay.ts";
import type { OpenedSession } from "./store.ts";

/** The page has the processor to itself for its first screen. */
const HEAD_START_MS = 1000;

const INTERRUPTED = "The editor closed before this turn ended.";
const MISSED = "It may have worked on until its time ran out. Changed files includes what it changed meanwhile.";
const DAMAGED = "Part of this session's journal could not be read. The rest is shown, and the file is kept.";
const MASKED =
  "The editor's secret storage has lost this session's key, so its draft, queue or rules have [secret] in place of a secret. Check them before you go on.";

export interface Loading extends Subscription {
  /** Resolves, without further delay, once the session has its whole thread or cannot get it. */
  whole(): Promise<void>;
}

/** Gives a session that was opened at its tail its whole thread. */
export function finishLoading(session: Session, opened: OpenedSession): Loading {
  if (opened.isMasked) session.warn(MASKED);
  if (opened.tail.whole) {
    reportGaps(session, opened.tail);
    return { whole: async () => {}, dispose() {} };
  }
  const closed = new AbortController();
  const since: ThreadEvent[] = [];
  let begin = (): void => {};
  const begun = new Promise<void>((resolve) => {
    begin = resolve;
  });
  const timer = setTimeout(begin, HEAD_START_MS);
  const recording = session.onEvent((event) => since.push(event));
  const load = async (): Promise<void> => {
    await begun;
    clearTimeout(timer);
    try {
      const replay = await opened.readWhole(closed.signal);
      for (const event of since) applyEvent(replay.thread, event);
      session.replaceThread(replay.thread);
      reportGaps(session, replay);
    } catch (error) {
      if (!closed.signal.aborted)
        session.warn(`The earlier part of this session could not be read: ${messageOf(error)}`);
    } finally {
      recording.dispose();
      session.view.set("loadingHistory", undefined);
    }
  };
  session.view.set("loadingHistory", true);
  const loaded = load();
  return {
    whole: () => {
      begin();
      return loaded;
    },
    dispose: () => {
      closed.abort();
      begin();
    },
  };
}

function reportGaps(session: Session, { interrupted, damaged, thread, mark }: Replay): void {
  const goesOn = session.turn?.state.is === "rejoining";
  const lostOwnWork = hasOwnWork(session.thread) && !session.relay;
  if (mark && (interrupted ? !goesOn : lostOwnWork)) {
    const title = `Whatever ${session.agentName} said after the window closed is missing here.`;
    session.record({ type: "notice", severity: "warning", title, detail: MISSED });
  }
  if (interrupted && !goesOn)
    session.record({ type: "turnEnd", reason: "error", error: INTERRUPTED, cutOff: { cause: "cutShort" } });
  // Work with no prompt counts to the last turn.
  else if (lostOwnWork) session.record({ type: "cutOff", cutOff: { cause: "cutShort" } });
  if (isUnsettled(session.thread) && !session.relay) session.record({ type: "settled" });
  const wasReported = (): boolean => thread.entries.some((entry) => entry.type === "notice" && entry.title === DAMAGED);
  if (damaged > 0 && !wasReported()) session.warn(DAMAGED);
}
