import type { Content } from "../../core/content.ts";
import type { MessageEntry } from "../../core/thread/entries.ts";
import type { Session } from "../sessions/session.ts";
import { blockAttachment } from "./attachments.ts";
import { type Draft, newDraft } from "./draft.ts";

const MAX_PROMPTS = 100;
const MAX_CHARACTERS = 200_000;

/** What the person typed is a prompt's first block. Text that follows it came from attachments. */
function splitPrompt(content: readonly Content[]): { text: string; rest: Content[] } {
  const [first, ...rest] = content;
  return first?.type === "text" ? { text: first.text, rest } : { text: "", rest: [...content] };
}

/** Sent prompts as one draft again, with their attachments. */
export function draftOf(prompts: readonly MessageEntry[]): Draft {
  const parts = prompts.map(({ content }) => splitPrompt(content));
  const text = parts.flatMap((part) => part.text || []).join("\n\n");
  return newDraft(
    text,
    parts.flatMap(({ rest }) => rest.map(blockAttachment)),
  );
}

/** Keeps the page's list of the prompts that Up recalls. */
export function publishEarlierPrompts(session: Session): void {
  const publish = (): void => {
    const texts = new Set<string>();
    const { entries } = session.thread;
    let room = MAX_CHARACTERS;
    for (let index = entries.length - 1, seen = 0; index >= 0 && seen < MAX_PROMPTS; index--) {
      const entry = entries[index];
      if (entry?.type !== "message" || entry.role !== "user" || entry.parentId) continue;
      seen++;
      // A text box turns CRLF into LF, and the page compares the two.
      const text = splitPrompt(entry.content).text.replace(/\r\n?/g, "\n");
      if (!text || text.length > room || texts.has(text)) continue;
      room -= text.length;
      texts.add(text);
    }
    session.view.set("earlierPrompts", [...texts]);
  };
  let state = session.state;
  session.onEvent(({ type }) => type === "prompt" && publish());
  session.onDidReplaceThread(publish);
  session.onDidChange(() => {
    // The agent may have replayed a conversation while it started.
    if (state === "starting" && session.state !== state) publish();
    state = session.state;
  });
  publish();
}
