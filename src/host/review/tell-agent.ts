import type { Session } from "../sessions/session.ts";
import { labelOf } from "./changed-files.ts";
import type { Changes } from "./changes.ts";
import type { Ledger } from "./ledger.ts";

const FILES_TOLD = 100;
const OPENING = "The user has reviewed your edits. Read these files again before you build on them:";
const WHAT = { all: "your edits were undone", part: "some of your edits were undone", redone: "your edits are back" };

/** Adds to each prompt which of the agent's edits were undone since the last, so that it does not build on them. */
export function tellOfUndos(session: Session, changes: Changes): void {
  let told: Ledger["untold"] = {};
  session.beforePrompt((turn) => {
    told = changes.ledger.untold;
    changes.ledger.untold = {};
    const files = Object.entries(told);
    if (files.length === 0) return;
    const lines = files
      .slice(0, FILES_TOLD)
      .map(([path, what]) => `- ${JSON.stringify(labelOf(path, changes.cwd))}: ${WHAT[what]}`);
    if (files.length > FILES_TOLD) lines.push(`- and ${files.length - FILES_TOLD} more files`);
    turn.context.push({ type: "text", text: `<editor_note>\n${OPENING}\n${lines.join("\n")}\n</editor_note>\n` });
  });
  session.afterTurn((_turn, { reason }) => {
    // Such a prompt may never have reached the model.
    if (reason === "error" || reason === "cancelled") changes.ledger.untold = { ...told, ...changes.ledger.untold };
  });
}
