import type { Session } from "../sessions/session.ts";
import { needOf } from "./attention.ts";

/** Ends the process of a session that has been idle and out of view for a while. A delay of 0 never does. */
export function releaseWhenIdle(session: Session, delayMs: () => number): void {
  let timer: NodeJS.Timeout | undefined;
  const canRelease = (): boolean => {
    const { connection, agentSessionId, state, visible } = session;
    const losesNothing = agentSessionId === undefined || Boolean(connection?.resume ?? connection?.load);
    return state === "idle" && !visible && losesNothing;
  };
  const watch = (): void => {
    clearTimeout(timer);
    timer = canRelease() && delayMs() > 0 ? setTimeout(release, delayMs()).unref() : undefined;
  };
  const release = (): void => {
    if (needOf(session) || delayMs() === 0) watch();
    else void session.release();
  };
  session.onDidChange(watch);
  // An agent can go on working after its turn has ended.
  session.onEvent(() => timer?.refresh());
  session.onDidClose(() => clearTimeout(timer));
}
