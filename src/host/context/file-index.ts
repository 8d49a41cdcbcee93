import { posix } from "node:path";
import { setImmediate } from "node:timers/promises";
import fuzzysort, { type Prepared } from "fuzzysort";

const FILES_PER_SLICE = 1000;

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

interface Entry {
  item: IndexedPath;
  prepared: Prepared;
}

/** Fuzzy search over a workspace's files and the folders that hold them. */
export class FileIndex {
  private constructor(private readonly entries: readonly Entry[]) {}

  /** Works in short slices, so that the extension host stays responsive. */
  static async of(files: readonly Omit<IndexedPath, "isFolder">[]): Promise<FileIndex> {
    const entries: Entry[] = [];
    const add = (item: IndexedPath): unknown => entries.push({ item, prepared: fuzzysort.prepare(item.shown) });
    const folders = new Set<string>(["."]);
    for (const [index, { shown, path }] of files.entries()) {
      if (index % FILES_PER_SLICE === 0) await setImmediate();
      add({ shown, path, isFolder: false });
      for (let folder = posix.dirname(shown); !folders.has(folder); folder = posix.dirname(folder)) {
        folders.add(folder);
        add({ shown: folder, path: path.slice(0, folder.length - shown.length), isFolder: true });
      }
    }
    return new FileIndex(entries);
  }

  search(query: string, limit: number): PathMatch[] {
    const wanted = query.replaceAll("\\", "/").replace(/^\.\//, "").replace(/\/$/, "");
    // People mostly type a file's name, so among the best paths a match in the name goes first.
    return fuzzysort
      .go(wanted, this.entries, { key: "prepared", limit: limit * 10, threshold: 0 })
      .map(({ obj: { item }, score }) => {
        const ofName = fuzzysort.single(wanted, posix.basename(item.shown))?.score ?? 0;
        return { ...item, score: Math.max(score * 0.9, ofName) };
      })
      .sort((a, b) => b.score - a.score || a.shown.length - b.shown.length)
      .slice(0, limit);
  }
}
