import { relative, sep } from "node:path";
import type { ChangedFile } from "../../core/review/messages.ts";
import { isInside } from "../../platform/real-path.ts";
import { canRestore, type Ledger } from "./ledger.ts";

/** The path from `folder` with forward slashes, or the whole path if it lies elsewhere. */
export function labelOf(path: string, folder: string): string {
  return isInside(path, folder) ? relative(folder, path).replaceAll(sep, "/") : path;
}

/** In the order of their names. A deleted and a created file with the same bytes are one renamed file. */
export function listChangedFiles(pending: Ledger["pending"], folder: string): ChangedFile[] {
  const deleted = new Map<string, string[]>();
  for (const [path, file] of Object.entries(pending)) {
    if (file.after.kind !== "absent" || !canRestore(file)) continue;
    const same = deleted.get(file.before.id) ?? [];
    same.push(path);
    deleted.set(file.before.id, same);
  }
  const renamed = new Set<string>();
  const files = Object.entries(pending).map(([path, file]): ChangedFile => {
    const named = { path, label: labelOf(path, folder) };
    const from = file.before.kind === "absent" ? deleted.get(file.after.id)?.shift() : undefined;
    if (from) {
      renamed.add(from);
      return { ...named, status: "renamed", from: { path: from, label: labelOf(from, folder) }, added: 0, removed: 0 };
    }
    const status = file.before.kind === "absent" ? "created" : file.after.kind === "absent" ? "deleted" : "edited";
    return { ...named, status, added: file.added, removed: file.removed, uncopied: !canRestore(file) || undefined };
  });
  return files.filter(({ path }) => !renamed.has(path)).sort((a, b) => (a.label < b.label ? -1 : 1));
}
