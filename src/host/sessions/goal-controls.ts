import { abortable } from "../../core/abort.ts";
import { slashIn } from "../../core/composer/commands.ts";
import { typedText } from "../../core/content.ts";
import type { LiveSession } from "./services.ts";
import type { Session } from "./session.ts";
import { valuesOf } from "./starting-controls.ts";
import type { Turn } from "./turn.ts";

/**
 * Gives a step of a turn. Codex takes its mode and model only with an ordinary prompt, so a goal would run in the last
 * prompt's mode, or else in one that edits unasked. An empty prompt goes first then, and is cancelled as its turn begins.
 */
export function giveGoalItsControls(session: Session): (turn: Turn) => Promise<void> {
  const taken = new WeakMap<LiveSession["connection"], string>();
  return async ({ prompt, signal }) => {
    const { connection, sessionId = "" } = session.live ?? {};
    if (!connection?.whenTurnBegins) return;
    const values = JSON.stringify(valuesOf(session.thread.controls));
    const command = slashIn(typedText(prompt.content));
    const beginsGoal = command?.name === "goal" && !/^(clear|pause|)$/i.test(command.rest.trim());
    if (taken.get(connection) === values || (command && !beginsGoal)) return;
    taken.delete(connection);
    const begun = connection.whenTurnBegins().then(() => taken.set(connection, values));
    if (!beginsGoal) return;
    const answer = connection.prompt(sessionId, []);
    await Promise.allSettled([abortable(Promise.race([begun, answer]), signal)]);
    connection.cancel(sessionId);
    await answer;
  };
}
