import * as vscode from "vscode";
import { type Comment, placeOf } from "../../core/comments/comment.ts";
import { plain } from "../../core/plain-text.ts";
import { shorten } from "../../core/transcript/excerpts.ts";
import type { OpenSession } from "../../host/features.ts";
import { reportingErrors } from "../commands.ts";
import { reviewColumn } from "../edits/texts.ts";
import type { OpenDocuments } from "../files/open-documents.ts";
import { answerOf } from "../quick-input.ts";
import { rangeOf } from "./threads.ts";

const NOTES: Partial<Record<Comment["state"], string>> = { changed: "lines changed", unchanged: "lines not changed" };

/** Lists a session's comments, to tick those that go with its next prompt. */
export async function pickComments(session: OpenSession, documents: OpenDocuments): Promise<void> {
  const { comments, review } = session.features;
  await comments.refresh();
  const show = { iconPath: new vscode.ThemeIcon("go-to-file"), tooltip: "Show Its Lines" };
  const items = comments.all
    .filter(({ state }) => state !== "sent")
    .map((comment) => ({
      comment,
      label: plain(placeOf(review.label(comment.path), comment.anchor)),
      description: plain([comment.author ?? "You", NOTES[comment.state]].filter(Boolean).join(", ")),
      detail: plain(shorten(comment.body.replace(/\s+/g, " "), 300)),
      buttons: [show],
    }));
  const picker = Object.assign(vscode.window.createQuickPick<(typeof items)[number]>(), {
    title: plain(`Which Comments Go to ${session.agentName}?`),
    canSelectMany: true,
    matchOnDetail: true,
    ignoreFocusOut: true,
    items,
  });
  picker.selectedItems = items.filter(({ comment }) => comment.state === "pending");
  picker.onDidTriggerItemButton(({ item: { comment } }) =>
    reportingErrors(async () => {
      const options = { selection: rangeOf(comment), viewColumn: reviewColumn(), preserveFocus: true };
      await vscode.window.showTextDocument(await documents.uriOf(comment.path), options);
    }),
  );
  const picked = await answerOf(picker, () => picker.selectedItems);
  if (picked) comments.pick(picked.map(({ comment }) => comment.id));
}
