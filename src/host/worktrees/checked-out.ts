import { existsSync } from "node:fs";
import { join } from "node:path";
import { logged } from "../../base/log.ts";
import { isConfined } from "../../platform/confined.ts";
import { checkedOut, convertedAmong } from "../../platform/git-index.ts";
import type { StoredFile } from "../../platform/git-objects.ts";
import { repositoryAt } from "../../platform/git-repository.ts";
import { type FileState, isRegular } from "../review/file-state.ts";
import { filteredInSandbox } from "../sandbox/filters.ts";
import { refusingFilters } from "../sandbox/git.ts";
import { stateOnDisk, statesOf } from "./changes.ts";
import { borrowedBy, gitOf, historyOf } from "./parts.ts";
import type { Part, WorktreeRecord } from "./record.ts";
import type { Worktree } from "./worktree.ts";

const LFS_POINTER = /^version https:\/\/git-lfs\.\S+\n(?:ext-.*\n)*oid sha256:((\w\w)(\w\w)\w{60})\n/;

/** Files of a part's commits, by their names there, as a checkout writes them but for line ends. Nothing is downloaded. */
export async function asCheckedOut(
  worktree: Worktree,
  { repository, parts }: WorktreeRecord,
  part: Part,
  stored: readonly (readonly [name: string, file: StoredFile | undefined])[],
): Promise<FileState[]> {
  const { files, store } = worktree;
  const inPlace = existsSync(join(files.tree, part.path)) ? gitOf(files, part) : historyOf(files, part);
  const states = await statesOf(
    inPlace,
    stored.map(([, file]) => file),
  );
  const converted = await convertedAmong(
    inPlace,
    stored.map(([name]) => name),
  );
  if (converted.size === 0) return states;
  const git = inPlace.with(
    { GIT_LFS_SKIP_SMUDGE: "1" },
    ...(isConfined(files.tree) ? await refusingFilters(inPlace) : []),
  );
  const project = repositoryAt(join(repository, part.path))?.commonDir ?? [];
  const gitDirs = [git.gitDir, borrowedBy(files, parts.indexOf(part)), project].flat();
  // Outside the sandbox, git has skipped the filters of these.
  const confined: { at: number; name: string; object: string }[] = [];
  for (const [at, [name, file]] of stored.entries()) {
    const { kind, bytes } = states[at] as FileState;
    if (!file || !converted.has(name) || !isRegular({ kind })) continue;
    const [, id, first = "", second = ""] = LFS_POINTER.exec(bytes.toString("latin1", 0, 1024)) ?? [];
    if (id) {
      // Where nobody has downloaded the file, a checkout has the pointer too.
      const path = gitDirs.map((gitDir) => join(gitDir, "lfs", "objects", first, second, id)).find(existsSync);
      const large = path && (await stateOnDisk(store.git, path));
      if (large && large.kind !== "absent") states[at] = isRegular(large) ? { kind, bytes: large.bytes } : large;
    } else {
      const written = await checkedOut(git, name, file).catch(logged("A filter of git's failed"));
      states[at] = { kind, bytes: written ?? bytes };
      if (isConfined(files.tree)) confined.push({ at, name, object: file.object });
    }
  }
  const filtered = await filteredInSandbox(worktree, part, confined);
  for (const [nth, { at }] of confined.entries()) {
    const { kind, bytes } = states[at] as FileState;
    states[at] = { kind, bytes: filtered[nth] ?? bytes };
  }
  return states;
}
