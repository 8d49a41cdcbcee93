import { setImmediate as nextTask } from "node:timers/promises";
import { atMost } from "../../base/at-most.ts";
import { logged } from "../../base/log.ts";
import { Serial } from "../../base/serial.ts";
import type { Masker } from "../../core/masker.ts";
import type { Recorder } from "../history/recorder.ts";
import type { Running } from "../running/running.ts";
import { unfinishedOwnCalls } from "../sessions/rejoining.ts";
import type { Session } from "../sessions/session.ts";
import { type Carried, forDisk, forDiskSchema } from "./carried.ts";
import type { Relay } from "./relay.ts";

const LOOK_MS = 1000;
/** Within a turn the relay holds all its lines, from which the adapter's state comes back, up to this many characters. */
const TURN_LENGTH = 8 * 1024 * 1024;
/** A disk or a secret storage that hangs must not hold up an answer, or the window's end. */
const PATIENCE_MS = 1000;
/** The editor gives a window five seconds in all to end. */
const STEPS_MS = 2000;

interface Services {
  recorder: Recorder;
  running: Running;
  masker: Masker;
  outliveMs(): number;
}

/** Keeps a session's relay ready for the window to end at any moment. */
export class Outliving {
  readonly #syncs = new Serial();
  #relay: Relay | undefined;
  #timer: NodeJS.Timeout | undefined;
  #isInTurn = false;

  constructor(
    private readonly session: Session,
    private readonly services: Services,
  ) {
    const { carried } = session;
    carried.onDidChange((key) => this.#carry([key]));
    session.onDidChange(() => this.#follow());
    session.onTrace(() => this.#lookSoon());
    services.running.onDidLook(() => this.#lookSoon());
  }

  /** A step before each prompt. The relay then holds nothing of the turns before. */
  async beforeSend(): Promise<void> {
    if (!this.#relay) return;
    void this.#relay.publish();
    await this.#sync();
  }

  /** As the window ends. Whether the agent has something to go on with, and will. */
  async goesOn(): Promise<boolean> {
    const [relay, { session }] = [this.#relay, this];
    const { running, masker, outliveMs } = this.services;
    if (!relay || outliveMs() <= 0) return false;
    await atMost(PATIENCE_MS, session.turn?.steered);
    // The steps before and after a turn are this window's to finish.
    if (session.turn?.isWithAgent === false) await atMost(STEPS_MS, session.stop("released"));
    if (!this.#isBusy && !(running.mayBeLeft && (await running.mayHaveAny()))) return false;
    session.carried.set("secrets", masker.known);
    relay.outliveFor(outliveMs());
    await atMost(PATIENCE_MS, relay.publish());
    return relay === this.#relay && relay.outlivesWindow && session.turn?.isWithAgent !== false;
  }

  dispose(): void {
    clearTimeout(this.#timer);
  }

  /** The agent has a turn or work of its own that nobody has stopped, or says that it works in the background. */
  get #isBusy(): boolean {
    const { turn, ownWork, thread, carried } = this.session;
    if (ownWork) return ownWork.is === "working";
    return turn?.isWithAgent
      ? !turn.signal.aborted
      : thread.unfinished.size > unfinishedOwnCalls({ thread, carried }).length;
  }

  #follow(): void {
    const { relay, turn, carried } = this.session;
    if (relay !== this.#relay) this.#change(relay);
    if (!relay) return;
    this.#lookSoon();
    if (turn?.isWithAgent) {
      carried.set("turn", { id: turn.id, by: turn.by, isFirst: turn.isFirst, isStopped: turn.signal.aborted });
      relay.outliveFor(this.services.outliveMs());
    }
    if (this.#isInTurn && !turn) void this.#sync();
    this.#isInTurn = turn !== undefined;
  }

  #change(relay: Relay | undefined): void {
    // What an agent says while it is being ended has no marks, so no other window could go on from there.
    this.#relay?.outliveFor(0);
    this.#relay = relay;
    if (!relay) return;
    relay.journaled = () => atMost(PATIENCE_MS, this.#flush());
    this.#carry(Object.keys(this.session.carried.all()) as (keyof Carried)[]);
  }

  #carry(keys: (keyof Carried)[]): void {
    const { carried } = this.session;
    for (const key of keys) this.#relay?.carry(key, carried.get(key));
    if (keys.some((key) => key in forDiskSchema.shape)) this.#relay?.carry("forDisk", forDisk(carried.all()));
  }

  #lookSoon(): void {
    if (this.#timer || !this.#relay || !this.session.live || this.session.isClosed) return;
    this.#timer = setTimeout(() => {
      this.#timer = undefined;
      if (!this.session.turn || (this.#relay?.tape.length ?? 0) > TURN_LENGTH) void this.#sync();
    }, LOOK_MS).unref();
  }

  /** Lets the relay drop what the journal has. Only then may it end with the window, if nothing else runs. */
  #sync(): Promise<void> {
    const { session, services } = this;
    const sync = async (): Promise<void> => {
      // In a task of its own, no line is half handled.
      await nextTask();
      const [relay, turn] = [this.#relay, session.turn];
      // The agent has ended its turn, and that may not be recorded yet.
      if (!relay || !session.live || session.isClosed || turn?.state.is === "closing") return;
      const isInTurn = turn?.isWithAgent ?? false;
      const trim = relay.cut(isInTurn);
      await this.#flush(isInTurn);
      if (relay !== this.#relay || session.isClosed) return;
      trim();
      relay.outliveFor(this.#isBusy || services.running.mayBeLeft ? services.outliveMs() : 0);
    };
    return this.#syncs.run(sync).catch(logged("The relay could not be told what is stored"));
  }

  #flush(canWait = false): Promise<void> {
    const { masker, recorder } = this.services;
    this.session.carried.set("secrets", masker.known);
    return canWait ? recorder.written() : recorder.flush({ durable: false });
  }
}
