import { applyHunk, countLines, findHunks, type Hunk, revertHunk, splitLines } from "../../core/review/hunks.ts";
import type { Copies } from "./copies.ts";
import { type FileState, isRegular, isText, mergeStates, readState, sameState } from "./file-state.ts";
import { canRestore, type Ledger, type PendingFile, type Step, sameVersion } from "./ledger.ts";

/** The changes that are still to review. Each file is one step, so its hunks never hold the person's own edits. */
export class Pending {
  constructor(
    private readonly files: Ledger["pending"],
    private readonly copies: Copies,
  ) {}

  /** Adds a change by the agent. */
  async add(path: string, step: Step, since: number): Promise<void> {
    const earlier = this.files[path];
    let before = await this.copies.load(earlier?.before ?? step.before);
    if (earlier && !sameVersion(earlier.after, step.before)) {
      // The person has edited the file since. Where that was on the agent's lines, those lines are now theirs.
      const [after, edited] = await Promise.all([this.copies.load(earlier.after), this.copies.load(step.before)]);
      before = mergeStates(after, edited, before, "ours").state;
    }
    await this.#set(path, before, await this.copies.load(step.after), earlier?.since ?? since);
  }

  /** Follows a change that is not the agent's, unless it touches the agent's lines. */
  async refresh(path: string): Promise<void> {
    const file = this.files[path];
    if (!file || !canRestore(file)) return;
    const [before, after] = await this.#load(file);
    const now = await readState(path);
    if (sameState(now, after)) return;
    const { state, conflict } = mergeStates(after, now, before, "ours");
    if (!conflict) await this.#set(path, state, now, file.since);
  }

  /** Takes out steps that were undone. With `kept`, they may include some that the person had kept. */
  async remove(path: string, steps: readonly Step[], kept: boolean): Promise<void> {
    const file = this.files[path];
    if (!file) return;
    let [before, after] = await this.#load(file);
    for (const step of steps.toReversed()) {
      const [earlier, later] = await this.#load(step);
      after = mergeStates(later, after, earlier, "ours").state;
      if (kept) before = mergeStates(later, before, earlier, "ours").state;
    }
    await this.#set(path, before, after, file.since);
  }

  keep(path: string): void {
    delete this.files[path];
  }

  async keepHunk(path: string, file: PendingFile, hunk: Hunk): Promise<void> {
    const [before, after] = await this.#load(file);
    const kept = isRegular(before) ? withText(before, applyHunk(linesOf(before), linesOf(after), hunk)) : after;
    await this.#set(path, kept, after, file.since);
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

  async #set(path: string, before: FileState, after: FileState, since: number): Promise<void> {
    if (sameState(before, after)) return this.keep(path);
    this.files[path] = {
      before: await this.copies.keep(before),
      after: await this.copies.keep(after),
      ...countLines(isText(before) && isText(after) ? findHunks(linesOf(before), linesOf(after)) : []),
      since,
    };
  }
}

function linesOf({ bytes }: FileState): string[] {
  return splitLines(bytes.toString("latin1"));
}

function withText({ kind }: FileState, text: string): FileState {
  return { kind, bytes: Buffer.from(text, "latin1") };
}
