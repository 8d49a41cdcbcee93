import { randomUUID } from "node:crypto";
import { abortable } from "../../core/abort.ts";
import type { Content } from "../../core/content.ts";
import type { Masker } from "../../core/masker.ts";
import { workerName } from "../../core/thread/controls.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { Prompt } from "../../core/thread/events.ts";
import type { Relay } from "../relay/relay.ts";
import type { AgentLink } from "./link.ts";
import type { AgentMemory } from "./memory.ts";
import { hasConversation } from "./opening.ts";
import { afterWindow, turnToRejoin } from "./rejoining.ts";
import type { Session } from "./session.ts";
import { Turn, type TurnOwner } from "./turn.ts";
import { answeredEnd, failedEnd } from "./turn-end.ts";

export type PromptOptions = Partial<Prompt> & { isAwaited?: boolean };

interface Parts {
  link: AgentLink;
  memory: AgentMemory;
  masker: Masker;
  onChange(): void;
}

/** Takes a session's turns, one at a time, from their prompt to their end. */
export class TurnRunner {
  current: Turn | undefined;
  /** Resolves when the latest turn has ended. */
  ended: Promise<unknown> | undefined;
  readonly #owner: TurnOwner;

  /** With the `relay` of an earlier window, the turn that runs there is the current one. */
  constructor(
    private readonly session: Session,
    private readonly parts: Parts,
    relay: Relay | undefined,
  ) {
    this.#owner = {
      record: (event) => session.record(event),
      worker: () => workerName(session.agentName, session.thread.controls),
      warn: (error) => session.warn(error),
      onChange: parts.onChange,
    };
    this.current = relay && turnToRejoin(relay, session.thread, this.#owner);
  }

  run(content: Content[], { isAwaited = true, ...prompt }: PromptOptions): Promise<TurnEndEntry> {
    const { session } = this;
    if (this.current) throw new Error(`${session.agentName} is still working on the last prompt.`);
    const turn = new Turn({ id: randomUUID(), purpose: "person", ...prompt, content }, isAwaited, this.#owner);
    this.current = turn;
    const ended = this.#begin(
      turn,
      isAwaited ? abortable(session.start(), turn.signal) : session.whenReady(turn.signal),
    );
    this.ended = ended;
    return ended;
  }

  /** Call it once the features are built. */
  rejoin(relay: Relay): void {
    const { current: turn, session } = this;
    const ready = this.parts.link.rejoin(relay, async () => {
      for (const step of session.features.steps.onRejoin ?? [])
        await (async () => step(turn))().catch((error) => session.warn(error));
    });
    for (const event of afterWindow(session)) session.record(event);
    if (turn && session.carried.get("turn")?.isStopped) turn.stop();
    if (turn) this.ended = this.#finish(turn, true, () => ready);
  }

  async #begin(turn: Turn, ready: Promise<unknown>): Promise<TurnEndEntry> {
    const { session } = this;
    const { loaded, steps } = session.features;
    const settled = Promise.allSettled([ready]);
    await loaded();
    // A replay belongs above the prompt, and would be dropped below one.
    const awaitsReplay = session.agentSessionId !== undefined && !hasConversation(session.thread);
    const isRecorded = !awaitsReplay || (await settled)[0].status === "fulfilled";
    if (isRecorded) session.record({ type: "prompt", ...turn.prompt, at: Date.now() });
    return this.#finish(turn, isRecorded, async () => {
      await ready;
      await turn.prepare(steps);
      if (turn.hasOurWords) session.saved.set("keepsTitle", true);
      // Nothing comes before the first turn of an agent's session, not even a hand-over that goes with it.
      turn.isFirst = session.origin.is === "new";
      // Its total starts again, which could not be told from a first total that is higher than the last.
      const { cost } = session.thread.usage;
      if (turn.isFirst && cost?.amount) session.record({ type: "usage", usage: { cost: { ...cost, amount: 0 } } });
    });
  }

  async #finish(turn: Turn, isRecorded: boolean, prepare: () => Promise<unknown>): Promise<TurnEndEntry> {
    const { session } = this;
    const { steps } = session.features;
    let end: TurnEndEntry;
    try {
      await prepare();
      end = answeredEnd(await this.parts.link.prompt(turn), turn.isFirst);
      this.parts.memory.keep(session.live);
    } catch (error) {
      turn.error = error;
      end = failedEnd(error, turn.signal.aborted, this.parts.masker);
    }
    await turn.close(end, steps, isRecorded);
    this.current = undefined;
    steps.next(turn, end);
    this.parts.onChange();
    return end;
  }
}
