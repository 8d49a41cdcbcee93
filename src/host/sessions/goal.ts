import { atMost } from "../../base/at-most.ts";
import { beginsGoal, goalIn, slashIn } from "../../core/composer/commands.ts";
import { typedText } from "../../core/content.ts";
import { until } from "../../core/emitter.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import { hasOwnWork, type Thread } from "../../core/thread/thread.ts";
import { GAP_MS } from "./own-work.ts";
import { afterOwnWork } from "./own-work-steps.ts";
import type { LiveSession } from "./services.ts";
import type { Session } from "./session.ts";
import { STOP_PATIENCE_MS, type Turn } from "./turn.ts";

/** Codex takes up an open goal at once. Only one that has ended unseen, as with no window, takes all of this time. */
const TAKING_UP_MS = 2000;

export type Followed = Pick<Session, "thread" | "onEvent" | "record">;

/** Keeps the thread's `goal` true for an agent that says nothing of it: a goal is over once no turn follows the last. */
export class Goal {
  constructor(
    private readonly session: Session,
    private readonly isPromptWaiting: () => boolean,
  ) {
    afterOwnWork(
      session,
      (reason) => reason === "end_turn" && session.live && !endsInUndoneCall(session.thread) && endGoal(session),
    );
  }

  beginTurn({ prompt }: Turn): void {
    const { session } = this;
    if (session.live?.connection.goals && beginsGoal(typedText(prompt.content)))
      session.record({ type: "goal", is: "open" });
  }

  /**
   * The last step of a turn. Otherwise the session would seem done, and a waiting prompt could cross the goal's next turn.
   * The model may have set a goal in any turn.
   */
  async endTurn({ prompt }: Turn, { reason }: TurnEndEntry): Promise<void> {
    const { session } = this;
    if (!session.live?.connection.goals || reason === "cancelled") return;
    const mayGoOn = session.thread.goal === "open" || this.isPromptWaiting();
    if (mayGoOn && reason === "end_turn") await untilOwnWork(session, true, GAP_MS);
    // A stopped goal does not go on after another command, and stays open.
    const typed = typedText(prompt.content);
    if (!slashIn(typed) || goalIn(typed)) endGoal(session);
  }
}

/**
 * Codex takes up an open goal as its session opens, even a stopped one. That is stopped again, since nobody has asked for
 * it, and a command such as `/goal clear` that crossed it would leave it running with no way to stop it.
 */
export async function holdGoal(session: Followed, { connection, sessionId }: LiveSession): Promise<void> {
  if (session.thread.goal === "open") await untilOwnWork(session, true, TAKING_UP_MS);
  endGoal(session);
  // It says that it is at work a moment before it has a turn to cancel.
  for (let waited = 0; session.thread.pursuesGoal && waited < STOP_PATIENCE_MS; waited += GAP_MS) {
    connection.cancel(sessionId);
    await untilOwnWork(session, false, GAP_MS);
  }
}

/** A rejected request ends a turn of Codex's own as Stop does, and nothing else says so. */
function endsInUndoneCall({ entries }: Thread): boolean {
  const last = entries.findLast(({ type }) => type === "tool" || type === "message");
  return last?.type === "tool" && last.status !== "completed";
}

/** Call it when the agent has had its time to go on. */
function endGoal(session: Followed): void {
  if (session.thread.goal === "open" && !hasOwnWork(session.thread)) session.record({ type: "goal", is: "over" });
}

async function untilOwnWork(session: Followed, isOn: boolean, atMostMs: number): Promise<void> {
  const waiting = new AbortController();
  await atMost(
    atMostMs,
    until(session.onEvent, () => hasOwnWork(session.thread) === isOn || undefined, waiting.signal),
  );
  waiting.abort();
}
