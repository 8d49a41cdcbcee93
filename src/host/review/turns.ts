import type { FileHistory, FileStep, TurnRecord } from "../../core/review/ledger.ts";
import { sameVersion } from "../../core/review/record.ts";
import { contentWithout } from "../../core/review/versions.ts";
import type { Changes } from "./changes.ts";
import { type FileState, sameState } from "./file-state.ts";

export interface TurnSummary extends Pick<TurnRecord, "id" | "title" | "at" | "by" | "missed"> {
  isUndone: boolean;
}

export interface TurnSides {
  before: FileState;
  after: FileState;
  /** The file is still as `after`. */
  isCurrent: boolean;
}

/** Answers what other features ask about a work's turns and their undos. It changes nothing. */
export class Turns {
  constructor(private readonly changes: Changes) {}

  /** Gives the earliest first. */
  all(): TurnSummary[] {
    return this.changes.ledger.turns.map((turn) => this.#summary(turn));
  }

  /** The latest turn that changed files and has not been undone. */
  get lastChanging(): TurnSummary | undefined {
    const { ledger } = this.changes;
    const turn = ledger.turns.findLast((each) => each.files.size > 0 && !ledger.isUndone(each));
    return turn && this.#summary(turn);
  }

  /** When the undo was made that Redo would take back. */
  get lastUndoAt(): number | undefined {
    return this.changes.ledger.lastUndo?.at;
  }

  /** Gives the ids of the undos that took back any of these turns, the latest first. */
  undosOf(turnIds: readonly string[]): number[] {
    const undos = this.changes.ledger.undos.filter(({ turns }) => turns.some((id) => turnIds.includes(id)));
    return undos.map(({ id }) => id).reverse();
  }

  /** Gives the files that these turns changed, kept or not, each once and in the order of the ids. */
  filesOf(turnIds: readonly string[]): { path: string; isGone: boolean }[] {
    const byId = new Map(this.changes.ledger.turns.map(({ id, files }) => [id, files]));
    const files = new Set(turnIds.flatMap((id) => [...(byId.get(id) ?? [])]));
    return [...files].map(({ path, current }) => ({ path, isGone: current.kind === "absent" }));
  }

  /** Gives the files in which a tool call of this turn reported a change. */
  reportedIn(turnId: string): string[] {
    const isReported = (step: FileStep): boolean => isChangeIn(step, turnId) && step.author.by === "agent";
    const files = this.changes.filesAt(this.filesOf([turnId]).map(({ path }) => path));
    return files.flatMap(({ path, steps }) => (steps.some(isReported) ? path : []));
  }

  /** Gives the names of the agents that have changed this file, or any. */
  agentsOf(path?: string): string[] {
    const { ledger } = this.changes;
    const file = path === undefined ? undefined : this.changes.fileAt(path);
    const turns = ledger.turns.filter((turn) => (file ? turn.files.has(file) : turn.files.size > 0));
    return [...new Set(turns.flatMap((turn) => (turn.by && !ledger.isUndone(turn) ? turn.by.agent : [])))];
  }

  /** Gives a file as it was before a turn first changed it. */
  before(turnId: string, path: string): FileState | undefined {
    const first = this.changes.fileAt(path)?.steps.find((step) => isChangeIn(step, turnId));
    return first && this.changes.copies.load(first.before);
  }

  /** Gives the text that a file had when it was last seen, if a turn has ever changed it. */
  latestText(path: string): string | undefined {
    const id = this.changes.fileAt(path)?.current.id;
    return id && this.changes.copies.find(id)?.toString();
  }

  /** Gives a file as a turn left it, and the same without that turn's changes. Undefined if they come to nothing. */
  async sides(turnId: string, path: string): Promise<TurnSides | undefined> {
    const { weaves } = this.changes;
    const file = this.changes.fileAt(path);
    if (!file) return undefined;
    const weave = await weaves.after(file, stepsUpTo(turnId, file));
    const before = weaves.stateOf(contentWithout(weave, ({ edit }) => edit.author.turn === turnId));
    const after = weaves.stateOf(weave.content());
    if (sameState(before, after)) return undefined;
    return { before, after, isCurrent: sameState(after, weaves.stateOf((await weaves.of(file)).content())) };
  }

  #summary(turn: TurnRecord): TurnSummary {
    const { id, title, at, by, missed } = turn;
    return { id, title, at, by, missed, isUndone: this.changes.ledger.isUndone(turn) };
  }
}

function isChangeIn(step: FileStep, turnId: string): step is FileStep & { type: "change" } {
  return step.type === "change" && step.author.turn === turnId;
}

/** Counts a file's steps up to the end of a turn. */
function stepsUpTo(turnId: string, { steps }: FileHistory): number {
  const last = steps.findLastIndex((step) => isChangeIn(step, turnId));
  // A save that was first taken for the turn's is put right by the steps just after: one goes back, and one saves.
  const next = steps.findIndex((step, at) => at > last && !isSave(step) && !goesBackFor(step, steps[at + 1]));
  return next < 0 ? steps.length : next;
}

function isSave(step: FileStep | undefined): step is FileStep & { type: "change" } {
  return step?.type === "change" && step.author.by === "person";
}

function goesBackFor(step: FileStep, next: FileStep | undefined): boolean {
  return step.type === "change" && !step.author.turn && isSave(next) && sameVersion(next.after, step.before);
}
