import type { FileStep } from "./ledger.ts";
import { type Content, isOn, isOwn, isUnreviewed, latestMarks, type Mark } from "./lines.ts";
import { OUTSIDER, sameVersion, type Version } from "./record.ts";
import { planFlip, redoChoice, undoChoice } from "./undo-plan.ts";
import { placesOf } from "./unreviewed.ts";
import { Weave } from "./weave.ts";

export type ReadContent = (version: Version) => Content;

/** A file's weave after the first `done` of its steps. */
export interface Replay {
  weave: Weave;
  version: Version;
  done: number;
}

const keyOf = ({ kind, id }: Version): string => `${kind} ${id}`;

export function startReplay(first: Version, read: ReadContent): Replay {
  return { weave: new Weave(read(first), keyOf(first)), version: first, done: 0 };
}

export function replayStep(replay: Replay, step: FileStep, read: ReadContent): void {
  const { weave } = replay;
  replay.done++;
  if (step.type === "keep") keep(weave, step, read);
  else if (step.type === "commit") commit(weave, read(step.version));
  else {
    const { before, after } = step;
    if (!sameVersion(replay.version, before)) weave.follow(read(before), keyOf(before), OUTSIDER);
    if (step.type === "change") weave.follow(read(after), keyOf(after), step.author);
    else {
      const id = flip(weave, step);
      // What was written decides, so a step from format 1, which has no scope, works as well.
      weave.follow(read(after), keyOf(after), OUTSIDER, id);
      weave.undoOrders.set(id, weave.order);
    }
    replay.version = after;
  }
}

/** Returns the id under which marks were switched off. A redo's is negative, since nothing takes that back. */
function flip(weave: Weave, { type, id, scope, force = false }: Extract<FileStep, { id: number }>): number {
  const choice = type === "redo" ? redoChoice(weave, id) : scope && undoChoice(weave, scope);
  const offBy = type === "redo" ? -id : id;
  for (const mark of choice ? planFlip(weave, choice, force).flipped : [])
    mark.undoneBy = isOn(mark) ? offBy : undefined;
  return offBy;
}

function keep(weave: Weave, { hunk, upTo }: Extract<FileStep, { type: "keep" }>, read: ReadContent): void {
  const within = hunk === undefined ? undefined : placesOf(weave, hunk);
  const marks = upTo
    ? marksIn(weave, read(upTo))
    : hunk === undefined
      ? weave.lines.flatMap((line) => line.marks.filter((mark) => isOn(mark) && isOwn(mark)))
      : weave.lines.flatMap((line, at) => (within?.(at) ? latestMarks(line, isUnreviewed) : []));
  for (const mark of marks) mark.kept = true;
}

/** Only the commit that is checked out counts, so a change is listed again once its commit has been reset. */
function commit(weave: Weave, content: Content): void {
  const committed = new Set(marksIn(weave, content));
  for (const { marks } of weave.lines) for (const mark of marks) mark.committed = committed.has(mark);
}

/** The marks of our turns that another version of the file has taken up. */
function marksIn(weave: Weave, content: Content): Mark[] {
  const present = weave.linesIn(content);
  return weave.lines.flatMap((line) => {
    const own = line.marks.filter((mark) => isOn(mark) && isOwn(mark));
    return own.slice(0, own.findLastIndex(({ shown }) => shown === present.has(line)) + 1);
  });
}
