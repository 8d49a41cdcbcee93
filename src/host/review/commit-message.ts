import { textOf } from "../../core/content.ts";
import type { Session } from "../sessions/session.ts";

const FILES_NAMED = 30;

/** Asks in the session itself, whose agent knows why it made the changes. Undefined if it gives none. */
export async function draftCommitMessage(session: Session, names: readonly string[]): Promise<string | undefined> {
  if (session.turn || session.failure) return undefined;
  const more = names.length > FILES_NAMED ? ` and ${names.length - FILES_NAMED} more` : "";
  const text =
    `Write a commit message for your changes to ${names.slice(0, FILES_NAMED).join(", ")}${more}: a short imperative ` +
    "subject and, if needed, a body that says why. Reply with the message only, and do not run or change anything.";
  const from = session.thread.entries.length;
  const { reason } = await session.prompt([{ type: "text", text }]);
  const answer = session.thread.entries
    .slice(from)
    .findLast((entry) => entry.type === "message" && entry.role === "agent");
  if (reason !== "end_turn" || answer?.type !== "message") return undefined;
  const message = textOf(answer.content).trim();
  return (/^```.*\n([\s\S]*?)\n```/m.exec(message)?.[1] ?? message).trim() || undefined;
}
