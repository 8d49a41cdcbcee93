import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { Conversation } from "../conversation.ts";
import { type Fields, list, text } from "../json.ts";
import { closedError } from "../peer.ts";
import { readTurnEnd } from "../read/session.ts";
import { Refusal } from "../refusal.ts";

interface Turn {
  /** The agent has answered the prompt. */
  accepted: boolean;
  /** It has reported work since the prompt went out. */
  ran: boolean;
  /** The idle state that came before the answer, if the turn was that quick. */
  idle?: Fields | undefined;
  end(idle: Fields): void;
  fail(error: unknown): void;
}

/** In version 2 the answer to a prompt only says that it was taken in. The turn ends with a later idle state. */
export class Turns {
  readonly #conversation: Conversation;
  #turn: Turn | undefined;
  #hasBackground: boolean;
  /** The agent works with no prompt of ours. */
  #working = false;

  constructor(conversation: Conversation, closed: Promise<Error | undefined>) {
    this.#conversation = conversation;
    // A connection that an earlier window began can have some already.
    this.#hasBackground = conversation.tools.running.size > 0;
    conversation.onState = (state) => this.#onState(state);
    conversation.onEcho = () => {
      // An idle state from before the prompt was taken in ended earlier work.
      if (this.#turn) this.#turn.idle = undefined;
    };
    void closed.then((fault) => {
      this.#turn?.fail(fault ?? closedError());
      if (this.#hasBackground) conversation.settle();
    });
  }

  async run(send: () => Promise<Fields>): Promise<TurnEndEntry> {
    const idle = await new Promise<Fields>((end, fail) => {
      const turn: Turn = { accepted: false, ran: false, end, fail };
      this.#turn = turn;
      send().then(({ messageId }) => {
        this.#conversation.expectEcho(text(messageId));
        turn.accepted = true;
        if (turn.idle) end(turn.idle);
      }, fail);
    }).finally(() => {
      this.#turn = undefined;
    });
    const end = readTurnEnd(idle);
    if (end.reason === "error")
      throw Object.assign(new Refusal(idle.error, this.#conversation.quirks), { usage: end.usage });
    const background = this.#backgroundOf(idle);
    this.#hasBackground = background.length > 0;
    return { ...end, ...(this.#hasBackground && { background }) };
  }

  #onState(state: Fields): void {
    const turn = this.#turn;
    if (!turn) this.#onOwnWork(state);
    else if (state.state !== "idle") {
      turn.ran = true;
      turn.idle = undefined;
    } else if (!turn.accepted) turn.idle = turn.ran ? state : undefined;
    // An idle state with no work before it and no reason is only a snapshot.
    else if (turn.ran || state.stopReason != null) {
      // Work of its own can follow in the same read.
      this.#turn = undefined;
      turn.end(state);
    }
  }

  /** An agent can also work between prompts, such as when a background command has finished. */
  #onOwnWork(state: Fields): void {
    const worked = this.#working;
    this.#working = state.state !== "idle";
    this.#conversation.emit({ type: "ownWork", isOn: this.#working && state.state !== "unknown" });
    if (this.#working) return;
    if (worked && state.stopReason === "error") this.#conversation.failOwnWork(state.error);
    if (this.#backgroundOf(state).length > 0) this.#hasBackground = true;
    else if (worked || this.#hasBackground) {
      this.#hasBackground = false;
      this.#conversation.settle();
    }
  }

  #backgroundOf({ background }: Fields): string[] {
    return list(background, (work) =>
      work.type === "terminal"
        ? this.#conversation.tools.callShowing(text(work.terminalId) ?? "")
        : text(work.toolCallId ?? work.sessionId),
    );
  }
}
