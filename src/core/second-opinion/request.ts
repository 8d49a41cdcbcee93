import { codeBlock } from "../escaping.ts";
import { findHunks } from "../review/hunks.ts";

const CONTEXT = 3;

/** A file's changes with the line numbers that it has now, so that a model need not count. Lines keep their ends. */
export function numberedDiff(before: readonly string[], after: readonly string[]): string {
  const rows: string[] = [];
  const row = (mark: string, number: number | string, line = ""): number =>
    rows.push(`${mark}${String(number).padStart(5)} ${line.replace(/\n$/, "")}`);
  const hunks = findHunks(before, after);
  let shownTo = 0;
  for (const [index, { oldStart, oldEnd, newStart, newEnd }] of hunks.entries()) {
    if (newStart - CONTEXT > shownTo && index > 0) rows.push("…");
    for (let at = Math.max(shownTo, newStart - CONTEXT); at < newStart; at++) row(" ", at + 1, after[at]);
    for (let at = oldStart; at < oldEnd; at++) row("-", "", before[at]);
    shownTo = Math.min(newEnd + CONTEXT, hunks[index + 1]?.newStart ?? after.length);
    for (let at = newStart; at < shownTo; at++) row(at < newEnd ? "+" : " ", at + 1, after[at]);
  }
  return rows.join("\n");
}

export function opinionRequest(author: string, task: string): string {
  return [
    `Review the attached changes, which ${author} made. Look for bugs, missed cases and anything that does not meet the task. You may read files. Change nothing, and propose no plan.`,
    `The task was:\n${codeBlock(task)}`,
    "Answer with a list, the most important first, and one item for each finding, in this form:\n- path/from/this/folder.ts:12-14: What is wrong, and what to do.",
    "Use the line numbers that the file has now. Put a remark that belongs to no line below the list. If you find nothing, say so.",
  ].join("\n\n");
}
