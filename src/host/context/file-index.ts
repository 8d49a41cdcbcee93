import { posix } from "node:path";
import fuzzysort, { type SnapshotKey } from "fuzzysort";

export interface IndexedPath {
  /** As the person knows it: relative to its workspace folder, with forward slashes. */
  shown: string;
  path: string;
  isFolder: boolean;
}

export interface PathMatch extends IndexedPath {
  /** From 0 to 1. */
  score: number;
}

/** Fuzzy search over a workspace's files and the folders that hold them. */
export class FileIndex {
  readonly #snapshot: SnapshotKey<IndexedPath>;

  constructor(files: readonly Omit<IndexedPath, "isFolder">[]) {
    const entries: IndexedPath[] = [];
    const folders = new Set<string>(["."]);
    for (const { shown, path } of files) {
      entries.push({ shown, path, isFolder: false });
      for (let folder = posix.dirname(shown); !folders.has(folder); folder = posix.dirname(folder)) {
        folders.add(folder);
        entries.push({ shown: folder, path: path.slice(0, folder.length - shown.length), isFolder: true });
      }
    }
    // The snapshot prepares itself in slices of a few milliseconds, so the extension host stays responsive.
    this.#snapshot = fuzzysort.snapshot(entries, { key: "shown" });
  }

  search(query: string, limit: number): PathMatch[] {
    const wanted = query.replaceAll("\\", "/").replace(/^\.\//, "").replace(/\/$/, "");
    // People mostly type a file's name, so among the best paths a match in the name goes first.
    return fuzzysort
      .go(wanted, this.#snapshot, { limit: limit * 10, threshold: 0 })
      .map(({ obj, score }) => {
        const ofName = fuzzysort.single(wanted, posix.basename(obj.shown))?.score ?? 0;
        return { ...obj, score: Math.max(score * 0.9, ofName) };
      })
      .sort((a, b) => b.score - a.score || a.shown.length - b.shown.length)
      .slice(0, limit);
  }
}
