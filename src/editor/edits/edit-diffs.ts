import { basename, resolve } from "node:path";
import * as vscode from "vscode";
import { editsOf } from "../../core/edits/reported.ts";
import { normalized } from "../../core/files/text-style.ts";
import { proposalsOf } from "../../host/edits/proposal.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import type { Session } from "../../host/sessions/session.ts";
import { showDiff, type Texts } from "./texts.ts";

/** Opens the edits of tool calls in the diff editor. */
export class EditDiffs {
  constructor(
    private readonly reviews: Reviews,
    private readonly texts: Texts,
  ) {
    texts.source("copy", (key) => {
      const [owner = "", id = ""] = key.split("/");
      return reviews.copyOf(owner, id);
    });
  }

  async openCard(session: Session, entry: number, index: number): Promise<void> {
    const tool = session.thread.entries[entry];
    const edit = tool?.type === "tool" ? editsOf(tool)?.[index] : undefined;
    if (tool?.type !== "tool" || !edit) return;
    const { sides } = edit;
    const path = resolve(session.cwd, edit.path);
    const file = vscode.Uri.file(path);
    const done = tool.status === "completed";
    const title = `${basename(path)} (${done ? "edit" : "proposed edit"} by ${session.agentName})`;
    // Copies that are gone are reported below.
    const after = sides && (await this.reviews.copyOf(sides.owner, sides.after).catch(() => undefined));

    if (sides && after !== undefined) {
      const copy = (id: string): vscode.Uri => this.texts.uri(path, "copy", `${sides.owner}/${id}`);
      // The real file, which can be edited, for as long as it is what the call left.
      const now = done ? await vscode.workspace.openTextDocument(file).then(undefined, () => undefined) : undefined;
      return showDiff(
        copy(sides.before),
        now && normalized(now.getText()) === normalized(after) ? file : copy(sides.after),
        title,
      );
    }
    const reported = (await proposalsOf(tool, session.cwd, this.reviews.documents)).find(
      (proposal) => proposal.edit.path === path,
    );
    if (reported) {
      const [left, right] = [this.texts.hold(path, reported.sides.before), this.texts.hold(path, reported.sides.after)];
      return showDiff(left, right, reported.placed ? title : `${title}, fragment`);
    }
    if (sides) throw new Error("The copies of this edit have been pruned or deleted.");
    await vscode.commands.executeCommand("vscode.open", file);
  }
}
