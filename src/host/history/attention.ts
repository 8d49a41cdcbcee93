import type { Call } from "../../core/alerts/calls.ts";
import { Emitter } from "../../core/emitter.ts";
import type { Ending, Summary } from "../../core/history/summary.ts";
import type { Need } from "../../core/status/messages.ts";
import { isLooping, isOpen } from "../../core/until/loop.ts";
import type { OpenSession, OpenSessions } from "../features.ts";
import { GAP_MS } from "../sessions/own-work.ts";
import type { Session } from "../sessions/session.ts";

/** The person may rather hand the work to another agent than have it wait longer than this. */
const LONG_WAIT_MS = 60 * 60_000;

export type Standing = "needsYou" | "working" | "waiting" | Exclude<Ending, "running"> | "unread" | "open" | "closed";

export function standingOf(summary: Summary, session: Session | undefined): Standing {
  if (session?.need) return "needsYou";
  if (session && waitsUntil(session)) return "waiting";
  if (session?.failure) return "failed";
  if (session?.turn || session?.ownWork || session?.state === "starting") return "working";
  if (isLooping(session?.saved.get("until.v1"))) return "working";
  if (summary.ending && summary.ending !== "running") return summary.ending;
  if (summary.failed) return "failed";
  if (summary.unread) return "unread";
  return session ? "open" : "closed";
}

/** A list has the highest first: an agent that waits for the person, then an outcome that they have not seen. */
export function urgencyOf(summary: Summary, session: Session | undefined): number {
  return session?.need ? 2 : Number(summary.unread ?? false);
}

/** When a session that was interrupted goes on by itself. */
export function waitsUntil({ turn, saved }: Session): number | undefined {
  return turn ? undefined : saved.get("wait")?.until;
}

/** Notices when a session that the person is not looking at needs them or has finished. */
export class Attention {
  readonly #calls = new Emitter<[Session, Call]>();
  readonly onCall = this.#calls.on;
  readonly #news = new Emitter<[OpenSession, Call]>();
  /** The same for every session, since one that is in view may be in a window that nobody looks at. */
  readonly onNews = this.#news.on;

  constructor(private readonly sessions: OpenSessions) {
    sessions.onDidAdd((session) => this.#follow(session));
  }

  #follow(session: OpenSession): void {
    const { recorder, composer } = session.features;
    let lastNeed: Need | undefined;
    let ended: string | undefined;
    let waited = false;
    const tell = (call: Call): void => {
      this.#news.emit(session, call);
      if (session.visible) return;
      recorder.describe({ unread: true });
      this.#calls.emit(session, call);
    };
    session.onEvent((event) => {
      if (event.type === "notice" && event.until) {
        ended = undefined;
        if (event.until.verdict) tell(event.until.verdict);
      }
      if (event.type === "cutOff" && event.endsOwnWork) ended = "error";
      // A feature that prompts by itself, such as Edit Here, also tells of the outcome.
      if (event.type === "turnEnd" && session.turn?.isAwaited === false) ended = event.reason;
    });
    session.onDidChange(() => {
      const { need, turn, ownWork, visible, failure, isClosed } = session;
      if (isClosed) return;
      if (visible) recorder.describe({ unread: undefined });
      if (need && need !== lastNeed && (!visible || session !== this.sessions.active)) this.#calls.emit(session, need);
      if (need && need !== lastNeed) this.#news.emit(session, need);
      lastNeed = need;

      const waits = failure !== undefined && turn?.state.is === "preparing";
      if (ownWork?.is === "stopping") ended = "cancelled";
      else if (ownWork && ended !== "error") ended = "end_turn";
      if (failure && ended === "end_turn") ended = "error";
      const isAtRest = !turn && !ownWork && !composer.queue.isSending;
      const outcome = waits && !waited ? "error" : isAtRest ? ended : undefined;
      waited = waits;
      if (isAtRest) ended = undefined;
      const loop = session.saved.get("until.v1");
      if (outcome === undefined || outcome === "cancelled" || isLooping(loop)) return;
      const goesOnAt = waitsUntil(session);
      if (goesOnAt) {
        if (goesOnAt - Date.now() > LONG_WAIT_MS) tell("limit");
        return;
      }
      const unfailed = session.thread.goal ? "goalEnded" : "finished";
      const call = outcome === "error" || isOpen(loop) ? "failed" : unfailed;
      // A goal that the model has set shows only as its first turn begins, a moment after this one.
      if (call === "finished" && session.live?.connection.goals)
        setTimeout(() => session.isClosed || session.thread.goal || tell(call), GAP_MS).unref();
      else tell(call);
    });
  }
}
