import { parsePatch, type StructuredPatch, type StructuredPatchHunk } from "diff";
import type { ToolContent, ToolDiff } from "../../core/thread/entries.ts";
import { type Fields, fields, list, text } from "../json.ts";

/** Reads a version 2 diff, a list of changes with an optional git patch, as one fragment for each hunk. */
export function readChanges(diff: Fields): ToolContent[] {
  const changes = list(diff.changes, (change) => (typeof change.path === "string" ? change : undefined));
  const patch = fields(diff.patch);
  const files = patch.format === "git_patch" ? parse(text(patch.text) ?? "") : [];
  const byPath = new Map(files.flatMap((file) => namesOf(file).map((name) => [name, file])));
  return changes.flatMap((change): ToolContent[] => {
    const path = change.path as string;
    const file = changes.length === 1 && files.length === 1 ? files[0] : byPath.get(path);
    const diffs = (file?.hunks ?? []).map((hunk) => readHunk(path, change.operation, hunk));
    const moved = typeof change.oldPath === "string";
    if (diffs.length > 0 && !moved) return diffs;
    const what = moved ? `${change.oldPath} → ${path}` : path;
    return [{ type: "text", text: `${text(change.operation) ?? "change"}: ${what}\n` }, ...diffs];
  });
}

/** Every path that the changes name. They count even where the patch shows nothing of them. */
export function changedPaths(diff: Fields): string[] {
  return list(diff.changes, (change) => [text(change.oldPath), text(change.path)])
    .flat()
    .filter((path) => path !== undefined);
}

function parse(patch: string): StructuredPatch[] {
  try {
    return parsePatch(patch);
  } catch {
    return [];
  }
}

/** A patch names a file by its absolute path, with or without git's `a` or `b` before it. */
function namesOf({ oldFileName, newFileName }: StructuredPatch): string[] {
  return [oldFileName, newFileName].flatMap((name) =>
    name ? [name, name.replace(/^[ab]\//, ""), name.replace(/^[ab]\//, "/")] : [],
  );
}

function readHunk(path: string, operation: unknown, { lines, oldStart }: StructuredPatchHunk): ToolDiff {
  const side = (other: string): string =>
    lines
      .map((line, at) => {
        if (line.startsWith(other) || line.startsWith("\\")) return "";
        // "\ No newline at end of file" speaks of the line before it.
        return line.slice(1) + (lines[at + 1]?.startsWith("\\") ? "" : "\n");
      })
      .join("");
  if (operation === "add") return { type: "diff", path, newText: side("-") };
  if (operation === "delete") return { type: "diff", path, oldText: side("+"), newText: "", deleted: true };
  return { type: "diff", path, oldText: side("+"), newText: side("-"), line: oldStart };
}
