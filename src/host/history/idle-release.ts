import type { Subscription } from "../../core/emitter.ts";
import type { Session } from "../sessions/session.ts";

/** Ends the process of a session that has been idle and out of view for a while. A delay of 0 never does. */
export function releaseWhenIdle(session: Session, delayMs: () => number): Subscription {
  let timer: NodeJS.Timeout | undefined;
  const canRelease = (): boolean => {
    const { connection, agentSessionId, state, visible, need } = session;
    const losesNothing = agentSessionId === undefined || Boolean(connection?.resume ?? connection?.load);
    return state === "idle" && !visible && !need && losesNothing;
  };
  const watch = (): void => {
    clearTimeout(timer);
    timer = canRelease() && delayMs() > 0 ? setTimeout(release, delayMs()).unref() : undefined;
  };
  const release = (): void => {
    if (delayMs() > 0) void session.release();
  };
  session.onDidChange(watch);
  // An agent can go on working after its turn has ended.
  session.onEvent(() => timer?.refresh());
  return { dispose: () => clearTimeout(timer) };
}
