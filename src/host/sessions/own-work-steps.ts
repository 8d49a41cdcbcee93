import { logged } from "../../base/log.ts";
import type { OwnWorkState } from "./own-work.ts";
import type { Session } from "./session.ts";

/** Runs one of a turn's last steps after work with no prompt too. A turn that takes over from such work runs its own. */
export function afterOwnWork(session: Session, step: (reason: "end_turn" | "cancelled") => Promise<void>): void {
  let before: OwnWorkState | undefined;
  session.onDidChange(() => {
    const ended = session.ownWork ? undefined : before;
    before = session.ownWork;
    if (!ended || session.turn || session.isClosed) return;
    step(ended.is === "stopping" ? "cancelled" : "end_turn").catch(logged("A step after an agent's own work failed"));
  });
}
