import { firstOf } from "../../core/and-more.ts";
import type { Write } from "../../core/review/record.ts";
import { Git } from "../../platform/git.ts";
import type { Repository } from "../../platform/git-repository.ts";
import { fileOf } from "../../platform/git-staged.ts";
import type { Changes } from "./changes.ts";
import { nameIn, withStates } from "./checkpoints.ts";
import { type FileState, sameState } from "./file-state.ts";
import { undoneIn } from "./unstage.ts";

const FILES_NAMED = 5;

export function namesOf(changes: Changes, all: readonly { write: Write }[]): string {
  return firstOf(all.map(({ write }) => changes.label(write.path)).sort(), FILES_NAMED).join(", ");
}

/** An undo leaves what someone else has staged, so the chat says where the next commit would still have its change. */
export async function sayWhatIsStillStaged(changes: Changes, repository: Repository, writes: Write[]): Promise<void> {
  const { staging, copies, ledger } = changes;
  await staging.note([repository], ledger.open?.id);
  const index = (await staging.known()).get(repository.top);
  if (!index || index.unfinished) return;
  const due = writes.flatMap((write) => {
    const staged = index.staged.get(nameIn({ folder: repository.top }, write.path) ?? "");
    return staged && (!staged.entry || fileOf(staged.entry)) ? { write, ...staged } : [];
  });
  if (due.length === 0) return;
  const left: typeof due = [];
  const stored = due.flatMap(({ committed, entry }) => [fileOf(committed), fileOf(entry)]);
  await withStates(Git.users(repository), stored, (next) =>
    changes.each("Checking", due, async (each) => {
      const hasChange = (state: FileState): boolean => !sameState(undoneIn(copies, each.write, state).state, state);
      const [committed, staged] = [await next(), await next()];
      if (hasChange(staged) && !hasChange(committed)) left.push(each);
    }),
  );
  if (left.length > 0)
    changes.say(
      `The undone change is still staged in ${namesOf(changes, left)}. Unstage it, or your next commit has it.`,
    );
}
