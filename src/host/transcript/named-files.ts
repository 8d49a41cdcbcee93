import { existsSync } from "node:fs";
import { homedir } from "node:os";
import { basename, resolve, sep } from "node:path";
import { editedPaths } from "../../core/edits/reported.ts";
import type { Thread } from "../../core/thread/thread.ts";
import { isNetworkPath, linkInCode } from "../../core/transcript/links.ts";
import type { TextRow } from "../../core/transcript/rows.ts";

const mostInRow = 60;
const forgetAfterMs = 1000;

/** Finds the files that inline code names: from the session's folders, or by the end of a path that a call has used. */
export class NamedFiles {
  readonly #found = new Map<string, string | undefined>();
  readonly #usedByName = new Map<string, Set<string>>();
  #entriesRead = 0;
  #foundAt = 0;

  constructor(
    private readonly thread: Thread,
    private readonly folders: readonly string[],
  ) {}

  in(markdown: string): NonNullable<TextRow["files"]> {
    if (performance.now() - this.#foundAt > forgetAfterMs) {
      this.#found.clear();
      this.#foundAt = performance.now();
    }
    const spans = [...markdown.matchAll(/`([^`\s]{3,300})`/g)].slice(0, mostInRow);
    return spans.flatMap(([, code = ""]) => {
      if (!this.#found.has(code)) this.#found.set(code, this.#find(code));
      const path = this.#found.get(code);
      return path === undefined ? [] : [[code, path]];
    });
  }

  #find(code: string): string | undefined {
    const name = linkInCode(code)?.path.replace(/^~(?=[/\\])/, homedir());
    if (name === undefined) return undefined;
    const ending = sep + name.replaceAll("/", sep);
    const used = [...this.#used(basename(name))].filter((path) => path.endsWith(ending));
    // Of several files with that name, the chat cannot tell which is meant.
    const places = [...this.folders.map((folder) => resolve(folder, name)), ...(used.length === 1 ? used : [])];
    return places.find((path) => existsSync(path));
  }

  #used(name: string): Iterable<string> {
    const { entries, unfinished } = this.thread;
    for (const entry of entries.slice(this.#entriesRead)) {
      if (entry.type !== "tool") continue;
      for (const path of [...entry.locations.map(({ path }) => path), ...editedPaths(entry)]) {
        if (isNetworkPath(path)) continue;
        const paths = this.#usedByName.get(basename(path)) ?? new Set();
        this.#usedByName.set(basename(path), paths.add(resolve(this.folders[0] ?? "", path)));
      }
    }
    // A call that still runs may yet name its files.
    this.#entriesRead = unfinished.values().next().value ?? entries.length;
    return this.#usedByName.get(name) ?? [];
  }
}
