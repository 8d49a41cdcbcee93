import { messageOf } from "../../core/errors.ts";
import { normalized } from "../../core/files/text-style.ts";
import type { Side } from "../../core/review/merge.ts";
import { type AskOverlap, type Documents, followDisk, mergeUnsaved, type Overlap } from "../files/documents.ts";
import type { Copies } from "./copies.ts";
import {
  type FileState,
  isRegular,
  isText,
  mergeStates,
  readState,
  removeEmptyFolders,
  sameState,
  writeState,
} from "./file-state.ts";
import { canRestore, type Step } from "./ledger.ts";

export interface RestoreServices {
  copies: Copies;
  documents: Documents;
  askOverlap: AskOverlap;
}

/** One file to write. Both its states are among the copies by now, so nothing can be lost from here on. */
export interface Write extends Step {
  path: string;
  prefer: Side;
}

export interface Skipped {
  path: string;
  reason: string;
}

/** Works out how to take these changes back, and asks about each overlap. Writes nothing. Undefined if cancelled. */
export async function planRestore(
  files: ReadonlyMap<string, readonly Step[]>,
  cause: Overlap["cause"],
  services: RestoreServices,
): Promise<{ writes: Write[]; skipped: Skipped[] } | undefined> {
  const plan = { writes: [] as Write[], skipped: [] as Skipped[] };
  for (const [path, steps] of files) {
    const now = await readState(path);
    if (!steps.every(canRestore) || now.kind === "uncopied") {
      plan.skipped.push({ path, reason: "there is no copy of it" });
      continue;
    }
    const forced = await takeBack(path, now, steps, "theirs", services);
    const prefer = forced.overlap ? await services.askOverlap({ path, cause, ...forced.overlap }) : "ours";
    if (!prefer) return undefined;
    const { state } = forced.overlap && prefer === "ours" ? await takeBack(path, now, steps, prefer, services) : forced;
    if (sameState(state, now)) continue;
    plan.writes.push({
      path,
      prefer,
      before: await services.copies.keep(now),
      after: await services.copies.keep(state),
    });
  }
  return plan;
}

async function takeBack(
  path: string,
  now: FileState,
  steps: readonly Step[],
  prefer: Side,
  { copies, documents }: RestoreServices,
): Promise<{ state: FileState; overlap?: Pick<Overlap, "yours" | "changed"> }> {
  let state = now;
  let conflict = false;
  for (const { before, after } of steps.toReversed()) {
    const merged = mergeStates(await copies.load(after), state, await copies.load(before), prefer);
    state = merged.state;
    conflict ||= merged.conflict;
  }

  const document = await documents.unsaved(path);
  if (document && !sameState(state, now)) {
    const yours = normalized(document.text);
    if (!isRegular(state)) return { state: prefer === "ours" ? now : state, overlap: { yours, changed: "" } };
    const merged = await mergeUnsaved(document, { before: now.bytes, after: state.bytes }, prefer);
    return conflict || merged.conflict ? { state, overlap: { yours, changed: merged.text } } : { state };
  }
  if (!conflict) return { state };
  const texts = { yours: now.bytes.toString(), changed: state.bytes.toString() };
  return { state, overlap: isText(now) && isText(state) ? texts : {} };
}

/** Goes on past a file that cannot be written, and returns those. Folders made after `since` go with their last file. */
export async function carryOut(
  writes: readonly Write[],
  since: number,
  { copies, documents }: RestoreServices,
  onWritten: (write: Write, before: FileState, after: FileState) => Promise<void>,
): Promise<Skipped[]> {
  const failed: Skipped[] = [];
  // Removals come first, since a file may have to take the place of a folder, or a folder that of a link.
  const removesFirst = writes.toSorted((a, b) => Number(b.after.kind === "absent") - Number(a.after.kind === "absent"));
  for (const write of removesFirst) {
    const { path, prefer } = write;
    try {
      const [before, after] = await Promise.all([copies.load(write.before), copies.load(write.after)]);
      if (!sameState(await readState(path), before)) throw new Error("it changed a moment ago");
      await writeState(path, after);
      if (after.kind === "absent") await removeEmptyFolders(path, since);
      if (isRegular(after)) await followDisk(documents, path, { before: before.bytes, after: after.bytes }, prefer);
      await onWritten(write, before, after);
    } catch (error) {
      failed.push({ path, reason: messageOf(error) });
    }
  }
  await Promise.all(writes.map(({ path }) => documents.reloaded(path)));
  return failed;
}
