import type { FileHistory } from "../../core/review/ledger.ts";
import { isOn, isOwn, isUnreviewed, type Mark } from "../../core/review/lines.ts";
import type { Write } from "../../core/review/record.ts";
import { isConfined } from "../../platform/confined.ts";
import type { Git } from "../../platform/git.ts";
import { convertedAmong } from "../../platform/git-index.ts";
import { objectsAmong } from "../../platform/git-objects.ts";
import { type Entry, entryOf, fileOf } from "../../platform/git-staged.ts";
import type { Changes } from "./changes.ts";
import { withStates } from "./checkpoints.ts";
import type { Copies } from "./copies.ts";
import { type FileState, isRegular, isText, mergeStates, sameState, withPlainLineEnds } from "./file-state.ts";
import type { Trail } from "./staging.ts";

/** A name in the index, with what an undo or a redo wrote to its file. `next` takes the place of its trail. */
export interface Restaged {
  name: string;
  write: Write;
  trail: Trail;
  next: Trail;
}

/** How an undo bears on what turns have staged of a file. */
interface Reach {
  /** The trail's first step that can have staged any of the undone change. */
  first: number;
  /** The entry that this step found. */
  before: Entry;
  /** Nothing is left in the file that the steps from there on were meant to stage. */
  isSpent: boolean;
  /** Only this step's turn changed the file. If not, it may have been the person who staged it. */
  isByAuthor: boolean;
}

/**
 * Works out each entry without what the undo `id` took back. An entry goes back to what its turn found once all of that
 * turn's change is undone, and until then it loses only the undone lines.
 */
export async function withoutUndone(
  changes: Changes,
  git: Git,
  id: number,
  due: readonly Omit<Restaged, "next">[],
): Promise<Restaged[]> {
  const found: Restaged[] = [];
  const stored = due.map(({ trail }) => fileOf(trail.left));
  await withStates(git, stored, (nextState) =>
    changes.each("Restoring", due, async (each) => {
      const staged = await nextState();
      const { steps } = each.trail;
      const reach = await reachOf(changes, id, each);
      if (!reach) return;
      const left = await entryWithout(changes, git, each, staged, reach);
      const { first, before } = reach;
      // The entries between these steps have the undone change, so no later undo may go back to one.
      const joined = left === before ? [] : steps.slice(-1).map(({ turn }) => ({ turn, before }));
      found.push({ ...each, next: { ...each.trail, left, steps: [...steps.slice(0, first), ...joined] } });
    }),
  );
  return found;
}

/** Undefined if the undone change was made after all that was staged. */
async function reachOf(
  changes: Changes,
  id: number,
  { write, trail }: Omit<Restaged, "next">,
): Promise<Reach | undefined> {
  const { turns } = changes.ledger;
  const file = changes.fileAt(write.path) as FileHistory;
  const places = new Map(turns.map((turn, at) => [turn.id, at]));
  const placeOf = (turn = ""): number => places.get(turn) ?? -1;
  const marks = (await changes.weaves.of(file)).lines.flatMap((line) => line.marks.filter(isOwn));
  const since = marks.reduce(
    (least, { undoneBy, edit }) => (undoneBy === id ? Math.min(least, placeOf(edit.author.turn)) : least),
    Infinity,
  );
  const first = trail.steps.findIndex(({ turn }) => placeOf(turn) >= since);
  const step = trail.steps[first];
  if (!step) return undefined;
  const remains = (mark: Mark): boolean =>
    isOn(mark) && (placeOf(mark.edit.author.turn) >= since || (write.lines !== undefined && isUnreviewed(mark)));
  const isByAuthor = !trail.isShared && turns[placeOf(step.turn)]?.files.has(file) === true;
  return { first, before: step.before, isSpent: !marks.some(remains), isByAuthor };
}

async function entryWithout(
  { copies }: Changes,
  git: Git,
  { name, write, trail: { left } }: Omit<Restaged, "next">,
  staged: FileState,
  { before, isSpent, isByAuthor }: Reach,
): Promise<Entry> {
  if (!fileOf(left)) return isSpent ? before : left;
  const { state, conflict } = undoneIn(copies, write, staged);
  if (!conflict && sameState(state, staged)) return left;
  if (conflict || (isSpent && isByAuthor) || !isRegular(state)) return before;
  // The person had staged the undone change before the turn came to the index.
  const theirs = await stateOf(git, before);
  if (theirs && !sameState(undoneIn(copies, write, theirs).state, theirs)) return left;
  // No filter is run, and nothing is stored in folders that a confined agent could have turned into links.
  if (isConfined(git.workTree) || (await convertedAmong(git, [name])).size > 0) return before;
  return storeState(git, state);
}

/** Makes an undo's write to a version that git has stored. */
export function undoneIn(copies: Copies, write: Write, state: FileState): ReturnType<typeof mergeStates> {
  // Git may store a file with other line ends than the disk has.
  const styled = (side: FileState): FileState =>
    isText(state) && !state.bytes.includes("\r\n") ? withPlainLineEnds(side) : side;
  return mergeStates(styled(copies.load(write.before)), state, styled(copies.load(write.after)), "ours");
}

/** Undefined unless the entry is one file, and git still has it. */
async function stateOf(git: Git, entry: Entry): Promise<FileState | undefined> {
  const file = fileOf(entry);
  if (!file || (await objectsAmong(git, [file.object])).size === 0) return undefined;
  return withStates(git, [file], (next) => next());
}

/** Stores the bytes as they are. */
export async function storeState(git: Git, { kind, bytes }: FileState): Promise<Entry> {
  const mode = kind === "link" ? "120000" : kind === "executable" ? "100755" : "100644";
  return entryOf({ mode, object: await git.line(["hash-object", "-w", "--no-filters", "--stdin"], bytes) });
}
