import { basename } from "node:path";
import * as vscode from "vscode";
import { normalized } from "../../core/files/text-style.ts";
import type { ToolEntry } from "../../core/thread/entries.ts";
import { type Proposal, proposalsOf } from "../../host/edits/proposal.ts";
import type { Reviews } from "../../host/review/reviews.ts";
import type { Session } from "../../host/sessions/session.ts";
import { showChanges, showDiff, type Texts } from "./texts.ts";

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
    const edit = tool?.type === "tool" ? tool.edits?.[index] : undefined;
    if (tool?.type !== "tool" || !edit) return;
    const { path, sides } = edit;
    const file = vscode.Uri.file(path);
    const done = tool.status === "completed";
    const title = `${basename(path)} (${done ? "edit" : "proposed edit"} by ${session.agentName})`;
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
    const reported = (await this.proposalsOf(session, tool)).find((proposal) => proposal.edit.path === path);
    if (reported) return this.#show(reported, title, false);
    if (sides) throw new Error("The copies of this edit have been pruned or deleted.");
    await vscode.commands.executeCommand("vscode.open", file);
  }

  /** What a call would do to each real file. Empty if it reports no diff. */
  proposalsOf(session: Session, tool: ToolEntry): Promise<Proposal[]> {
    return proposalsOf(tool, session.cwd, this.reviews.documents);
  }

  /** Opens a call's diffs read-only, and leaves the focus alone. False if it has none. */
  async openProposal(session: Session, tool: ToolEntry): Promise<boolean> {
    const proposals = await this.proposalsOf(session, tool);
    const [first] = proposals;
    if (!first) return false;
    const by = `proposed edit by ${session.agentName}`;
    if (proposals.length === 1) await this.#show(first, `${basename(first.edit.path)} (${by})`, true);
    else
      await showChanges(
        `${proposals.length} files (${by})`,
        proposals.map((each) => [vscode.Uri.file(each.edit.path), ...this.#uris(each)]),
      );
    return true;
  }

  #show(proposal: Proposal, title: string, preserveFocus: boolean): Promise<void> {
    return showDiff(...this.#uris(proposal), proposal.placed ? title : `${title}, fragment`, preserveFocus);
  }

  #uris({ edit, sides }: Proposal): [vscode.Uri, vscode.Uri] {
    return [this.texts.hold(edit.path, sides.before), this.texts.hold(edit.path, sides.after)];
  }
}
