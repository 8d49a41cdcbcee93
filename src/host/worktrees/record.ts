import { readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import * as z from "zod/mini";
import { isMissing } from "../../platform/real-path.ts";
import { writePrivateFile } from "../history/private-files.ts";

const VERSION = 1;
const HOME = /^.*[\\/]wt-[0-9a-f]{8}(?=[\\/]|$)/;

const objectId = z.string().check(z.regex(/^[0-9a-f]{40,64}$/));
const inside = z.string().check(z.refine((path) => !/^[\\/]|^[a-z]:|(?:^|[\\/])\.\.(?:[\\/]|$)/i.test(path)));

/** The repository, or one of its submodules. */
const partSchema = z.object({
  path: inside,
  /** The commit and the files that the worktree began with. */
  start: objectId,
  baseline: objectId,
  /** The commit and the files at the last checkpoint. */
  head: objectId,
  files: objectId,
});

const recordSchema = z.object({
  version: z.literal(VERSION),
  /** The top of the person's repository, and the folder that they had opened, as the editor names it and from that top. */
  repository: z.string(),
  project: z.string(),
  subfolder: inside,
  createdAt: z.number(),
  parts: z.array(partSchema),
  /** Each Apply, by the id of its turn in the session's review, with the files of each part that it brought. */
  applied: z.array(z.object({ id: z.string(), trees: z.array(objectId) })),
  branch: z.optional(z.object({ name: z.string(), trees: z.array(objectId) })),
  /** Set in the worktrees of one Compare Agents. */
  comparison: z.optional(z.object({ id: z.string(), label: z.string(), session: z.string() })),
  check: z.optional(z.object({ passed: z.boolean(), trees: z.array(objectId) })),
});

export type WorktreeRecord = z.infer<typeof recordSchema>;
export type Part = z.infer<typeof partSchema>;

/** All that belongs to one worktree is in its home folder. */
export function filesIn(
  home: string,
): Record<"record" | "tree" | "incomplete" | "leaving" | "kept" | "scratch", string> {
  const [record, tree, incomplete] = [join(home, "worktree.json"), join(home, "files"), join(home, "incomplete")];
  return {
    record,
    tree,
    incomplete,
    leaving: join(home, "leaving"),
    kept: join(home, "kept"),
    scratch: join(home, "scratch"),
  };
}

/** Undefined for a folder that we did not make. */
export function readRecord(home: string): WorktreeRecord | undefined {
  const file = filesIn(home).record;
  let stored: { version?: unknown } | null;
  try {
    stored = JSON.parse(new TextDecoder().decode(readFileSync(file)));
  } catch (error) {
    if (isMissing(error)) return undefined;
    throw new Error(`${file} cannot be read, so its worktree was left as it is.`, { cause: error });
  }
  if (Number(stored?.version) > VERSION)
    throw new Error("This worktree was made by a newer ACP Host, and was left as it is. Update the extension.");
  const record = recordSchema.safeParse(stored).data;
  if (!record) throw new Error(`${file} is damaged, so its worktree was left as it is.`);
  return record;
}

export function writeRecord(home: string, record: Omit<WorktreeRecord, "version">): Promise<void> {
  return writePrivateFile(filesIn(home).record, JSON.stringify({ ...record, version: VERSION }));
}

/** The home of the worktree that a path lies in, going by the path alone. */
export function homeOf(path: string): string | undefined {
  const home = HOME.exec(path)?.[0];
  return home !== undefined && (path + sep).startsWith(filesIn(home).tree + sep) ? home : undefined;
}

const origins = new Map<string, Pick<WorktreeRecord, "project" | "subfolder">>();

/** For a path in one of our worktrees, the same place in the person's project. Any other stays as it is. */
export function projectOf(path: string): string {
  const home = homeOf(path);
  if (home === undefined) return path;
  try {
    const origin = origins.get(home) ?? readRecord(home);
    if (!origin) return path;
    origins.set(home, origin);
    return join(origin.project, relative(join(filesIn(home).tree, origin.subfolder), path));
  } catch {
    return path; // Its session says what is wrong with the record.
  }
}
