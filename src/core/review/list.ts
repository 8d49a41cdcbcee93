import type { LineCounts } from "./hunks.ts";
import type { ChangedFile } from "./messages.ts";
import type { Summary } from "./unreviewed.ts";

export interface Listed extends Summary {
  path: string;
  label: string;
  /** Names the bytes of a created or a deleted file. */
  fingerprint?: string | undefined;
}

/** The path of the deleted file that a new one was made from, and how the work changed it. */
export interface EditedRename extends LineCounts {
  from: string;
}

/** In the order of their names. A deleted and a created file are one renamed file if they have the same bytes, or are `edited`. */
export function listChangedFiles(listed: readonly Listed[], edited: ReadonlyMap<string, EditedRename>): ChangedFile[] {
  const byPath = new Map(edited.size > 0 ? listed.map((file) => [file.path, file]) : []);
  const sorted = listed.toSorted((a, b) => (a.label < b.label ? -1 : 1));
  const deleted = new Map<string | undefined, Listed[]>();
  for (const file of sorted.toReversed()) {
    if (file.status !== "deleted" || !file.fingerprint) continue;
    const same = deleted.get(file.fingerprint) ?? [];
    same.push(file);
    deleted.set(file.fingerprint, same);
  }
  const renamed = new Set<ChangedFile>();
  const files = sorted.map((file): ChangedFile => {
    if (file.status !== "created") return file;
    const { from: source = "", added = 0, removed = 0 } = edited.get(file.path) ?? {};
    const from = source ? byPath.get(source) : deleted.get(file.fingerprint)?.pop();
    if (from?.status !== "deleted" || renamed.has(from)) return file;
    renamed.add(from);
    const { path, label } = from;
    return {
      ...file,
      status: "renamed",
      from: { path, label },
      added,
      removed,
      unknown: file.unknown || from.unknown,
    };
  });
  return files.filter((file) => !renamed.has(file));
}
