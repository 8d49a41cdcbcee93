import { abortable } from "../../core/abort.ts";
import { beginsGoal, RESUME_GOAL, slashIn } from "../../core/composer/commands.ts";
import { typedText } from "../../core/content.ts";
import type { LiveSession } from "./services.ts";
import type { Session } from "./session.ts";
import { valuesOf } from "./starting-controls.ts";
import type { Turn } from "./turn.ts";

/**
 * Gives a step of a turn. Codex takes its mode and model only with an ordinary prompt, so a goal would run in the last
 * prompt's mode, or else in one that edits unasked. An empty prompt goes first then, and is cancelled as its turn begins.
 * If the controls change while it works toward a goal, `send` has it begin again with the new ones.
 */
export function giveGoalItsControls(session: Session, send: (text: string) => void): (turn: Turn) => Promise<void> {
  const taken = new WeakMap<LiveSession["connection"], string>();
  const valuesNow = (): string => JSON.stringify(valuesOf(session.thread.controls));
  const follow = (): void => {
    const { connection } = session.live ?? {};
    if (!connection?.goals || session.ownWork?.is !== "working" || !session.thread.pursuesGoal) return;
    // A goal that an earlier window has begun runs with the controls that it left.
    const had = taken.get(connection) ?? valuesNow();
    if (had === valuesNow()) return void taken.set(connection, had);
    taken.delete(connection);
    send(RESUME_GOAL);
  };
  session.onDidChange(follow);
  session.onEvent(({ type }) => (type === "controls" || type === "ownGoal") && follow());
  return async ({ prompt, signal }) => {
    const { connection, sessionId = "" } = session.live ?? {};
    if (!connection?.goals) return;
    const values = valuesNow();
    const typed = typedText(prompt.content);
    if (taken.get(connection) === values || (slashIn(typed) && !beginsGoal(typed))) return;
    taken.delete(connection);
    const begun = connection.goals.whenTurnBegins().then(() => taken.set(connection, values));
    if (!beginsGoal(typed)) return;
    const answer = connection.prompt(sessionId, []);
    await Promise.allSettled([abortable(Promise.race([begun, answer]), signal)]);
    connection.cancel(sessionId);
    await answer;
  };
}
