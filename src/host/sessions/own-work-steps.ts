import { logged } from "../../base/log.ts";
import type { OwnWorkState } from "./own-work.ts";
import type { Session } from "./session.ts";

type Reason = "end_turn" | "cancelled";

/** Runs steps around work with no prompt, as a turn has them. A turn that takes over from such work runs its own. */
export class OwnWorkSteps {
  #state: OwnWorkState | undefined;

  constructor(private readonly steps: { begin?(worker: Session): void; end(reason: Reason): void }) {}

  /** The work has begun, and has neither ended nor been taken over. */
  get isUnderWay(): boolean {
    return this.#state !== undefined;
  }

  /** Call it when one of these sessions has changed. Their work counts as one. */
  follow(sessions: readonly Session[]): void {
    const before = this.#state;
    const hasTurn = sessions.some(({ turn }) => turn);
    const worker = hasTurn ? undefined : sessions.find(({ ownWork }) => ownWork);
    this.#state = worker?.ownWork;
    if (worker && !before) this.steps.begin?.(worker);
    else if (before && !worker && !hasTurn) this.steps.end(before.is === "stopping" ? "cancelled" : "end_turn");
  }
}

/** Runs one of a turn's last steps after a session's work with no prompt too. */
export function afterOwnWork(session: Session, step: (reason: Reason) => unknown): void {
  const end = async (reason: Reason): Promise<unknown> => session.isClosed || step(reason);
  const steps = new OwnWorkSteps({
    end: (reason) => void end(reason).catch(logged("A step after an agent's own work failed")),
  });
  session.onDidChange(() => steps.follow([session]));
}
