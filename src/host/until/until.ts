import { randomUUID } from "node:crypto";
import { logged } from "../../base/log.ts";
import { runsProgram } from "../../core/composer/commands.ts";
import type { Subscription } from "../../core/emitter.ts";
import { messageOf } from "../../core/errors.ts";
import type { Masker } from "../../core/masker.ts";
import { turnIdsOf } from "../../core/thread/attempts.ts";
import { MINUTES, ROUNDS } from "../../core/until/limits.ts";
import {
  hasOwnGoal,
  isOpen,
  type Loop,
  type LoopTurn,
  msLeft,
  parseUntil,
  roundsOf,
  turnIdsIn,
  turnsOf,
  withClock,
} from "../../core/until/loop.ts";
import type { UntilSlices } from "../../core/until/messages.ts";
import { resultNotice, roundPrompt, taskNote } from "../../core/until/wording.ts";
import type { AgentCatalog } from "../agents/catalog.ts";
import type { Composer } from "../composer/composer.ts";
import { type Draft, isBlank, newDraft } from "../composer/draft.ts";
import type { Continuing } from "../continuing/continuing.ts";
import type { Review } from "../review/review.ts";
import type { Session } from "../sessions/session.ts";
import type { SessionWorktree } from "../worktrees/session-worktree.ts";
import { changesToCheck } from "./changes.ts";
import { Job } from "./job.ts";
import { judgeFailure } from "./judge.ts";
import { nextStep } from "./next-step.ts";
import { recover } from "./recover.ts";
import { AgentWoke, refuseOwnGoal, runCheck } from "./run-check.ts";

const ALLOWED_MS = MINUTES * 60_000;
/** A timer stands still while the computer sleeps, so the loop looks at the clock this often. */
const LOOK_EVERY_MS = 10_000;
const UNTRUSTED = "No command runs in an untrusted workspace. Trust it to go on.";

interface Parts {
  catalog: Pick<AgentCatalog, "isTrusted">;
  masker: Masker;
  composer: Composer;
  continuing: Continuing;
  review: Review;
  worktree: SessionWorktree | undefined;
}

/** Runs `/until`: whenever the session comes to rest it runs the check, and sends a failure back as the next prompt. */
export class Until {
  readonly #job: Job;
  readonly #openedAt = Date.now();
  readonly #followingWork: Subscription;
  #isLoaded: boolean;
  #timer: NodeJS.Timeout | undefined;
  /** The round that was last put in the queue, until its turn has been seen. */
  #sent: string | undefined;

  constructor(
    private readonly session: Session,
    private readonly parts: Parts,
  ) {
    const follow = (): void => this.#follow();
    this.#job = new Job(session.work, follow);
    this.#isLoaded = !this.#loop;
    session.onStop((reason) => {
      if (reason === "byPerson" && session.turn?.prompt.purpose !== "aside") this.stop();
    });
    session.onEvent(({ type }) => {
      if (type === "prompt" && isOpen(this.#loop) && hasOwnGoal(session.thread))
        this.stop(`${session.agentName} has a goal of its own now.`);
      if (type === "prompt" || type === "turnEnd" || type === "cutOff") follow();
    });
    session.saved.onDidChange((key) => ["until.v1", "movingTo", "terminal"].includes(key) && follow());
    // These come before any listener of the window's, which so knows whether the loop goes on after a turn.
    this.#followingWork = session.work.onDidChange(follow);
    parts.composer.queue.onDidChange(follow);
    if (this.#loop) queueMicrotask(() => void this.#takeUp().catch(logged("A loop could not be taken up")));
  }

  /** `typed` is the whole text of the composer. The draft's attachments go with the task. */
  async start(draft: Draft, typed: string): Promise<void> {
    const { session, parts } = this;
    const { command, task } = parseUntil(typed);
    if (!runsProgram(typed))
      throw new Error("A /until that you did not type runs nothing. To run it, delete the space before it.");
    if (!command) throw new Error("Type a command after /until, as in /until npm test. The task goes below it.");
    await Promise.all([session.features.loaded(), parts.composer.saveFiles()]);
    if (isOpen(this.#loop)) throw new Error("This session has a /until already. Stop that one first.");
    this.#checkAllowed();
    const prompt = { ...draft, text: task, note: taskNote(parts.masker.text(command)) };
    const hasTask = !isBlank(prompt);
    const after = turnIdsOf(session.thread.entries).findLast((id) => id !== session.turn?.id);
    if (hasTask) parts.composer.send(prompt);
    else if (session.isUnused) session.record({ type: "title", title: `Until ${command} passes` });
    this.#sent = undefined;
    session.saved.set("until.v1", {
      ...{ id: randomUUID(), command, task: hasTask ? prompt.id : undefined, after },
      ...{ earlierRounds: Number(hasTask), earlierTurns: [], failures: [] },
      ...{ maxRounds: ROUNDS, maxMs: ALLOWED_MS, spentMs: 0 },
    });
  }

  /** Raises the limits. A loop that gave up goes on, with as much room as a new one has. */
  extend(): void {
    const loop = this.#loop;
    if (!loop || !this.#isLoaded) return;
    if (loop.gaveUp) this.#goOn(loop);
    else this.#update({ maxRounds: loop.maxRounds + ROUNDS, maxMs: loop.maxMs + ALLOWED_MS });
  }

  #goOn(loop: Loop): void {
    this.#checkAllowed();
    const turns = this.#turnsOf(loop);
    this.#sent = undefined;
    this.#update({
      ...{ id: randomUUID(), gaveUp: undefined, task: undefined, failures: [] },
      checked: turns.find(({ end }) => end)?.id,
      maxRounds: Math.max(loop.maxRounds, roundsOf(loop, turns) + ROUNDS),
      maxMs: Math.max(loop.maxMs, loop.spentMs + ALLOWED_MS),
    });
  }

  /** Ends the loop and its check, and leaves a running turn alone. */
  stop(why = "You stopped it."): void {
    const loop = this.#loop;
    if (!isOpen(loop)) return;
    this.session.saved.set("until.v1", undefined);
    const title = `No longer going on until “${loop.command}” passes. ${why}`;
    this.session.record({ type: "notice", severity: "quiet", title, until: { id: loop.id } });
  }

  /** Forgets a loop that gave up. */
  dismiss(): void {
    if (this.#loop?.gaveUp) this.session.saved.set("until.v1", undefined);
  }

  /** Resolves when a check that was stopped has let go of the work. */
  async stopped(): Promise<void> {
    if (!isOpen(this.#loop)) await this.#job.abort();
  }

  async dispose(): Promise<void> {
    clearTimeout(this.#timer);
    this.#followingWork.dispose();
    await this.#job.abort();
  }

  get #loop(): Loop | undefined {
    return this.session.saved.get("until.v1");
  }

  #turnsOf(loop: Loop): LoopTurn[] {
    return turnsOf(loop, this.session.thread.entries);
  }

  #update(changes: Partial<Loop>): void {
    if (this.#loop) this.session.saved.set("until.v1", { ...this.#loop, ...changes });
  }

  #checkAllowed(): void {
    if (!this.parts.catalog.isTrusted) throw new Error(UNTRUSTED);
    refuseOwnGoal(this.session);
  }

  /** Goes on with the loop of an earlier window, or of the session that this one continues. */
  async #takeUp(): Promise<void> {
    const { session } = this;
    await session.features.loaded();
    // The journal is written first, so a kill can leave a loop whose end is there.
    const end = session.thread.entries.findLast((entry) => entry.type === "notice" && entry.until);
    if (end?.type === "notice" && end.until?.id === this.#loop?.id) this.#close(end.until?.verdict === "gaveUp");
    const loop = this.#loop;
    const goesOn = isOpen(loop) && msLeft(loop) > 0 && !session.saved.get("movingTo");
    if (goesOn && loop.resumesQueue && !this.parts.continuing.unfinished) this.parts.composer.queue.resume();
    this.#isLoaded = true;
    this.#follow();
  }

  #follow(): void {
    const loop = this.#loop;
    clearTimeout(this.#timer);
    if (!this.#isLoaded || this.session.isClosed) return;
    if (isOpen(loop)) this.#step(loop);
    else {
      void this.#job.abort();
      this.#publish(loop, "gaveUp");
    }
  }

  #step(loop: Loop): void {
    const { session, parts } = this;
    const { queue } = parts.composer;
    const turns = this.#turnsOf(loop);
    const step = this.#job.isRunning ? ({ is: "wait" } as const) : nextStep(loop, turns, session, queue);
    const now = { ...withClock(loop, step.is !== "pause"), resumesQueue: !queue.isPaused };
    if (now.since !== loop.since || now.resumesQueue !== loop.resumesQueue) {
      // Each change to the loop leads here again.
      this.#update(now);
      return;
    }
    this.#publish(loop, step.is === "pause" ? "paused" : this.#job.isRunning ? "checking" : "working");
    if (step.is === "pause") return;
    this.#timer = setTimeout(() => this.#look(), Math.min(Math.max(msLeft(loop), 1000), LOOK_EVERY_MS)).unref();
    if (step.is === "stop") this.stop(step.why);
    else if (step.is === "giveUp") this.#job.start((signal) => this.#finish(loop, step.why, signal));
    else if (step.is === "check") this.#job.start((signal) => this.#check(loop, turns, signal));
    else if (step.is === "recover") {
      recover(step.turn, parts.continuing, { openedAt: this.#openedAt, maxMs: loop.maxMs });
      this.#update({ tried: step.turn.id });
    }
  }

  /** When the time is up, what runs is stopped, but for a prompt that the person has sent between rounds. */
  #look(): void {
    const { session } = this;
    const loop = this.#loop;
    if (isOpen(loop) && msLeft(loop) <= 0) {
      const { id, purpose } = session.turn?.prompt ?? {};
      if (purpose === "round" || purpose === "continue" || (id && id === loop.task)) void session.stop("toSendNow");
      if (this.#job.isRunning) void this.#job.abort();
    }
    this.#follow();
  }

  async #check(loop: Loop, turns: LoopTurn[], signal: AbortSignal): Promise<void> {
    const { session, parts } = this;
    const { queue } = parts.composer;
    let failure: string | undefined;
    let problem: string | undefined;
    try {
      if (this.#sent && !turns.some(({ id }) => id === this.#sent)) throw new Error("A round could not be sent.");
      this.#sent = undefined;
      this.#checkAllowed();
      await parts.review.settled();
      failure = await runCheck(session, parts, loop.command, signal);
      if (failure) {
        // The limits may have been raised while the check ran.
        const judged = await judgeFailure(this.#loop ?? loop, turns, failure, parts.review);
        problem = judged.problem;
        if (!problem && !signal.aborted) this.#update({ failures: judged.failures, checked: turns[0]?.id });
      }
    } catch (error) {
      // The check runs again once the agent is at rest.
      if (error instanceof AgentWoke) return;
      problem = messageOf(error) || "The check could not be run.";
    }
    if (signal.aborted) return;
    if (!failure || problem) return this.#finish(loop, problem, signal);
    const prompt = newDraft(roundPrompt(roundsOf(loop, turns) + 1, parts.masker.text(loop.command), failure));
    // A prompt of the person's that has waited for the check goes now, and the check runs again after it.
    this.#job.freeWork();
    if (queue.isSending) return;
    this.#sent = prompt.id;
    queue.addOurs({ prompt, purpose: "round" });
  }

  async #finish(loop: Loop, problem: string | undefined, signal: AbortSignal): Promise<void> {
    const { session, parts } = this;
    const { id, command } = loop;
    const turns = this.#turnsOf(loop);
    const place = { cwd: session.cwd, command, masker: parts.masker };
    const changes = await changesToCheck(parts.review, turnIdsIn(loop, turns), place).catch(
      logged("A loop's changes could not be read"),
    );
    if (signal.aborted) return;
    session.record(resultNotice(id, command, roundsOf(loop, turns), changes ?? { files: [], hasGaps: true }, problem));
    this.#close(problem !== undefined);
  }

  #close(gaveUp: boolean): void {
    const loop = this.#loop;
    this.session.saved.set("until.v1", loop && gaveUp ? { ...withClock(loop, false), gaveUp } : undefined);
  }

  #publish(loop: Loop | undefined, state: UntilSlices["until"]["state"]): void {
    const view = loop && {
      ...{ command: loop.command, state, round: roundsOf(loop, this.#turnsOf(loop)), maxRounds: loop.maxRounds },
      minutesLeft: Math.max(0, Math.ceil(msLeft(loop) / 60_000)),
    };
    this.session.view.set("until", view);
  }
}
