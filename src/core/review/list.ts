import type { ChangedFile } from "./messages.ts";
import type { Summary } from "./unreviewed.ts";

export interface Listed extends Summary {
  path: string;
  label: string;
  /** Names the bytes of a created or a deleted file. */
  fingerprint?: string | undefined;
}

/** In the order of their names. A deleted and a created file with the same bytes are one renamed file. */
export function listChangedFiles(listed: readonly Listed[]): ChangedFile[] {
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
    const from = file.status === "created" ? deleted.get(file.fingerprint)?.pop() : undefined;
    if (!from) return file;
    renamed.add(from);
    const { path, label } = from;
    return {
      ...file,
      status: "renamed",
      from: { path, label },
      added: 0,
      removed: 0,
      unknown: file.unknown || from.unknown,
    };
  });
  return files.filter((file) => !renamed.has(file));
}
