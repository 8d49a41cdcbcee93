import type { Need } from "../status/messages.ts";
import type { Verdict } from "../thread/entries.ts";

/** Why a session calls for the person. */
export type Call = Need | "finished" | "goalEnded" | "failed" | "limit" | Verdict;

/** Scripts depend on these words. */
export type AlertEvent = "needsYou" | "done" | "failed";

/** Each wording follows the agent's name. */
export const CALLS: Record<Call, { event: AlertEvent; wording: string }> = {
  permission: { event: "needsYou", wording: "needs your permission" },
  answer: { event: "needsYou", wording: "has a question" },
  signIn: { event: "needsYou", wording: "needs you to sign in" },
  finished: { event: "done", wording: "has finished" },
  // The agent does not say whether it has met the goal.
  goalEnded: { event: "done", wording: "has stopped working toward its goal" },
  passed: { event: "done", wording: "has made the check pass" },
  failed: { event: "failed", wording: "has failed" },
  limit: { event: "failed", wording: "is held up by a usage limit" },
  gaveUp: { event: "failed", wording: "has not made the check pass" },
  checkChanged: { event: "failed", wording: "has changed the check" },
};
