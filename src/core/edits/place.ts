import { normalized, styledLike } from "../files/text-style.ts";
import { splitLines } from "../review/hunks.ts";
import type { ToolDiff } from "../thread/entries.ts";
import type { Sides } from "./edit.ts";

/** The text of a file once these diffs, each a whole file or a fragment, are made. Undefined unless each fits one place. */
export function applyDiffs(text: string, diffs: readonly ToolDiff[]): string | undefined {
  let result: string | undefined = normalized(text);
  for (const { oldText, newText, line } of withLinesAfter(diffs)) {
    result = oldText ? replaceOnce(result, normalized(oldText), normalized(newText), line) : normalized(newText);
    if (result === undefined) return undefined;
  }
  return styledLike(text, result);
}

/** The text of a file before these diffs were made. A diff with no old text tells nothing of that. */
export function revertDiffs(text: string, diffs: readonly ToolDiff[]): string | undefined {
  let result: string | undefined = normalized(text);
  for (const { oldText, newText, line } of withLinesAfter(diffs).toReversed()) {
    result = oldText ? replaceOnce(result, normalized(newText), normalized(oldText), line) : undefined;
    if (result === undefined) return undefined;
  }
  return styledLike(text, result);
}

/** Each hunk with the line at which it starts once the hunks above it are made. */
function withLinesAfter(diffs: readonly ToolDiff[]): ToolDiff[] {
  let growth = 0;
  return diffs.map((diff) => {
    const moved = { ...diff, line: diff.line && diff.line + growth };
    growth += splitLines(diff.newText).length - splitLines(diff.oldText ?? "").length;
    return moved;
  });
}

function replaceOnce(text: string, from: string, to: string, line: number | undefined): string | undefined {
  if (text === from) return to;
  const above = line
    ? splitLines(text)
        .slice(0, line - 1)
        .join("")
    : undefined;
  if (above !== undefined && from !== "" && text.startsWith(from, above.length))
    return above + to + text.slice(above.length + from.length);
  const at = text.indexOf(from);
  if (from === "" || at < 0 || text.includes(from, at + 1)) return undefined;
  return text.slice(0, at) + to + text.slice(at + from.length);
}

/** Diffs against the file's present text. `made` says which way to try first, since an insertion fits both ways. */
export function placeProposal(now: string, diffs: readonly ToolDiff[], made: boolean): Sides | undefined {
  const after = applyDiffs(now, diffs);
  const before = made || after === undefined ? revertDiffs(now, diffs) : undefined;
  if (before !== undefined) return { before, after: now };
  return after === undefined ? undefined : { before: now, after };
}

/**
 * Diffs that have been made. `earlier` is the file as last seen. Something else may have changed it since, even the
 * next call, so the diffs decide where they can, and the two texts only where they cannot.
 */
export function placeFinished(earlier: string | undefined, now: string, diffs: readonly ToolDiff[]): Sides | undefined {
  const after = earlier === undefined ? undefined : applyDiffs(earlier, diffs);
  if (earlier !== undefined && after !== undefined && normalized(after) === normalized(now))
    return { before: earlier, after: now };
  const before = revertDiffs(now, diffs);
  if (before !== undefined) return { before, after: now };
  return earlier === undefined || earlier === now ? undefined : { before: earlier, after: after ?? now };
}

/** The diffs as the agent gave them, for when they fit no real file. */
export function fragmentSides(diffs: readonly ToolDiff[]): Sides {
  return {
    before: diffs.map(({ oldText }) => oldText ?? "").join("\n"),
    after: diffs.map(({ newText }) => newText).join("\n"),
  };
}

export function groupByPath(diffs: readonly ToolDiff[]): Map<string, ToolDiff[]> {
  const groups = new Map<string, ToolDiff[]>();
  for (const diff of diffs) {
    const group = groups.get(diff.path);
    if (group) group.push(diff);
    else groups.set(diff.path, [diff]);
  }
  return groups;
}
