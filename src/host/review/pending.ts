import { applyHunk, countLines, findHunks, type Hunk, revertHunk, splitLines } from "../../core/review/hunks.ts";
import type { Copies } from "./copies.ts";
import { type FileState, isRegular, isText, mergeStates, readState, sameState } from "./file-state.ts";
import { canRestore, type Ledger, type PendingFile, type Step, sameVersion } from "./ledger.ts";

type About = Pick<PendingFile, "since" | "partlyKept">;

/** The changes that are still to review. Each file is one step, so its hunks never hold the person's own edits. */
export class Pending {
  constructor(
    private readonly ledger: Pick<Ledger, "pending" | "cancelledOut">,
    private readonly copies: Copies,
  ) {}

  /** Adds a change by the agent. */
  async add(path: string, step: Step, since: number): Promise<void> {
    const earlier = this.ledger.pending[path] ?? this.ledger.cancelledOut[path];
    let before = await this.copies.load(earlier?.before ?? step.before);
    if (earlier && !sameVersion(earlier.after, step.before)) {
      // The person has edited the file since. Where that was on the agent's lines, those lines are now theirs.
      const [after, edited] = await Promise.all([this.copies.load(earlier.after), this.copies.load(step.before)]);
      before = mergeStates(after, edited, before, "ours").state;
    }
    const about = { since: Math.min(since, earlier?.since ?? since), partlyKept: earlier?.partlyKept ?? false };
    await this.#set(path, before, await this.copies.load(step.after), about);
    if (!this.ledger.pending[path] && about.since < since)
      this.ledger.cancelledOut[path] = { before: step.after, after: step.after, added: 0, removed: 0, ...about };
  }

  /** Follows a change that is not the agent's, unless it touches the agent's lines. */
  async refresh(path: string): Promise<void> {
    const file = this.ledger.pending[path];
    if (!file || !canRestore(file)) return;
    const [before, after] = await this.#load(file);
    const now = await readState(path);
    if (sameState(now, after)) return;
    const { state, conflict } = mergeStates(after, now, before, "ours");
    if (!conflict) await this.#set(path, state, now, file);
  }

  /** Takes out steps that were undone. If they are all the turns from a time on, `turnsSince` is that time. */
  async remove(path: string, steps: readonly Step[], turnsSince?: number): Promise<void> {
    const file = this.ledger.pending[path] ?? this.ledger.cancelledOut[path];
    if (!file) return;
    if (turnsSince !== undefined && file.since >= turnsSince) return this.keep(path);
    let [before, after] = await this.#load(file);
    for (const step of steps.toReversed()) {
      const [earlier, later] = await this.#load(step);
      after = mergeStates(later, after, earlier, "ours").state;
      // A kept hunk is on both sides, and undoing its turn takes it out of both.
      if (turnsSince !== undefined && file.partlyKept) before = mergeStates(later, before, earlier, "ours").state;
    }
    await this.#set(path, before, after, file);
  }

  keep(path: string): void {
    delete this.ledger.pending[path];
    delete this.ledger.cancelledOut[path];
  }

  async keepHunk(path: string, file: PendingFile, hunk: Hunk): Promise<void> {
    const [before, after] = await this.#load(file);
    const kept = isRegular(before) ? withText(before, applyHunk(linesOf(before), linesOf(after), hunk)) : after;
    await this.#set(path, kept, after, { ...file, partlyKept: true });
  }

  /** The step that made this one hunk. */
  async stepOf(file: PendingFile, hunk: Hunk): Promise<Step> {
    const [before, after] = await this.#load(file);
    if (!isRegular(before)) return { before: file.before, after: file.after };
    const without = withText(after, revertHunk(linesOf(before), linesOf(after), hunk));
    return { before: await this.copies.keep(without), after: file.after };
  }

  /** Undefined for what is not text. */
  async diff(file: Step): Promise<{ before: FileState; after: FileState; hunks: Hunk[] } | undefined> {
    const [before, after] = await this.#load(file);
    if (!isText(before) || !isText(after)) return undefined;
    return { before, after, hunks: findHunks(linesOf(before), linesOf(after)) };
  }

  #load({ before, after }: Step): Promise<[FileState, FileState]> {
    return Promise.all([this.copies.load(before), this.copies.load(after)]);
  }

  async #set(path: string, before: FileState, after: FileState, { since, partlyKept }: About): Promise<void> {
    if (sameState(before, after)) return this.keep(path);
    delete this.ledger.cancelledOut[path];
    this.ledger.pending[path] = {
      before: await this.copies.keep(before),
      after: await this.copies.keep(after),
      ...countLines(isText(before) && isText(after) ? findHunks(linesOf(before), linesOf(after)) : []),
      since,
      partlyKept,
    };
  }
}

function linesOf({ bytes }: FileState): string[] {
  return splitLines(bytes.toString("latin1"));
}

function withText({ kind }: FileState, text: string): FileState {
  return { kind, bytes: Buffer.from(text, "latin1") };
}
