import { type Content, isOn, isOwn, isUnreviewed, type Mark } from "./lines.ts";
import type { Weave } from "./weave.ts";

/** The file as it would be if these marks had never been made. */
export function contentWithout(weave: Weave, isLeftOut: (mark: Mark) => boolean): Content {
  return weave.content((line) => line.marks.findLast((mark) => isOn(mark) && !isLeftOut(mark))?.shown ?? line.original);
}

export function isDoubtful(mark: Mark): boolean {
  return isUnreviewed(mark) && mark.edit.author.by === "unknown";
}

/** Kept or not. */
export function isUncommitted(mark: Mark): boolean {
  return isOwn(mark) && !mark.committed;
}
