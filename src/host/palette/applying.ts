import type { EditHere } from "../edit-here/edit-here.ts";
import type { OpenSession } from "../features.ts";
import { waitsUntil } from "../history/attention.ts";

/** The context keys by which the Command Palette lists only what applies now. */
export function whatApplies(active: OpenSession | undefined, editHere: EditHere): Record<string, boolean> {
  const reviews = editHere.inView.map(({ features }) => features.review);
  const worktree = active?.features.worktree;
  const hasChangingTurn = reviews.some(({ turns }) => turns.lastChanging !== undefined);
  const hasUnreviewed = reviews.some((review) => review.files().length > 0);
  return {
    hasChat: active !== undefined,
    hasConversation: active?.isUnused === false,
    // A session that continues another has that one's work before it has a turn.
    hasWork: active?.isUnused === false || hasChangingTurn || hasUnreviewed,
    canStop: Boolean(
      active && (active.turn || active.ownWork || active.unannouncedWork || waitsUntil(active) || worktree?.running),
    ),
    hasChangingTurn,
    hasUnreviewed,
    canRedo: reviews.some(({ turns }) => turns.lastUndoAt !== undefined),
    hasPullRequest: active?.work.saved.get("pullRequest") !== undefined,
    inWorktree: worktree !== undefined,
    hasEditToContinue: editHere.session !== undefined,
  };
}
