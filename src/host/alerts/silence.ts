import type { Subscription } from "../../core/emitter.ts";
import type { Session } from "../sessions/session.ts";

/** A model can think for a minute or two without a word. */
const LONG_MINUTES = 3;
const MINUTE_MS = 60_000;

/** Shows for how long an agent has been silent, in a turn where it waits neither for a call nor for the person. */
export function showSilence(session: Session): Subscription {
  let timer: NodeJS.Timeout | undefined;
  let minutes = 0;
  const show = (count: number): void => {
    minutes = count;
    session.view.set("silentMinutes", count >= LONG_MINUTES ? count : undefined);
  };
  const hasCallRunning = (): boolean => {
    const { entries, unfinished, turnStart } = session.thread;
    return [...unfinished].some((at) => at > turnStart && !(entries[at]?.type === "tool" && entries[at].byPerson));
  };
  session.onDidChange(() => {
    const isAgentsMove = (session.turn?.state.is === "sent" || session.ownWork?.is === "working") && !session.need;
    if (isAgentsMove === (timer !== undefined)) return;
    clearInterval(timer);
    timer = isAgentsMove ? setInterval(() => show(hasCallRunning() ? 0 : minutes + 1), MINUTE_MS).unref() : undefined;
    show(0);
  });
  session.onEvent(({ type }) => {
    // Output may be that of the person's own command, and an agent can report its limits while its model hangs.
    if (type === "terminal" || type === "usage") return;
    timer?.refresh();
    if (minutes > 0) show(0);
  });
  return { dispose: () => clearInterval(timer) };
}
