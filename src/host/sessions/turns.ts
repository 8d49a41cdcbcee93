import { randomUUID } from "node:crypto";
import { abortable } from "../../core/abort.ts";
import type { Content } from "../../core/content.ts";
import { messageOf } from "../../core/errors.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import { Hooks } from "./hooks.ts";
import type { Session } from "./session.ts";
import { Turn } from "./turn.ts";

/** The slowest agent that we know answers a cancel within 3 s. */
const STOP_PATIENCE_MS = 4000;

/** How a prompt gets to the agent. */
interface Route {
  /** The prompt is recorded once this has settled. */
  held: Promise<unknown>;
  opened: Promise<unknown>;
  send(turn: Turn): Promise<TurnEndEntry>;
}

/** Runs a session's turns, one at a time. */
export class Turns {
  current: Turn | undefined;
  readonly beforePrompt = new Hooks<[Turn]>((error) => this.session.warn(error));
  readonly afterTurn = new Hooks<[Turn, TurnEndEntry]>((error) => this.session.warn(error));
  #ended: Promise<unknown> = Promise.resolve();

  constructor(
    private readonly session: Session,
    private readonly owner: { onChange(): void; mask(text: string): string },
  ) {}

  run(content: Content[], route: Route): Promise<TurnEndEntry> {
    this.current = new Turn(content);
    const ended = this.#run(this.current, route);
    this.#ended = ended;
    return ended;
  }

  get canSteer(): boolean {
    return this.current?.phase === "sent" && Boolean(this.session.live?.connection.steer);
  }

  async steer(content: Content[]): Promise<void> {
    const { live } = this.session;
    if (!this.canSteer || !live?.connection.steer) throw new Error("There is no running turn to add to.");
    await live.connection.steer(live.sessionId, content);
    this.session.record({ type: "prompt", id: randomUUID(), content, at: Date.now(), steering: true });
  }

  async stop(): Promise<void> {
    const turn = this.current;
    const { live } = this.session;
    if (turn?.phase === "sent" || turn?.phase === "preparing") {
      if (turn.phase === "sent") live?.connection.cancel(live.sessionId);
      this.#enter(turn, "stopping");
      turn.abort();
      setTimeout(() => turn.phase === "stopping" && this.#enter(turn, "ignoringStop"), STOP_PATIENCE_MS).unref();
    }
    await this.#ended;
  }

  async #run(turn: Turn, { held, opened, send }: Route): Promise<TurnEndEntry> {
    const { session, owner } = this;
    // A replay belongs above the prompt.
    const awaitsReplay = session.agentSessionId !== undefined && session.thread.entries.length === 0;
    await Promise.allSettled([held, awaitsReplay && abortable(opened, turn.signal)]);
    session.record({ type: "prompt", id: turn.id, content: turn.content, at: Date.now() });
    owner.onChange();
    let end: TurnEndEntry = { type: "turnEnd", reason: "cancelled" };
    try {
      await this.beforePrompt.run(turn);
      await abortable(opened, turn.signal);
      turn.signal.throwIfAborted();
      this.#enter(turn, "sent");
      end = await send(turn);
    } catch (error) {
      if (!turn.signal.aborted)
        end = { type: "turnEnd", reason: "error", error: session.failure?.message ?? owner.mask(messageOf(error)) };
    }
    turn.phase = "ended";
    turn.abort();
    session.record(end);
    await this.afterTurn.run(turn, end);
    this.current = undefined;
    owner.onChange();
    return end;
  }

  #enter(turn: Turn, phase: Turn["phase"]): void {
    turn.phase = phase;
    this.owner.onChange();
  }
}
