import { MASK } from "../../base/mask.ts";
import { hideInText } from "../agents/find-secrets.ts";
import { pasteInBlock } from "../composer/paste.ts";
import type { Content } from "../content.ts";
import type { Masker } from "../masker.ts";
import type { Entry, ToolEntry } from "../thread/entries.ts";
import { workTurnsBackwards } from "../thread/turns.ts";

/** In characters: about 25,000 tokens, which leaves room in any agent's context. */
export const HAND_OVER_LIMIT = 100_000;
const AGENT_PART_LIMIT = 20_000;
/** With less room than this, a prompt that does not fit is left out rather than cut. */
const SHORTEST_CUT = 2000;
const TOOL_LINE_LIMIT = 300;
const FILES_LIMIT = 10_000;
const LEFT_OUT = "[… left out for length …]";

const PERSON = "User: ";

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
 * output, and none of our own prompts. `before` is what the session was itself handed.
 */
export function conversationOf(thread: readonly Entry[], masker: Masker, before = NOTHING): Conversation {
  const entries = [...workTurnsBackwards(thread)].reverse().flatMap((turn) => turn.entries);
  const all = [...before.parts, ...entries.map((entry) => describe(entry, masker)).filter(Boolean)];
  const changed = new Set([...before.files, ...entries.flatMap(changedFiles)]);
  const files = lastWithin([...changed], FILES_LIMIT, (path) => masker.text(path));
  const room = HAND_OVER_LIMIT - handOverText({ parts: [LEFT_OUT], files, trimmed: false }).length;
  const { parts, trimmed } = fitted(all, room, masker);
  return { parts, files, trimmed: before.trimmed || trimmed || files.length < changed.size };
}

/**
 * The parts that there is room for. The person's words have the first claim: their latest prompt, their first, which
 * set the task, and then the others from the end. The agent's get what is left, from the end too.
 */
function fitted(all: readonly string[], limit: number, masker: Masker): Pick<Conversation, "parts" | "trimmed"> {
  const kept = new Map<number, string>();
  let room = limit;
  let isCut = false;
  const keep = (index: number, most: number): boolean => {
    const whole = masker.text(all[index] as string);
    const text = withoutMiddle(whole, most);
    // Any prompt may come to stand beside a gap.
    const cost = text.length + 2 + (whole.startsWith(PERSON) ? LEFT_OUT.length + 2 : 0);
    if (cost > room) return false;
    room -= cost;
    isCut ||= text !== whole;
    kept.set(index, text);
    return true;
  };
  const backwards = [...all.keys()].reverse();
  const persons = backwards.filter((index) => all[index]?.startsWith(PERSON));
  for (const index of new Set([...persons.slice(0, 1), ...persons.slice(-1), ...persons]))
    if (!keep(index, Infinity) && room > SHORTEST_CUT) keep(index, Math.floor(room / 2));
  for (const index of backwards) if (!all[index]?.startsWith(PERSON) && !keep(index, AGENT_PART_LIMIT)) break;
  const parts = all.flatMap((_, index) => kept.get(index) ?? (index === 0 || kept.has(index - 1) ? LEFT_OUT : []));
  return { parts, trimmed: isCut || kept.size < all.length };
}

function withoutMiddle(text: string, most: number): string {
  const half = Math.floor(most / 2);
  return text.length <= most ? text : `${text.slice(0, half)}\n${LEFT_OUT}\n${text.slice(-half)}`;
}

/** The person's own words in a conversation. */
export function requestsIn({ parts }: Conversation): string[] {
  return parts.flatMap((part) => (part.startsWith(PERSON) ? part.slice(PERSON.length) : []));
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

/** A command can hold a key that we do not know, as when it adds one to `.env`. */
export function stepWithoutKeys(command: string, masker: Masker): string {
  return hideInText(masker.text(command).slice(0, 2 * TOOL_LINE_LIMIT), () => MASK);
}

function describe(entry: Entry, masker: Masker): string {
  if (entry.type === "turnEnd") return entry.reason === "end_turn" ? "" : `(The turn ended early: ${entry.reason}.)`;
  if (entry.parentId) return "";
  switch (entry.type) {
    case "message": {
      const text = entry.content.map(describeBlock).join("").trim();
      return text && entry.role !== "thought" && !entry.purpose
        ? (entry.role === "user" ? PERSON : "Agent: ") + text
        : "";
    }
    case "tool": {
      if (entry.byPerson) return "";
      const outcome = entry.permission?.decision === "rejected" ? "rejected by the user" : entry.status;
      return `(Tool, ${outcome}: ${stepWithoutKeys(entry.command ?? entry.title, masker).slice(0, TOOL_LINE_LIMIT)})`;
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
  const pasted = pasteInBlock(block);
  if (pasted !== undefined) return `\n\n${pasted}\n\n`;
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
