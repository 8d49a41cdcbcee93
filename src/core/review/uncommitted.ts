import { type Content, type Edit, isOn, isOwn, isUnreviewed, type Line, type Mark } from "./lines.ts";
import { FIRST_TEXT, type Weave } from "./weave.ts";

export type MarkTest = (line: Line, mark: Mark) => boolean;

/** Tells whether the commit that is checked out has what a mark did to a line. */
export type InCommit = MarkTest;

/** One file, parted into the uncommitted work and all the rest. The person's corrections count as work. */
export interface Parted {
  /** The file without the work. It still has the person's unrelated edits, so it differs from `with` by the work alone. */
  without: Content;
  with: Content;
  /** Like `with`, but without the unrelated edits that are on record. */
  alone: Content;
  /** Some of the work is unreviewed, and nothing shows that the agent made it. */
  isDoubtful: boolean;
  /** The work cannot be told apart from somebody else's changes, so `with` has some of those. */
  isUnclear: boolean;
  /** The file with as much of the work, present or past, as another version of it has. */
  asIn(other: Content): Content;
}

/** `weave` is the file's as it was when the commit was made. The answer also holds for its later weaves. */
export function marksInCommit(weave: Weave, commit: Content): InCommit {
  const present = weave.linesIn(commit);
  return testFor(weave, (line) => {
    const explains = ({ shown }: Mark): boolean => shown === present.has(line);
    // What was staged can have been undone before it was committed.
    const isExplained = line.original === present.has(line) || line.marks.filter(isOn).some(explains);
    const marks = isExplained ? line.marks.filter(isOn) : line.marks;
    return marks.slice(0, marks.findLastIndex(explains) + 1);
  });
}

/** Tells the corrections to the uncommitted work. The answer also holds for the file's later weaves. */
export function correctionsIn(weave: Weave, inCommit: InCommit): MarkTest {
  const open = openMarks(weave, inCommit);
  const { marks } = withCorrections(weave, [...open].filter(isWork), open);
  const corrects = (mark: Mark): boolean => marks.has(mark) && !isWork(mark) && mark.edit.author.by !== "other";
  return testFor(weave, (line) => line.marks.filter(corrects));
}

function testFor({ lines }: Weave, marksOf: (line: Line) => Mark[]): MarkTest {
  const keyOf = ({ id }: Line, { edit }: Mark): string => `${id} ${edit.order}`;
  const keys = new Set(lines.flatMap((line) => marksOf(line).map((mark) => keyOf(line, mark))));
  return (line, mark) => keys.has(keyOf(line, mark));
}

function openMarks({ lines }: Weave, inCommit: InCommit): Set<Mark> {
  return new Set(lines.flatMap((line) => line.marks.filter((mark) => isOn(mark) && !inCommit(line, mark))));
}

/**
 * A mark that is committed and has been undone since is in `without`, so taking it back is work too. So are the `earlier`
 * corrections, which the latest commit can lack if they were made after it was staged.
 */
export function partWork(
  weave: Weave,
  inCommit: InCommit,
  withDoubtful: boolean,
  earlier: MarkTest = () => false,
): Parted {
  const { lines } = weave;
  const open = openMarks(weave, inCommit);
  const own = lines.flatMap((line) =>
    line.marks.filter((mark) => open.has(mark) && (isWork(mark) || earlier(line, mark))),
  );
  const all = withCorrections(weave, own, open);
  const certain = own.filter((mark) => !isDoubtful(mark));
  const chosen = withDoubtful ? all : withCorrections(weave, certain, open);
  const isLeftOut = (mark: Mark): boolean => all.marks.has(mark) && !chosen.marks.has(mark);
  const restsOnLeftOut = ({ marks }: Line): boolean =>
    (marks.some(isLeftOut) || weave.exists.marks.some(isLeftOut)) && marks.some((mark) => chosen.marks.has(mark));
  const content = (counts: (mark: Mark, line: Line) => boolean): Content =>
    weave.content((line) => shownBy(line, (mark) => counts(mark, line)));
  const without = content((mark, line) => inCommit(line, mark) || (isOn(mark) && !all.marks.has(mark)));
  // The edits to a new file are no file by themselves, so they are left out with its making.
  const isAllLeftOut = without.kind === "absent" && weave.exists.marks.some(isLeftOut);
  return {
    without,
    with: isAllLeftOut ? without : content((mark) => isOn(mark) && !isLeftOut(mark)),
    alone: content((mark) => isOn(mark) && (!open.has(mark) || chosen.marks.has(mark))),
    isDoubtful: certain.length < own.length,
    isUnclear: chosen.isUnclear || lines.some(restsOnLeftOut),
    asIn(other) {
      const present = weave.linesIn(other);
      const isOfWork = ({ marks }: Line): boolean => marks.some((mark) => isWork(mark) || all.marks.has(mark));
      return weave.content((line) => (isOfWork(line) ? present.has(line) : shownBy(line, isOn)));
    },
  };
}

/**
 * Adds the edits that were made inside or right beside the work's lines, or in a file that it created. Each is judged by
 * the file as it was then, and once it is added, an edit beside it is beside the work.
 */
function withCorrections(
  { lines, exists }: Weave,
  own: readonly Mark[],
  open: ReadonlySet<Mark>,
): { marks: Set<Mark>; isUnclear: boolean } {
  const marks = new Set(own);
  let isUnclear = false;
  for (const [edit, { first, last, made }] of otherEdits(lines, open)) {
    const isEarlier = (mark: Mark): boolean => isOn(mark) && mark.edit.order < edit.order;
    const wasWork = (line: Line): boolean =>
      shownBy(line, isEarlier) !== shownBy(line, (mark) => isEarlier(mark) && !marks.has(mark));
    const workLies = (from: number, step: number): boolean => {
      for (let at = from + step; from >= FIRST_TEXT && at >= FIRST_TEXT && at < lines.length; at += step) {
        const line = lines[at] as Line;
        if (wasWork(line) || shownBy(line, isEarlier)) return wasWork(line);
      }
      return false;
    };
    const [above, below] = [workLies(first, -1), workLies(last, 1)];
    const isInside = wasWork(exists) || lines.slice(first, last + 1).some(wasWork) || (above && below);
    const byOtherSession = edit.author.by === "other";
    if (!isInside && (byOtherSession || !(above || below))) continue;
    for (const mark of made) marks.add(mark);
    isUnclear ||= byOtherSession || (edit.whole && !wasWork(exists));
  }
  return { marks, isUnclear };
}

/** The marks that one edit made, and the places of its first and last line in the weave. */
interface Span {
  first: number;
  last: number;
  made: Mark[];
}

/** The uncommitted edits that are not the work's own, the earliest first. */
function otherEdits(lines: readonly Line[], open: ReadonlySet<Mark>): [Edit, Span][] {
  const spans = new Map<Edit, Span>();
  for (const [at, { marks }] of lines.entries())
    for (const mark of marks) {
      if (!open.has(mark) || isWork(mark)) continue;
      const span = spans.get(mark.edit) ?? { first: at, last: at, made: [] };
      span.last = at;
      span.made.push(mark);
      spans.set(mark.edit, span);
    }
  return [...spans].sort(([a], [b]) => a.order - b.order);
}

function shownBy(line: Line, counts: (mark: Mark) => boolean): boolean {
  return line.marks.findLast(counts)?.shown ?? line.original;
}

/** Whether a turn made it, or the undo of one. */
function isWork(mark: Mark): boolean {
  return isOwn(mark) || mark.edit.undo !== undefined;
}

function isDoubtful(mark: Mark): boolean {
  return isUnreviewed(mark) && mark.edit.author.by === "unknown";
}
