import { existsSync } from "node:fs";
import { logged } from "../../base/log.ts";
import { abortable } from "../../core/abort.ts";
import { Emitter } from "../../core/emitter.ts";
import { messageOf } from "../../core/errors.ts";
import { RemediableError } from "../../core/status/messages.ts";
import { refuseIfConfined } from "../../platform/confined.ts";
import type { Review } from "../review/review.ts";
import { afterOwnWork } from "../sessions/own-work-steps.ts";
import type { Session } from "../sessions/session.ts";
import type { Turn } from "../sessions/turn.ts";
import { homeOf, readRecord } from "./record.ts";
import { runInChat } from "./run-in-chat.ts";
import { noteTakenBack } from "./unapplied.ts";
import type { Leave } from "./working.ts";
import { Worktree } from "./worktree.ts";

/** Throws, with the way on, for a folder in a worktree that has been deleted. */
export function checkWorktree(cwd: string): void {
  const home = homeOf(cwd);
  if (home === undefined || new Worktree(home).exists) return;
  if (!readRecord(home)) throw new Error("This session's worktree has been deleted for good. Start a new session.");
  throw new RemediableError(
    "This session's worktree has been deleted. It can be made again from its last checkpoint.",
    [{ label: "Bring It Back", command: "acpHost.restoreWorktree" }],
  );
}

/** Like `checkWorktree`, for what the editor itself would start there. */
export function checkWayOut(cwd: string, what: string): void {
  checkWorktree(cwd);
  refuseIfConfined(cwd, what);
}

/** What a session does because its folder is in a worktree. */
export class SessionWorktree {
  /** Run after each turn, in a comparison. */
  checkCommand: string | undefined;
  /** The title of the command of ours that is running. */
  running: string | undefined;
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;
  readonly #following: { dispose(): void };
  #stop = new AbortController();
  #work: Promise<unknown> = Promise.resolve();
  /** Set while the agent works. */
  #entered: Promise<Leave> | undefined;
  #undoAt: number | undefined;

  private constructor(
    private readonly session: Session,
    private readonly review: Review,
    readonly worktree: Worktree,
  ) {
    session.onDidChange(() => this.#publish());
    session.onDidChange(() => session.ownWork && this.#enter()?.catch(logged("A worktree was not marked as in use")));
    afterOwnWork(session, (reason) => this.afterTurn(reason));
    session.onStop(() => this.stop());
    this.#following = review.onDidChange(() => this.#followUndo());
    this.#publish();
  }

  static of(session: Session, review: Review): SessionWorktree | undefined {
    const home = homeOf(session.cwd);
    if (home === undefined) return undefined;
    return new SessionWorktree(session, review, new Worktree(home, (options) => session.features.confine?.(options)));
  }

  /** After the folder was deleted or brought back, which no watcher of the editor's sees. */
  refresh(): Promise<void> {
    this.#publish();
    return this.review.refresh();
  }

  /** Prompts wait for it. */
  setUp(command: string): Promise<unknown> {
    this.#work = this.#run("Set up the worktree", command);
    return this.#work;
  }

  stop(): void {
    this.#stop.abort();
    this.#stop = new AbortController();
  }

  /** Resolves once no command of ours runs, and the last turn's files are stored. */
  async idle(): Promise<void> {
    await this.#work;
  }

  async beforeTurn({ signal }: Turn): Promise<void> {
    // It rejects only when the turn is stopped.
    await abortable(this.#work, signal).catch(() => {});
    await (signal.aborted ? this.#entered : this.#enter());
    // The prompt goes back to the queue, and the start fails with the way on.
    if (!this.worktree.exists) void this.session.restart();
  }

  /** The turn does not wait for its files to be stored, or for the check. */
  async afterTurn(reason: string): Promise<void> {
    const left = this.#letGo();
    // It is set at once, since a queued prompt can follow work with no prompt before this has resolved.
    this.#work = Promise.allSettled([this.#work, left])
      .then(() => this.#storeAndCheck(reason === "end_turn" ? this.checkCommand : undefined))
      .catch((error) => this.session.warn(`The worktree's files could not be stored: ${messageOf(error)}`))
      .then(() => this.#changed.emit());
    await left;
  }

  async dispose(): Promise<void> {
    this.checkCommand = undefined;
    this.stop();
    this.#following.dispose();
    await Promise.all([this.#work, this.#letGo()]);
  }

  #enter(): Promise<Leave> | undefined {
    if (this.worktree.exists && !this.session.isClosed) this.#entered ??= this.worktree.enter(this.session.agentName);
    return this.#entered;
  }

  async #letGo(): Promise<void> {
    const entered = this.#entered;
    this.#entered = undefined;
    // If it failed, its turn has said so.
    const leave = await entered?.catch(() => undefined);
    await leave?.();
  }

  /** An undo or a redo may have been of an Apply. */
  #followUndo(): void {
    const at = this.review.turns.lastUndoAt;
    if (at === this.#undoAt) return;
    this.#undoAt = at;
    if (!existsSync(this.worktree.files.applied)) return;
    const noting = noteTakenBack(this.worktree).catch(logged("An undone Apply could not be noted"));
    this.#work = Promise.all([this.#work, noting.then(() => this.#changed.emit())]);
  }

  #publish(): void {
    const { exists, files } = this.worktree;
    this.session.view.set("worktree", { state: exists ? "there" : existsSync(files.record) ? "deleted" : "forgotten" });
  }

  async #storeAndCheck(command: string | undefined): Promise<void> {
    if (!this.worktree.exists) return;
    const { work } = await this.worktree.checkpoint();
    const passed = command && !this.session.isClosed ? await this.#run("Check", command) : undefined;
    if (typeof passed === "boolean") await this.worktree.locked((_, update) => update({ check: { passed, work } }));
  }

  async #run(title: string, command: string): Promise<boolean | undefined> {
    this.running = title;
    this.#changed.emit();
    return runInChat(this.session, this.worktree, title, command, this.#stop.signal).finally(() => {
      this.running = undefined;
      this.#changed.emit();
    });
  }
}
