import type { FileHistory, TurnRecord } from "../../core/review/ledger.ts";
import { contentWithout } from "../../core/review/versions.ts";
import type { Changes } from "./changes.ts";
import { type FileState, sameState } from "./file-state.ts";

export interface TurnSides {
  before: FileState;
  after: FileState;
  /** The file is still as `after`. */
  isCurrent: boolean;
}

/** A file as a turn left it, and the same without that turn's changes. Undefined if they come to nothing. */
export async function sidesInTurn(
  { weaves }: Changes,
  turn: TurnRecord,
  file: FileHistory,
): Promise<TurnSides | undefined> {
  const last = file.steps.findLastIndex((step) => step.type === "change" && step.author.turn === turn.id);
  // A save that was first taken for the turn's is put right by the steps just after.
  const next = file.steps.findIndex((step, at) => at > last && (step.type !== "change" || step.author.by !== "person"));
  const weave = await weaves.after(file, next < 0 ? file.steps.length : next);
  const before = weaves.stateOf(contentWithout(weave, ({ edit }) => edit.author.turn === turn.id));
  const after = weaves.stateOf(weave.content());
  if (sameState(before, after)) return undefined;
  return { before, after, isCurrent: sameState(after, weaves.stateOf((await weaves.of(file)).content())) };
}
