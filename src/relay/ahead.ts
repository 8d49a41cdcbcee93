import { isDeepStrictEqual } from "node:util";
import { type ProcessPlan, type RunningProcess, startPlanned } from "../platform/process.ts";

/** A program that has started before it is needed, and waits for its input. */
export class Ahead {
  #waiting: { plan: ProcessPlan; process: RunningProcess } | undefined;

  async start(plan: ProcessPlan): Promise<void> {
    if (this.#waiting) return;
    const waiting = { plan, process: await startPlanned(plan) };
    this.#waiting = waiting;
    void waiting.process.exited.then(() => {
      if (this.#waiting === waiting) this.#waiting = undefined;
    });
  }

  /** Like `startPlanned`. The one that waits is used if it fits, and else ended. */
  async take({ input = "", ...plan }: ProcessPlan): Promise<RunningProcess> {
    const waiting = this.#waiting;
    if (!waiting || !isDeepStrictEqual(waiting.plan, plan)) {
      void this.stop();
      return startPlanned({ ...plan, input });
    }
    this.#waiting = undefined;
    waiting.process.stdin.write(input);
    return waiting.process;
  }

  async stop(): Promise<void> {
    await this.#waiting?.process.stop();
  }
}
