import { fields, type Git, joinFields } from "./git.ts";
import type { StoredFile } from "./git-objects.ts";

/** The names whose state in the index is not the last commit's. */
export async function stagedNames(git: Git): Promise<string[]> {
  return fields((await git.run(["diff", "--cached", "--name-only", "--no-renames", "--no-ext-diff", "-z"])).stdout);
}

/** Rejects while a merge has left conflicts, since staging a file would mark its conflict as resolved. */
export async function indexOf(git: Git): Promise<Map<string, StoredFile>> {
  const files = new Map<string, StoredFile>();
  for (const entry of fields((await git.run(["ls-files", "--stage", "-z"])).stdout)) {
    const tab = entry.indexOf("\t");
    const [mode = "", object = "", stage] = entry.slice(0, tab).split(" ");
    if (stage !== "0")
      throw new Error("The repository has unresolved conflicts. Resolve them in Source Control first.");
    if (mode !== "160000") files.set(entry.slice(tab + 1), { mode, object });
  }
  return files;
}

/** The files that are neither tracked nor ignored. */
export async function untrackedNames(git: Git): Promise<Set<string>> {
  return new Set(fields((await git.run(["ls-files", "-z", "--others", "--exclude-standard"])).stdout));
}

/** The bytes that a checkout would write, with the repository's line ends and filters. */
export async function checkedOut(git: Git, name: string, { object }: StoredFile): Promise<Buffer> {
  return (await git.run(["cat-file", "--filters", `--path=${name}`, object])).stdout;
}

/** Stages files as they are on disk, or as gone. */
export async function stageFromDisk(git: Git, names: readonly string[]): Promise<void> {
  if (names.length > 0)
    await git.run(["update-index", "--add", "--remove", "--replace", "-z", "--stdin"], joinFields(names));
}

/** Stages a file as if it had these bytes. Without a mode it is staged as gone. */
export async function stageBytes(git: Git, name: string, mode: string | undefined, bytes: Buffer): Promise<void> {
  if (!mode) return void (await git.run(["update-index", "--force-remove", "--", name]));
  const asIs = mode === "120000";
  const { stdout } = await git.run(["hash-object", "-w", "--stdin", asIs ? "--no-filters" : `--path=${name}`], bytes);
  await git.run(
    ["update-index", "--add", "--replace", "-z", "--index-info"],
    joinFields([`${mode} ${stdout.toString().trim()}\t${name}`]),
  );
}
