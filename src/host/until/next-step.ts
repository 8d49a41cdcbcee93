import { describeDuration } from "../../core/transcript/wording.ts";
import { type Loop, type LoopTurn, msLeft, uncheckedIn } from "../../core/until/loop.ts";
import type { PromptQueue } from "../composer/queue.ts";
import type { Session } from "../sessions/session.ts";

export type Step =
  /** Something else is under way, or else the loop waits for the person or for a limit. */
  | { is: "wait" | "pause" }
  | { is: "check" }
  /** This turn was cut off, and nothing has been tried about it yet. */
  | { is: "recover"; turn: LoopTurn }
  | { is: "stop" | "giveUp"; why: string };

/** What a loop does now. It follows from the transcript and the saved state alone, so a reload changes nothing. */
export function nextStep(loop: Loop, turns: readonly LoopTurn[], session: Session, queue: PromptQueue): Step {
  const { turn, work, need, failure, saved } = session;
  const [latest] = uncheckedIn(turns, loop);
  const isOnItsWay = turn !== undefined || queue.isSending || queue.hasOurs;
  if (need || saved.get("movingTo") || saved.get("terminal") || (failure && isOnItsWay)) return { is: "pause" };
  if (isOnItsWay || !work.isFree) return { is: "wait" };
  if (msLeft(loop) <= 0) return { is: "giveUp", why: `It has had its ${describeDuration(loop.maxMs)}.` };
  // A goal may never end, so the check refuses that.
  if (session.ownWork && !session.thread.pursuesGoal) return { is: "wait" };
  // The turn has outlived its window, and this one has not taken it up yet.
  if (latest && !latest.end) return { is: "wait" };
  if (latest?.end?.cutOff) return loop.tried === latest.id ? { is: "pause" } : { is: "recover", turn: latest };
  if (queue.prompts.some(({ id, problem }) => id === loop.task || problem)) return { is: "pause" };
  if (loop.task && turns.length === 0) return { is: "stop", why: "Its task was not sent." };
  const reason = latest?.end?.reason;
  if (reason === "refusal") return { is: "giveUp", why: "The model refused to go on." };
  if (reason === "cancelled" || reason === "error") return { is: "stop", why: "The last turn did not get to its end." };
  return { is: "check" };
}
