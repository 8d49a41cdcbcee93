import { type Content, textOf } from "../../core/content.ts";
import { type Cause, type Interruption, RESET_MARGIN_MS, WAITS_MS } from "../../core/continuing/interruption.ts";
import { CONTINUE, continuationNote, workSince } from "../../core/continuing/note.ts";
import { AgentError } from "../../core/errors.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import { newDraft } from "../composer/draft.ts";
import type { PromptQueue } from "../composer/queue.ts";
import type { Session } from "../sessions/session.ts";
import type { StopReason, Turn } from "../sessions/turn.ts";

const KEY = "interruption.v1";
/** A timer stands still while the computer sleeps, so a wait looks at the clock this often. */
const LOOK_EVERY_MS = 10_000;
const COMPACTING = ["compact", "compress"];

/** Knows why a session's last turn did not get to its end, and goes on from there when the person says so. */
export class Continuing {
  #timer: NodeJS.Timeout | undefined;
  #stoppedBy: StopReason | undefined;
  /** For a session that goes on with another's work, which its own thread does not show. */
  #inheritedNote: Content[] | undefined;

  constructor(
    private readonly session: Session,
    private readonly queue: PromptQueue,
  ) {
    session.onStop((reason) => {
      // The end of a window releases a turn that the person may have stopped a moment before.
      if (session.turn) this.#stoppedBy ??= reason;
      const saved = session.saved.get(KEY);
      if (saved && reason === "byPerson")
        this.#store({ ...saved, until: undefined, waits: undefined, resumesQueue: false });
    });
    session.saved.onDidChange((key) => key === KEY && this.#follow());
    session.onDidChange(() => this.#follow());
    this.#follow();
  }

  /** Nothing while a prompt is on its way. */
  get interruption(): Interruption | undefined {
    return this.session.turn || this.queue.isSending ? undefined : this.session.saved.get(KEY);
  }

  /** After a hand-over, so that the note follows the conversation that it speaks of. */
  beginTurn(turn: Turn): void {
    const { session } = this;
    const before = session.saved.get(KEY);
    const words = textOf(turn.content).trim();
    if (before && words === this.#compactCommand) {
      this.#store({ ...before, until: undefined });
      return;
    }
    const continued = words === CONTINUE ? before : undefined;
    if (continued) turn.context.push(...this.#note(continued));
    else this.#inheritedNote = undefined;
    if (continued?.resumesQueue === false) this.queue.pause();
    const turnId = continued?.turnId ?? turn.id;
    this.#store({ cause: "cutShort", turnId, resumesQueue: !this.queue.isPaused, waits: continued?.waits });
    turn.continuation = () => {
      const { entries } = session.thread;
      if (workSince(entries, turn.id).steps.length === 0) return undefined;
      return [...continuationNote(entries, turn.id, "signIn"), { type: "text", text: CONTINUE }];
    };
  }

  endTurn(turn: Turn, end: TurnEndEntry): void {
    const running = this.session.saved.get(KEY);
    const stoppedBy = this.#stoppedBy;
    this.#stoppedBy = undefined;
    if (!running || textOf(turn.content).trim() === this.#compactCommand) return;
    // The queue has this prompt again. If it was to continue, it still needs to know from where.
    if (turn.undelivered.includes(turn.content)) {
      this.#store(running.turnId === turn.id ? undefined : { ...running, until: undefined, waits: undefined });
      return;
    }
    const trouble = turn.error instanceof AgentError && !stoppedBy ? turn.error.trouble : undefined;
    const cause = trouble?.cause ?? this.#otherCause(turn, end, stoppedBy);
    const waits = cause === "unavailable" ? running.waits : undefined;
    const resetsAt = cause === "limit" ? (trouble?.resetsAt ?? this.#reportedReset()) : undefined;
    this.#store(cause && { ...running, cause, resetsAt, ...(waits ? nextWait(waits) : { waits: undefined }) });
  }

  continueNow(): void {
    const { interruption } = this;
    if (interruption) this.#send({ ...interruption, waits: undefined });
  }

  /** Continues when the limit is lifted, or tries again after waits that grow. */
  wait(): void {
    const { interruption } = this;
    if (interruption?.cause === "unavailable") this.#store({ ...interruption, ...nextWait(0) });
    else if (interruption?.resetsAt) this.#store({ ...interruption, until: interruption.resetsAt + RESET_MARGIN_MS });
  }

  compactAndContinue(): void {
    const { interruption } = this;
    if (interruption && this.#compactCommand) this.#send(interruption, this.#compactCommand);
  }

  cancelWait(): void {
    const saved = this.session.saved.get(KEY);
    if (saved?.until || saved?.waits) this.#store({ ...saved, until: undefined, waits: undefined });
  }

  dismiss(): void {
    if (this.interruption) this.#store(undefined);
  }

  /** Has a new session go on in this one's place, with its queue. */
  moveTo(other: Continuing): void {
    const { interruption, session, queue } = this;
    if (!interruption) return;
    const prompts = session.saved.get("queue") ?? [];
    other.#inheritedNote = this.#note(interruption);
    other.#send({ cause: interruption.cause, turnId: interruption.turnId, resumesQueue: interruption.resumesQueue });
    // Only this session's own turns can be restored to.
    for (const prompt of prompts) other.queue.add({ ...prompt, restoreTo: undefined });
    for (const { id } of prompts) queue.remove(id);
    this.#store(undefined);
    session.record({
      type: "notice",
      severity: "info",
      title: `${other.session.agentName} goes on with this work, in a new session.`,
    });
  }

  #note({ turnId, cause }: Interruption): Content[] {
    const { entries } = this.session.thread;
    const inherited = workSince(entries, turnId).steps.length === 0 ? this.#inheritedNote : undefined;
    return inherited ?? continuationNote(entries, turnId, cause);
  }

  dispose(): void {
    clearTimeout(this.#timer);
  }

  get #compactCommand(): string | undefined {
    const command = this.session.thread.commands.find(({ name }) => COMPACTING.includes(name));
    return command && `/${command.name}`;
  }

  #otherCause(turn: Turn, end: TurnEndEntry, stoppedBy: StopReason | undefined): Cause | undefined {
    if (stoppedBy) return stoppedBy === "released" && end.reason === "cancelled" ? "cutShort" : undefined;
    if (end.reason !== "error") return undefined;
    if (turn.rest) return "signIn";
    return this.session.live ? undefined : "cutShort";
  }

  #reportedReset(): number | undefined {
    const spent = (this.session.thread.usage.limits ?? []).filter(({ used = 0 }) => used >= 1);
    const latest = Math.max(...spent.map(({ resetsAt = 0 }) => resetsAt));
    return latest > Date.now() ? latest : undefined;
  }

  /** Through the queue, ahead of what waits there, so that it is saved, stopped and put back like any prompt. */
  #send(interruption: Interruption, first?: string): void {
    const { queue } = this;
    const waiting = this.session.saved.get("queue") ?? [];
    for (const { id, text } of waiting) if (text === CONTINUE) queue.remove(id);
    const prompt = newDraft(CONTINUE);
    if (first) queue.add(newDraft(first));
    queue.add(prompt);
    queue.move(prompt.id, 0);
    // After `first`, it goes only if that has succeeded.
    if (interruption.resumesQueue || first) queue.resume();
    this.#store({ ...interruption, until: undefined });
    this.#follow();
  }

  #store(interruption: Interruption | undefined): void {
    this.session.saved.set(KEY, interruption);
  }

  #follow(): void {
    const { interruption, session } = this;
    const { cause, resetsAt, until, waits } = interruption ?? {};
    const attempt: [number, number] | undefined = waits ? [waits, WAITS_MS.length] : undefined;
    session.view.set(
      "interruption",
      cause && { cause, resetsAt, until, attempt, canCompact: Boolean(this.#compactCommand) },
    );
    clearTimeout(this.#timer);
    if (!until || session.isClosed) return;
    const look = (): void =>
      this.interruption && Date.now() >= until ? this.#send(this.interruption) : this.#follow();
    this.#timer = setTimeout(look, Math.min(until - Date.now(), LOOK_EVERY_MS)).unref();
  }
}

/** Past the last wait there is none, and the person is asked again. */
function nextWait(done: number): Pick<Interruption, "until" | "waits"> {
  const wait = WAITS_MS[done];
  return wait === undefined ? { until: undefined, waits: undefined } : { until: Date.now() + wait, waits: done + 1 };
}
