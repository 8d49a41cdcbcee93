import * as z from "zod/mini";
import { Serial } from "../../base/serial.ts";
import { commentSchema } from "../../core/comments/comment.ts";
import { Emitter, type Subscription } from "../../core/emitter.ts";
import { formSchema, pullRequestSchema } from "../../core/pull-request/request.ts";
import { KeyedState } from "../sessions/keyed-state.ts";

/** All that a work stores beside its record of changes. Each key is a file. */
export const WORK_SCHEMAS = {
  /** The ids of all the sessions that have shared it, once there has been a second. */
  sessions: z.array(z.string()),
  /** The rule book checks each rule, and says what is wrong with it. */
  rules: z.array(z.unknown()),
  comments: z.array(commentSchema),
  /** The unfinished requests that were last handed on. Their comments wait again once the session `to` is stored. */
  handedOn: z.object({ to: z.string(), requests: z.array(z.string()) }),
  pullRequest: pullRequestSchema,
  /** What the person has not yet confirmed, or what a failed step left unfinished. */
  pullRequestForm: formSchema,
};

export type WorkState = { [Key in keyof typeof WORK_SCHEMAS]: z.infer<(typeof WORK_SCHEMAS)[Key]> };

/** What cannot be done while an agent is at the work, each in the words of the refusal. */
const OPERATIONS = {
  undo: "undo a turn",
  rewind: "rewind",
  apply: "apply",
  commit: "commit",
  fork: "fork",
  continue: "go on with another agent",
  review: "ask for a second opinion",
  terminal: "open it in a terminal",
};

export type Operation = keyof typeof OPERATIONS;

/** All that a work knows of one of its open sessions. */
export interface Worker {
  readonly agentName: string;
  readonly turn: unknown;
  readonly ownWork?: unknown;
  onDidChange(listener: () => void): Subscription;
}

/**
 * One piece of work, which outlives any one agent's session. A session shares it with those that continue it, and with
 * it the rules, the comments and the record of changes. One thing happens to it at a time: a turn, or an operation.
 * The store keeps a work that is shared in one window, so that holds across windows too.
 */
export class Work {
  readonly saved: KeyedState<WorkState>;
  readonly #changed = new Emitter();
  /** It may have become free, or busy. */
  readonly onDidChange = this.#changed.on;
  readonly #workers = new Set<Worker>();
  readonly #operations = new Serial();
  #operationsLeft = 0;

  constructor(
    /** That of the session which began it. */
    readonly id: string,
    saved?: Partial<WorkState>,
  ) {
    this.saved = new KeyedState(saved);
  }

  /** The session whose turn is running. */
  get worker(): Worker | undefined {
    return [...this.#workers].find(({ turn }) => turn);
  }

  /** Whether a turn may begin now. */
  get isFree(): boolean {
    return !this.worker && this.#operationsLeft === 0;
  }

  join(worker: Worker): Subscription {
    this.#workers.add(worker);
    const listening = worker.onDidChange(() => this.#changed.emit());
    return {
      dispose: () => {
        listening.dispose();
        this.#workers.delete(worker);
      },
    };
  }

  /** Keeps the work busy as a turn does, for something of ours that may take as long. */
  occupy(name: string): Subscription {
    const joined = this.join({ agentName: name, turn: true, onDidChange: new Emitter().on });
    return {
      dispose: () => {
        joined.dispose();
        this.#changed.emit();
      },
    };
  }

  /** Throws while a turn is running, or an agent works with no prompt. */
  check(operation: Operation): void {
    const worker = this.worker ?? [...this.#workers].find(({ ownWork }) => ownWork);
    if (worker)
      throw new Error(`${worker.agentName} is still working. Stop it first, or wait, to ${OPERATIONS[operation]}.`);
  }

  /** Runs an operation after those that were asked for before it. No turn begins until it has ended. */
  async exclusive<T>(operation: Operation, run: () => Promise<T>): Promise<T> {
    this.check(operation);
    this.#operationsLeft++;
    try {
      return await this.#operations.run(run);
    } finally {
      this.#operationsLeft--;
      this.#changed.emit();
    }
  }
}
