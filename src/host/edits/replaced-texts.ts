import { resolve } from "node:path";
import { isLongWrite, noteReplaced } from "../../core/edits/trim.ts";
import type { Masker } from "../../core/masker.ts";
import { realPathNow } from "../../platform/file-identity.ts";
import type { Review } from "../review/review.ts";
import type { Session } from "../sessions/session.ts";

/** Finds the text that a write of a whole file replaces, where its report has none, so that only its hunks are kept. */
export function noteReplacedTexts(session: Session, review: Review, masker: Masker): void {
  session.onEvent((event) => {
    // In a replay, the files have moved on since.
    if ((event.type !== "tool" && event.type !== "toolContent") || !event.content || !session.live) return;
    for (const diff of event.type === "tool" ? event.content : [event.content]) {
      if (!isLongWrite(diff)) continue;
      const text = review.turns.latestText(realPathNow(resolve(session.cwd, diff.path)));
      if (text && text !== diff.newText) noteReplaced(diff, masker.text(text));
    }
  });
}
