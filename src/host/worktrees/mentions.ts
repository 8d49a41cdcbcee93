import { join } from "node:path";
import { FileIndex, type PathMatch } from "../context/file-index.ts";
import { listRepositoryFiles } from "../context/repository.ts";
import { homeOf } from "./record.ts";

/** The editor does not watch a worktree, so its files are listed again for each new word. Undefined for any other folder. */
export function worktreeFiles(cwd: string): { search(query: string, limit: number): Promise<PathMatch[]> } | undefined {
  if (homeOf(cwd) === undefined) return undefined;
  let index: Promise<FileIndex> | undefined;
  let last = "";
  return {
    async search(query, limit) {
      const isSameWord = query !== "" && (query.startsWith(last) || last.startsWith(query));
      last = query;
      if (!index || !isSameWord)
        index = listRepositoryFiles(cwd).then((names) =>
          FileIndex.of(names.map((shown) => ({ shown, path: join(cwd, shown) }))),
        );
      const files = await index;
      return query === "" ? [] : files.search(query, limit);
    },
  };
}
