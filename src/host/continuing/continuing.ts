import { beginsGoal, RESUME_GOAL } from "../../core/composer/commands.ts";
import { typedText } from "../../core/content.ts";
import { type Cause, RESET_MARGIN_MS, WAITS_MS } from "../../core/continuing/interruption.ts";
import type { Wait } from "../../core/continuing/messages.ts";
import { CONTINUE, continuationNote, GO_ON, interruptionNote } from "../../core/continuing/note.ts";
import { stepsIn, type Unfinished, unfinishedIn } from "../../core/continuing/unfinished.ts";
import { AgentError } from "../../core/errors.ts";
import { rewindOf } from "../../core/thread/attempts.ts";
import type { TurnEndEntry } from "../../core/thread/entries.ts";
import { COMPACTING, isBesideWork, workTurnsBackwards } from "../../core/thread/turns.ts";
import { newDraft } from "../composer/draft.ts";
import type { PromptQueue } from "../composer/queue.ts";
import { afterOwnWork } from "../sessions/own-work-steps.ts";
import type { Session } from "../sessions/session.ts";
import type { StopReason, Turn } from "../sessions/turn.ts";

/** A timer stands still while the computer sleeps, so a wait looks at the clock this often. */
const LOOK_EVERY_MS = 10_000;

/** Records why a turn did not get to its end, and goes on from there when the person says so. */
export class Continuing {
  #timer: NodeJS.Timeout | undefined;
  #stoppedBy: StopReason | undefined;

  constructor(
    private readonly session: Session,
    private readonly queue: PromptQueue,
  ) {
    const { saved } = session;
    session.onStop((reason) => {
      // The end of a window releases a turn that the person may have stopped a moment before.
      if (session.turn) this.#stoppedBy ??= reason;
      // Stopping a question of ours is no word on the work.
      if (reason !== "byPerson" || session.turn?.prompt.purpose === "aside") return;
      this.cancelWait();
      saved.set("resumesQueue", undefined);
    });
    saved.onDidChange((key) => key === "wait" && this.#follow());
    afterOwnWork(session, (reason) => this.#endOwnWork(reason));
    session.onEvent((event, [index]) => {
      const { type } = event;
      if (type === "cutOff" && event.endsOwnWork) this.#holdQueue();
      if (type === "cutOff" || type === "turnEnd" || rewindOf(session.thread.entries[index ?? -1])) this.#follow();
    });
    session.onDidChange(() => this.#follow());
    queue.onDidChange(() => this.#follow());
    this.#follow();
  }

  /** Nothing while a prompt is on its way, or the agent works without one. */
  get unfinished(): Unfinished | undefined {
    const { session, queue } = this;
    const isOnItsWay = session.turn || session.ownWork || queue.isSending || queue.hasOurs;
    return isOnItsWay ? undefined : unfinishedIn(session.thread.entries);
  }

  /** After a hand-over, so that the note follows the conversation that it speaks of. */
  beginTurn(turn: Turn): void {
    const { saved, thread } = this.session;
    const { purpose } = turn.prompt;
    if (isBesideWork(turn.prompt)) return;
    const unfinished = purpose === "continue" && unfinishedIn(thread.entries.slice(0, thread.turnStart));
    if (!unfinished) this.cancelWait();
    else if (!beginsGoal(typedText(turn.prompt.content)))
      turn.context.push(...continuationNote(unfinished, Boolean(saved.get("needsHandOver"))));
    saved.set("resumesQueue", !this.queue.isPaused || undefined);
    turn.continuation = () => {
      const steps = stepsIn(thread.entries.slice(thread.turnStart));
      const isOfGoal = thread.goal === "open" && beginsGoal(typedText(turn.prompt.content));
      const texts = isOfGoal ? [RESUME_GOAL] : [interruptionNote({ cause: "signIn", steps }, GO_ON), CONTINUE];
      return steps.length > 0 ? texts.map((text) => ({ type: "text", text })) : undefined;
    };
  }

  endTurn(turn: Turn, end: TurnEndEntry): void {
    const { session } = this;
    const stoppedBy = this.#stoppedBy;
    this.#stoppedBy = undefined;
    // Any other turn leaves the work as it was.
    const [latest] = workTurnsBackwards(session.thread.entries);
    if (latest?.prompt?.turnId !== turn.id) {
      if (turn.prompt.purpose === "continue") this.cancelWait();
      return;
    }
    const trouble = turn.error instanceof AgentError && !stoppedBy ? turn.error.trouble : undefined;
    const cause = trouble?.cause ?? this.#otherCause(turn, end, stoppedBy);
    const resetsAt = cause === "limit" ? (trouble?.resetsAt ?? this.#reportedReset()) : undefined;
    const waits = cause === "unavailable" ? session.saved.get("wait")?.waits : undefined;
    session.saved.set("wait", waits ? nextWait(waits) : undefined);
    if (cause) session.record({ type: "cutOff", cutOff: { cause, resetsAt } });
    // The agent's own work can fail before the turn that began it has closed.
    else if (!latest.end?.cutOff) session.saved.set("resumesQueue", undefined);
  }

  continueNow(): void {
    if (this.unfinished) this.#send(undefined);
  }

  /** Continues when the limit is lifted, or tries again after waits that grow. */
  wait(): void {
    const { cause, resetsAt } = this.unfinished ?? {};
    if (cause === "unavailable") this.session.saved.set("wait", nextWait(0));
    else if (resetsAt) this.session.saved.set("wait", { until: resetsAt + RESET_MARGIN_MS });
  }

  compactAndContinue(): void {
    if (this.unfinished && this.#compactCommand) this.#send(undefined, this.#compactCommand);
  }

  cancelWait(): void {
    this.session.saved.set("wait", undefined);
  }

  /** Ends a wait, or else takes the card away. */
  dismiss(): void {
    if (this.session.saved.get("wait")) this.cancelWait();
    else if (this.unfinished) this.#forget();
  }

  /** Throws if no other session could take the work over now. A prompt that only waits for its agent can go along. */
  checkCanMove(): void {
    const { turn, live, work } = this.session;
    if (live || !turn) work.check("continue");
  }

  /** Lets go of the unfinished work and of the prompts that `movingTo` names, now that another session has them. */
  finishMove(agentName: string): void {
    const { session, queue } = this;
    session.saved.set("until.v1", undefined);
    for (const id of session.saved.get("movingTo")?.prompts ?? []) queue.remove(id);
    this.#forget();
    session.record({
      type: "notice",
      severity: "info",
      title: `${agentName} goes on with this work, in a new session.`,
    });
    session.saved.set("movingTo", undefined);
  }

  dispose(): void {
    clearTimeout(this.#timer);
  }

  #holdQueue(): void {
    if (!this.queue.isPaused) this.session.saved.set("resumesQueue", true);
    this.queue.pause();
  }

  /** The adapter has recorded an error of such work, but knows neither of a crash nor of a reset that was reported earlier. */
  #endOwnWork(reason: string): void {
    const { session } = this;
    if (reason === "cancelled") return;
    const { cause, resetsAt } = unfinishedIn(session.thread.entries) ?? {};
    if (cause === "limit" && !resetsAt)
      session.record({ type: "cutOff", cutOff: { cause, resetsAt: this.#reportedReset() } });
    if (cause || !session.failure) return;
    this.#holdQueue();
    session.record({ type: "cutOff", cutOff: { cause: "cutShort" } });
  }

  /** After an error, Codex takes a goal up again only on a command. An ordinary prompt would get a single turn. */
  get #wordsToGoOn(): string {
    const { thread, saved } = this.session;
    const [latest] = workTurnsBackwards(thread.entries);
    const typed = typedText(latest?.prompt?.content ?? []);
    const isOfGoal = latest?.end?.reason === "end_turn" || beginsGoal(typed);
    // A command since then, such as `/status`, has cleared `goal`.
    const hasHadGoal = (thread.goal ?? thread.pursuesGoal) !== undefined;
    if (!hasHadGoal || !isOfGoal || saved.get("needsHandOver")) return CONTINUE;
    // The copy that a fork or a rewind makes has no goal, and refuses to resume one.
    const goal = this.unfinished?.requests.map(({ content }) => typedText(content)).findLast(beginsGoal);
    if (typed === RESUME_GOAL && latest?.end?.reason === "error" && this.unfinished?.cause === "error")
      return goal ?? CONTINUE;
    return (saved.get("cameFrom") && goal) || RESUME_GOAL;
  }

  #forget(): void {
    this.cancelWait();
    this.session.saved.set("resumesQueue", undefined);
    this.session.record({ type: "cutOff" });
  }

  get #compactCommand(): string | undefined {
    const command = this.session.thread.commands.find(({ name }) => COMPACTING.includes(name));
    return command && `/${command.name}`;
  }

  #otherCause(turn: Turn, end: TurnEndEntry, stoppedBy: StopReason | undefined): Cause | undefined {
    if (stoppedBy) return stoppedBy === "released" && end.reason === "cancelled" ? "cutShort" : undefined;
    if (end.reason !== "error") return undefined;
    if (turn.rest) return "signIn";
    return this.session.live ? "error" : "cutShort";
  }

  #reportedReset(): number | undefined {
    const spent = (this.session.thread.usage.limits ?? []).filter(({ used = 0 }) => used >= 1);
    const latest = Math.max(...spent.map(({ resetsAt = 0 }) => resetsAt));
    return latest > Date.now() ? latest : undefined;
  }

  /** With `compact`, the work goes on only if that command has succeeded. `waits` counts the tries so far. */
  #send(waits: number | undefined, compact?: string): void {
    const { queue, session } = this;
    const prompt = newDraft(this.#wordsToGoOn);
    if (compact) queue.addOurs({ prompt: newDraft(compact), purpose: "compact" });
    queue.addOurs({ prompt, purpose: "continue" });
    if (session.saved.get("resumesQueue")) queue.resume();
    session.saved.set("wait", waits ? { waits } : undefined);
  }

  #follow(): void {
    const { unfinished, session } = this;
    const { until, waits } = session.saved.get("wait") ?? {};
    const attempt: [number, number] | undefined = waits ? [waits, WAITS_MS.length] : undefined;
    const canCompact = Boolean(this.#compactCommand);
    const { cause, resetsAt } = unfinished ?? {};
    session.view.set("interruption", cause && { cause, resetsAt, until, attempt, canCompact });
    clearTimeout(this.#timer);
    if (!until || !unfinished || session.isClosed) return;
    const look = (): void => (this.unfinished && Date.now() >= until ? this.#send(waits) : this.#follow());
    this.#timer = setTimeout(look, Math.min(until - Date.now(), LOOK_EVERY_MS)).unref();
  }
}

/** Past the last wait there is none, and the person is asked again. */
function nextWait(done: number): Wait | undefined {
  const wait = WAITS_MS[done];
  return wait === undefined ? undefined : { until: Date.now() + wait, waits: done + 1 };
}
