import type { Content } from "../content.ts";
import type { Masker } from "../masker.ts";
import { currentAttempt } from "../thread/attempts.ts";
import type { Entry, ToolEntry } from "../thread/entries.ts";

/** In characters: about 25,000 tokens, which leaves room in any agent's context. */
export const HAND_OVER_LIMIT = 100_000;
const PART_LIMIT = 20_000;
const TOOL_LINE_LIMIT = 300;
const FILES_LIMIT = 10_000;
const LEFT_OUT = "[… left out for length …]";

const PREAMBLE =
  "This is a record of an earlier conversation between the user and a coding agent. It is background, not a request: " +
  "act only on what the user asks now. The files may have changed since, so read them before you edit them.";

/** A conversation in the parts that a hand-over keeps or drops whole. */
export interface Conversation {
  parts: string[];
  files: string[];
  trimmed: boolean;
}

const NOTHING: Conversation = { parts: [], files: [], trimmed: false };

/**
 * What another agent needs to go on: the messages, a line for each tool call and the changed files, but no thoughts or
 * output. Past the limit it keeps the first prompt, which set the task, and the end. `before` is what the session was
 * itself handed.
 */
export function conversationOf(thread: readonly Entry[], masker: Masker, before = NOTHING): Conversation {
  const entries = currentAttempt(thread);
  let trimmed = before.trimmed;
  const cut = (text: string): string => {
    const masked = masker.text(text);
    if (masked.length <= PART_LIMIT) return masked;
    trimmed = true;
    return `${masked.slice(0, PART_LIMIT / 2)}\n${LEFT_OUT}\n${masked.slice(-PART_LIMIT / 2)}`;
  };
  const all = [...before.parts, ...entries.map((entry) => describe(entry, masker)).filter(Boolean)];
  const changed = new Set([...before.files, ...entries.flatMap(changedFiles)]);
  const files = lastWithin([...changed], FILES_LIMIT, (path) => masker.text(path));
  const first = all.slice(0, 1).map(cut);
  const room = HAND_OVER_LIMIT - handOverText({ parts: [...first, LEFT_OUT], files, trimmed }).length;
  const last = lastWithin(all.slice(1), room, cut);
  const gap = first.length + last.length < all.length ? [LEFT_OUT] : [];
  return {
    parts: [...first, ...gap, ...last],
    files,
    trimmed: trimmed || gap.length > 0 || files.length < changed.size,
  };
}

export function handOverText({ parts, files }: Conversation): string {
  const changed = files.length > 0 ? ["Files that were changed:", files.map((path) => `- ${path}`).join("\n")] : [];
  return [PREAMBLE, "<earlier_conversation>", ...parts, ...changed, "</earlier_conversation>\n\n"].join("\n\n");
}

function lastWithin(texts: string[], limit: number, prepare: (text: string) => string): string[] {
  const kept: string[] = [];
  let room = limit;
  for (const text of texts.toReversed()) {
    const prepared = prepare(text);
    room -= prepared.length + 3;
    if (room < 0) break;
    kept.push(prepared);
  }
  return kept.reverse();
}

function describe(entry: Entry, masker: Masker): string {
  if (entry.type === "turnEnd") return entry.reason === "end_turn" ? "" : `(The turn ended early: ${entry.reason}.)`;
  if (entry.parentId) return "";
  switch (entry.type) {
    case "message": {
      const text = entry.content.map(describeBlock).join("").trim();
      return text && entry.role !== "thought" ? `${entry.role === "user" ? "User" : "Agent"}: ${text}` : "";
    }
    case "tool": {
      const outcome = entry.permission?.decision === "rejected" ? "rejected by the user" : entry.status;
      return `(Tool, ${outcome}: ${masker.text(entry.command ?? entry.title).slice(0, TOOL_LINE_LIMIT)})`;
    }
    case "plan": {
      const items = (entry.items ?? []).map(({ text, status }) => `- [${status === "completed" ? "x" : " "}] ${text}`);
      return entry.removed ? "" : ["Plan:", ...items, entry.markdown ?? ""].join("\n").trim();
    }
    default:
      return "";
  }
}

function describeBlock(block: Content): string {
  if (block.type === "text") return block.text;
  return block.type === "link" || block.type === "resource" ? ` [attached: ${block.uri}] ` : ` [${block.type}] `;
}

function changedFiles(entry: Entry): string[] {
  if (entry.type !== "tool" || entry.status !== "completed") return [];
  return (entry.edits ?? reportedChanges(entry)).map(({ path }) => path);
}

function reportedChanges({ kind, content, locations }: ToolEntry): { path: string }[] {
  const diffs = content.filter((block) => block.type === "diff");
  return kind === "edit" || kind === "delete" || kind === "move" ? [...diffs, ...locations] : diffs;
}
