import { randomUUID } from "node:crypto";
import { existsSync } from "node:fs";
import { dirname, join } from "node:path";
import { logged } from "../../base/log.ts";
import { runsByItself } from "../../core/sandbox/runs-by-itself.ts";
import { isConfined } from "../../platform/confined.ts";
import type { Arrival, Change } from "../review/bring-in.ts";
import { sameState } from "../review/file-state.ts";
import type { Review } from "../review/review.ts";
import { Applied } from "./applied.ts";
import { sharedPart } from "./arrival.ts";
import type { FileSides } from "./changes.ts";
import { listWorktrees } from "./list.ts";
import { requireNoConflicts } from "./parts.ts";
import { requireProject } from "./project.ts";
import { withEditsMoved } from "./renamed.ts";
import { withTheirWorkLeftIn } from "./taken-out.ts";
import { type LeftOut, noteTakenBack, unapplied } from "./unapplied.ts";
import type { Worktree } from "./worktree.ts";

export interface ApplyResult {
  /** How many of the person's files were written. */
  files: number;
  /** What is still not applied, or not all of it. */
  skipped: LeftOut[];
  /** The changes that went to a file which the person has given another name. */
  followed: Pick<FileSides, "name" | "movedTo">[];
  byCommands: string[];
  fromUpstream: string[];
}

/** Whether the person's own changes to these files go, as they have in the worktree. Undefined cancels. */
export type AskAboutTheirs = (names: string[]) => Promise<"remove" | "keep" | undefined>;

/** Whether these files of a confined worktree may go to the project, where they can run by themselves. */
export type AskAboutRunning = (names: string[]) => Promise<boolean>;

/** Merges what is new into the person's files, as one turn of a review. Undefined if they cancel it. */
export function applyToWorkspace(
  worktree: Worktree,
  review: Review,
  ask: AskAboutTheirs,
  mayRun: AskAboutRunning = async () => false,
): Promise<ApplyResult | undefined> {
  // The second of a double click finds nothing new.
  return review.work.exclusive("apply", () => apply(worktree, review, ask, mayRun));
}

async function apply(
  worktree: Worktree,
  review: Review,
  ask: AskAboutTheirs,
  mayRun: AskAboutRunning,
): Promise<ApplyResult | undefined> {
  const { repository, subfolder } = worktree.record;
  requireProject(worktree.record);
  await worktree.requireRest();
  const { changes: all, leftOut, byCommands, fromUpstream } = await unapplied(worktree);
  const spared = await worktree.locked(async (record) => {
    await requireNoConflicts(worktree.files, record.parts);
    return withTheirWorkLeftIn(worktree, record, all);
  });
  const answer = spared.length > 0 ? await ask(spared.map(({ name }) => name)) : "keep";
  if (!answer) return undefined;
  const instead = new Map(answer === "keep" ? spared.map((each) => [each.name, each]) : []);
  for (const name of instead.keys()) leftOut.push({ name, reason: "your own changes to it stay" });
  const changes = all
    .map((each) => instead.get(each.name) ?? each)
    .filter(({ base, theirs }) => !sameState(base, theirs));
  if (changes.length === 0) return { files: 0, skipped: leftOut, followed: [], byCommands, fromUpstream };
  // A link can stand in for a whole folder of such files.
  const running = changes.filter((each) => each.theirs.kind === "link" || runsByItself(nameInProject(each)));
  if (isConfined(worktree.files.tree) && running.length > 0 && !(await mayRun(running.map(nameInProject))))
    return undefined;
  const located = changes.map((change) => ({ ...change, path: join(repository, nameInProject(change)) }));
  const result = await review
    .bringIn({
      id: randomUUID(),
      title: "Apply to Workspace",
      folder: join(repository, subfolder),
      files: await withEditsMoved(located, review.documents),
      async willWrite([...arrivals]) {
        await noteArrivals(worktree, arrivals);
        await tellOthers(worktree, arrivals);
      },
    })
    .finally(() => noteTakenBack(worktree));
  if (!result) return undefined;
  const skipped = result.skipped.map(({ file: { name }, reason }) => ({ name, reason }));
  const followed = changes.flatMap(({ name, movedTo }) =>
    movedTo && !skipped.some((each) => each.name === name) ? { name, movedTo } : [],
  );
  return { files: result.written, skipped: [...skipped, ...leftOut], followed, byCommands, fromUpstream };
}

const nameInProject = ({ name, movedTo }: FileSides): string => movedTo ?? name;

/** Stored before the files are written. One that is then not written looks as if it had been taken back. */
function noteArrivals(worktree: Worktree, arrivals: Iterable<Arrival<FileSides & Change>>): Promise<void> {
  return worktree.locked(async () => {
    const applied = await Applied.open(worktree.files.applied);
    for (const { file, before, after, isWhole } of arrivals) {
      const { name, base, theirs, from } = file;
      const reached = isWhole ? theirs : sharedPart(from?.base ?? base, theirs, after);
      applied.add(name, { base, reached, before, after });
    }
    await applied.save();
  });
}

/** The project's other worktrees may have applied lines that this one replaces. */
async function tellOthers({ home, record }: Worktree, arrivals: readonly Arrival<FileSides>[]): Promise<void> {
  for (const other of await listWorktrees(dirname(home))) {
    if (other.home === home || other.record.repository !== record.repository || !existsSync(other.files.applied))
      continue;
    const note = async (): Promise<void> => {
      const applied = await Applied.open(other.files.applied);
      for (const { file, before, after } of arrivals)
        for (const name of new Set([file.name, nameInProject(file)])) applied.overwrite(name, before, after);
      await applied.save();
    };
    await other.locked(note).catch(logged("Another worktree could not be told of an Apply"));
  }
}
