import type { TurnEndEntry } from "../../core/thread/entries.ts";
import type { Turn } from "../sessions/turn.ts";
import { labelOf } from "./changed-files.ts";
import type { Changes } from "./changes.ts";
import type { Ledger } from "./ledger.ts";

const FILES_TOLD = 100;
const OPENING = "The user has reviewed your edits. Read these files again before you build on them:";
const WHAT = { all: "your edits were undone", part: "some of your edits were undone", redone: "your edits are back" };

/** Adds to each prompt which of the agent's edits were undone since the last, so that it does not build on them. */
export class UndoNote {
  #told: Ledger["untold"] = {};

  constructor(private readonly changes: Changes) {}

  addTo(turn: Turn): void {
    const { changes } = this;
    this.#told = changes.ledger.untold;
    changes.ledger.untold = {};
    const files = Object.entries(this.#told);
    if (files.length === 0) return;
    const lines = files
      .slice(0, FILES_TOLD)
      .map(([path, what]) => `- ${JSON.stringify(labelOf(path, changes.cwd))}: ${WHAT[what]}`);
    if (files.length > FILES_TOLD) lines.push(`- and ${files.length - FILES_TOLD} more files`);
    turn.context.push({ type: "text", text: `<editor_note>\n${OPENING}\n${lines.join("\n")}\n</editor_note>\n` });
  }

  turnEnded({ reason }: TurnEndEntry): void {
    const { ledger } = this.changes;
    // Such a prompt may never have reached the model.
    if (reason === "error" || reason === "cancelled") ledger.untold = { ...this.#told, ...ledger.untold };
    this.#told = {};
  }
}
