import type { Content } from "../content.ts";
import type { Entry, ToolEntry } from "../thread/entries.ts";
import type { Cause } from "./interruption.ts";

/** What the transcript shows as the prompt that goes on. */
export const CONTINUE = "Continue.";

const TITLE_LENGTH = 200;
const LISTED_STEPS = 10;

const REASONS: Record<Cause, string> = {
  limit: "a usage limit was reached",
  unavailable: "the model could not be reached",
  contextFull: "the context was full",
  signIn: "the sign-in had expired",
  cutShort: "the editor or the agent stopped",
};

/** The prompt of a turn and what has happened since, the turns that continued it included. */
export function workSince(entries: readonly Entry[], turnId: string): { prompt: Content[]; steps: ToolEntry[] } {
  const start = entries.findLastIndex(
    (entry) => entry.type === "message" && entry.role === "user" && entry.turnId === turnId,
  );
  const first = entries[start];
  // A session that has taken over another's work does not have that turn.
  const since = entries.slice(Math.max(start, 0));
  return {
    prompt: first?.type === "message" ? first.content : [],
    steps: since.filter((entry): entry is ToolEntry => entry.type === "tool" && !entry.parentId),
  };
}

/**
 * Tells the agent where it was cut off. A request on which it took no step goes again, since some agents forget a turn
 * that failed. One that it has acted on never does.
 */
export function continuationNote(entries: readonly Entry[], turnId: string, cause: Cause): Content[] {
  const { prompt, steps } = workSince(entries, turnId);
  const begin = `<interrupted>\nWork on the last request was cut off, because ${REASONS[cause]}.`;
  const note = (text: string): Content => ({ type: "text", text: `${begin} ${text}\n</interrupted>\n` });
  if (steps.length === 0 && prompt.length === 0) return [note("Go on with it, and do not repeat what is done.")];
  if (steps.length === 0) return [note("No tool had been called for it yet. It follows again."), ...prompt];
  const lines = steps.slice(-LISTED_STEPS).map(({ title, status }) => {
    const state = status === "completed" ? "done" : "did not finish, or failed: check what it left";
    return `- ${JSON.stringify(title.slice(0, TITLE_LENGTH))} (${state})`;
  });
  return [note(`The last steps were:\n${lines.join("\n")}\nGo on from there, and do not repeat what is done.`)];
}
