import type { Git } from "../../platform/git.ts";
import { differences, filesIn, objectSizes, type StoredFile } from "../../platform/git-objects.ts";
import { withStates } from "../review/checkpoints.ts";
import { type FileState, readState } from "../review/file-state.ts";
import { TREE_LIMITS } from "../review/limits.ts";
import { statsOf } from "./folders.ts";

export interface FileSides {
  /** From the top of the repository. */
  name: string;
  base: FileState;
  theirs: FileState;
  /** Its name in the project, if the person has given it another. */
  movedTo?: string | undefined;
}

/** The files that differ between two trees. */
export async function changedNames(git: Git, from: string, to: string): Promise<string[]> {
  return [...(await differences(git, from, to)).keys()];
}

/** These files, as each of two trees has them. */
export async function readSides(git: Git, names: readonly string[], from: string, to: string): Promise<FileSides[]> {
  const [bases, others] = await Promise.all([statesIn(git, from, names), statesIn(git, to, names)]);
  return names.map((name, at) => ({ name, base: bases[at] as FileState, theirs: others[at] as FileState }));
}

export async function statesIn(git: Git, tree: string, names: readonly string[]): Promise<FileState[]> {
  const files = await filesIn(git, tree, names);
  return statesOf(
    git,
    names.map((name) => files.get(name)),
  );
}

/** A file that is too large for review to cover is not read. Its object's id stands for its bytes. */
export async function statesOf(git: Git, files: readonly (StoredFile | undefined)[]): Promise<FileState[]> {
  const ids = files.flatMap((file) => file?.object ?? []);
  const sizes = await objectSizes(git, ids);
  const large = new Set(ids.filter((id) => (sizes.get(id) ?? 0) > TREE_LIMITS.fileBytes));
  return withStates(
    git,
    files.filter((file) => !file || !large.has(file.object)),
    async (next) => {
      const states: FileState[] = [];
      for (const file of files) states.push(file && large.has(file.object) ? uncopied(file.object) : await next());
      return states;
    },
  );
}

/** A file on disk, in a form that compares with those of `statesOf`. */
export async function stateOnDisk(git: Git, path: string): Promise<FileState> {
  const state = readState(path);
  if (state.kind !== "uncopied" || !statsOf(path)?.isFile()) return state;
  // One that cannot be read is like no other.
  return git.line(["hash-object", "--no-filters", "--", path]).then(uncopied, () => state);
}

function uncopied(object: string): FileState {
  return { kind: "uncopied", bytes: Buffer.from(object) };
}
