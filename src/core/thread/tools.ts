import type { ToolContent, ToolDiff, ToolEntry, ToolTerminal } from "./entries.ts";
import type { TerminalEvent, ThreadEvent } from "./events.ts";
import { addEntry, type Found, findEntry, type Thread } from "./thread.ts";
import { appendBlock, assignDefined, trackStatus } from "./update.ts";

/** A thread keeps at least this many characters from the end of a terminal's output, and at most twice as many. */
export const TERMINAL_OUTPUT_LIMIT = 32 * 1024 * 1024;

export function diffsOf(content: readonly ToolContent[]): ToolDiff[] {
  return content.filter((block) => block.type === "diff");
}

export function updateTool(thread: Thread, event: Extract<ThreadEvent, { type: "tool" }>): number {
  const { announced, content, ...fields } = event;
  const known = findEntry(thread, "tool", event.id);
  const reused = known && announced && known.index < thread.turnStart && !thread.unfinished.has(known.index);
  const { entry, index } = !known || reused ? addTool(thread, event.id, event.parentId) : known;
  assignDefined(entry, fields);
  if (content) {
    const proposal = diffsOf(entry.content);
    entry.content = content.map((block) => adopt(thread, block, index));
    if (diffsOf(content).length > 0) delete entry.proposal;
    else if (proposal.length > 0) entry.proposal = proposal;
  }
  trackStatus(thread, index, entry.status);
  return index;
}

export function appendToolContent(thread: Thread, id: string, block: ToolContent): number {
  const { entry, index } = findEntry(thread, "tool", id) ?? addTool(thread, id);
  appendBlock(entry.content, adopt(thread, block, index));
  trackStatus(thread, index, entry.status);
  return index;
}

export function updateTerminal(thread: Thread, { id, output, append = "", exit }: TerminalEvent): number[] {
  const { terminal, shownAt } = terminalOf(thread, id);
  terminal.output = (output ?? terminal.output ?? "") + append;
  if (terminal.output.length > 2 * TERMINAL_OUTPUT_LIMIT) {
    terminal.output = terminal.output.slice(-TERMINAL_OUTPUT_LIMIT);
    terminal.truncated = true;
  }
  if (exit) terminal.exit = exit;
  return shownAt === undefined ? [] : [shownAt];
}

function addTool(thread: Thread, id: string, parentId?: string): Found<ToolEntry> {
  const entry: ToolEntry = {
    type: "tool",
    id,
    title: "",
    kind: "other",
    status: "pending",
    content: [],
    locations: [],
  };
  if (parentId !== undefined) entry.parentId = parentId;
  return addEntry(thread, entry, id);
}

function adopt(thread: Thread, block: ToolContent, index: number): ToolContent {
  if (block.type !== "terminal") return { ...block };
  // Some agents name a terminal after its call, so an id can come back in a later turn.
  const shownAt = thread.terminals.get(block.id)?.shownAt;
  if (shownAt !== undefined && shownAt < thread.turnStart && index >= thread.turnStart)
    thread.terminals.delete(block.id);
  const known = terminalOf(thread, block.id);
  known.shownAt = index;
  return known.terminal;
}

function terminalOf(thread: Thread, id: string): { terminal: ToolTerminal; shownAt?: number } {
  const known = thread.terminals.get(id) ?? { terminal: { type: "terminal", id } };
  thread.terminals.set(id, known);
  return known;
}
