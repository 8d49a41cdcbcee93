import { randomUUID } from "node:crypto";
import { abortable } from "../../core/abort.ts";
import type { Masker } from "../../core/masker.ts";
import { plainOutput } from "../../core/transcript/terminal-text.ts";
import { describeExit } from "../../core/transcript/wording.ts";
import { explainFailure } from "../../core/until/failure.ts";
import { hasOwnGoal } from "../../core/until/loop.ts";
import { inOwnShell } from "../composer/shell-commands.ts";
import type { Session } from "../sessions/session.ts";
import { runOnCard } from "../terminals/run-on-card.ts";
import type { SessionWorktree } from "../worktrees/session-worktree.ts";

interface Parts {
  masker: Masker;
  worktree: SessionWorktree | undefined;
}

export function refuseOwnGoal(session: Session): void {
  if (hasOwnGoal(session.thread)) throw ownGoalError(session);
}

function ownGoalError({ agentName }: Session): Error {
  return new Error(`${agentName} may still have a goal of its own. Send /goal clear first.`);
}

/** The agent has woken up while the check ran, so its result would be about files that are changing. */
export class AgentWoke extends Error {}

/**
 * Runs the check on a card. Gives what explains its failure, or undefined if it passed. Rejects if it is stopped, or if
 * the agent begins to work by itself meanwhile.
 */
export async function runCheck(
  session: Session,
  { masker, worktree }: Parts,
  command: string,
  stop: AbortSignal,
): Promise<string | undefined> {
  if (worktree) await abortable(worktree.idle(), stop);
  stop.throwIfAborted();
  refuseOwnGoal(session);
  if (session.ownWork) throw new AgentWoke();
  const beside = new AbortController();
  const signal = AbortSignal.any([stop, beside.signal]);
  const id = randomUUID();
  session.record({ type: "tool", id, title: command, kind: "execute", command, status: "in_progress", byPerson: true });
  const run = (): ReturnType<typeof runOnCard> => runOnCard(session, id, inOwnShell(command), signal);
  // The end of the agent's process marks every unfinished card as stopped, and this one goes on.
  const following = session.onEvent(({ type }) => {
    if (type === "settled") session.record({ type: "tool", id, status: "in_progress" });
    if (type === "ownGoal" && session.thread.pursuesGoal) beside.abort(ownGoalError(session));
    if (type === "ownWork" && session.ownWork) beside.abort(new AgentWoke());
  });
  try {
    const { exit, output } = await (worktree ? worktree.worktree.asCommand("The check", run) : run());
    if (!exit || beside.signal.aborted) throw signal.reason;
    session.record({ type: "tool", id, status: exit.code === 0 ? "completed" : "failed" });
    if (exit.code === 0) return undefined;
    // It is masked before it is cut, which could leave part of a key.
    return `${explainFailure(masker.text(plainOutput(output))) || "(no output)"}\n(${describeExit(exit)})`;
  } catch (error) {
    session.record({ type: "tool", id, status: signal.aborted ? "cancelled" : "failed" });
    throw error;
  } finally {
    following.dispose();
  }
}
