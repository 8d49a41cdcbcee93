import { Emitter } from "../../core/emitter.ts";
import type { Summary } from "../../core/history/summary.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { Session } from "../sessions/session.ts";
import type { History } from "./history.ts";

export type Standing = "needsYou" | "working" | "failed" | "unread" | "open" | "closed";
export type Need = "permission" | "answer" | "signIn";
/** Why a session calls for the person. */
export type Call = Need | "finished" | "failed";

export function needOf({ view }: Session): Need | undefined {
  if (view.get("permissions")?.length) return "permission";
  if (view.get("elicitations")?.length) return "answer";
  return view.get("signIn") ? "signIn" : undefined;
}

export function standingOf(summary: Summary, session: Session | undefined): Standing {
  if (session && needOf(session)) return "needsYou";
  if (session?.turn || session?.state === "starting") return "working";
  if (session?.failure || summary.failed) return "failed";
  if (summary.unread) return "unread";
  return session ? "open" : "closed";
}

/** Notices when a session that the person is not looking at needs them or has finished. */
export class Attention {
  readonly #changed = new Emitter();
  readonly #calls = new Emitter<[Session, Call]>();
  /** The standing of an open session may have changed. */
  readonly onDidChange = this.#changed.on;
  readonly onCall = this.#calls.on;

  constructor(private readonly history: History) {
    history.sessions.onDidAdd((session) => {
      this.#followNeeds(session);
      this.#followTurns(session);
    });
  }

  #followNeeds(session: Session): void {
    let last: Need | undefined;
    session.view.onDidChange(() => {
      const need = needOf(session);
      if (need === last) return;
      last = need;
      this.#changed.emit();
      if (need && (!session.visible || session !== this.history.sessions.active)) this.#calls.emit(session, need);
    });
  }

  #followTurns(session: Session): void {
    let ended: TurnEndEntry | undefined;
    session.afterTurn((_turn, end) => {
      ended = end;
    });
    session.onDidChange(() => {
      if (session.visible) this.history.markUnread(session.id, undefined);
      this.#changed.emit();
      if (!ended || session.turn) return;
      const { reason } = ended;
      ended = undefined;
      // By then the queue has begun to send its next prompt, if it has one.
      setImmediate(() => this.#announceEnd(session, reason));
    });
  }

  #announceEnd(session: Session, reason: string): void {
    const goesOn = session.turn || session.view.get("queue")?.prompts.some(({ state }) => state === "leaving");
    if (goesOn || session.visible || reason === "cancelled") return;
    if (this.history.markUnread(session.id, true))
      this.#calls.emit(session, reason === "error" ? "failed" : "finished");
  }
}
