import { beginSpending, endSpending, notePossibleStart, noteSpending, rewindSpending } from "../usage/spending.ts";
import type { CompactionEntry, MessageEntry, PlanEntry, Role, SubagentEntry } from "./entries.ts";
import type { ThreadEvent, Update } from "./events.ts";
import { addEntry, type Found, findEntry, type Thread } from "./thread.ts";
import { appendToolContent, trimFinishedCalls, updateTerminal, updateTool } from "./tools.ts";
import { workTurnsBackwards } from "./turns.ts";
import { appendBlock, assignDefined, copyBlocks, trackStatus } from "./update.ts";

type EventOf<Type extends ThreadEvent["type"]> = Extract<ThreadEvent, { type: Type }>;

/**
 * Applies an event in place and returns the indexes of the entries that it added or changed.
 * The cost depends on the event alone, never on the length of the thread or of a message.
 */
export function applyEvent(thread: Thread, event: ThreadEvent): number[] {
  switch (event.type) {
    case "prompt":
      return [addPrompt(thread, event)];
    case "chunk":
      return [appendChunk(thread, event)];
    case "message":
      return [replaceMessage(thread, event)];
    case "tool":
      return [updateTool(thread, event)];
    case "toolContent":
      return [appendToolContent(thread, event.id, event.content)];
    case "terminal":
      return updateTerminal(thread, event);
    case "plan":
      return [replacePlan(thread, event)];
    case "notice":
      return [addNotice(thread, event)];
    case "compaction":
      return [updateCompaction(thread, event).index];
    case "compactionChunk": {
      const { entry, index } = updateCompaction(thread, { type: "compaction", id: event.id });
      appendBlock(entry.summary, event.content);
      return [index];
    }
    case "subagent":
      return [updateSubagent(thread, event)];
    case "turnEnd": {
      const settled = settle(thread, event.background);
      const { index } = addEntry(thread, { ...event });
      endSpending(thread, index);
      return [...settled, index];
    }
    case "cutOff": {
      for (const { end } of workTurnsBackwards(thread.entries)) {
        const wasCutOff = end?.cutOff !== undefined;
        if (end) end.cutOff = event.cutOff;
        // Without a reason it settles all that was unfinished, which a rewind must not bring back in part.
        if (event.cutOff || !wasCutOff) break;
      }
      return [];
    }
    case "settled":
      thread.settledAt = thread.entries.length;
      thread.pursuesGoal &&= false;
      thread.worksAlone &&= false;
      return settle(thread);
    case "ownWork":
      thread.worksAlone = event.isOn;
      return [];
    case "ownGoal":
      thread.pursuesGoal = event.pursues;
      if (event.pursues) thread.goal = "open";
      return [];
    case "goal":
      thread.goal = event.is;
      return [];
    case "usage": {
      const changed = noteSpending(thread, event.usage);
      thread.usage = { ...thread.usage };
      assignDefined(thread.usage, event.usage);
      return changed;
    }
    case "asideUsage":
      return [];
    case "controls":
      thread.controls = event.controls;
      notePossibleStart(thread);
      return [];
    case "commands":
      thread.commands = event.commands;
      return [];
    case "suggestions":
      thread.suggestions = event.suggestions;
      return [];
    case "title":
      thread.title = event.title;
      return [];
  }
}

function addPrompt(thread: Thread, { id, content, at, steering, purpose, comments }: EventOf<"prompt">): number {
  const entry: MessageEntry = { type: "message", role: "user", id, content: copyBlocks(content), at };
  if (purpose && purpose !== "person") entry.purpose = purpose;
  if (comments) entry.comments = comments;
  const { index } = addEntry(thread, entry);
  if (!steering) {
    entry.turnId = id;
    thread.turnStart = index;
    thread.suggestions = [];
    thread.pursuesGoal &&= false;
    thread.worksAlone &&= false;
    if (thread.goal === "over") thread.goal = undefined;
    beginSpending(thread);
  }
  return index;
}

function addNotice(thread: Thread, event: EventOf<"notice">): number {
  const { index } = addEntry(thread, { ...event });
  if (event.rewind) {
    // Both were about the attempt that is left.
    Object.assign(thread, { suggestions: [], usage: { ...thread.usage, used: undefined } });
    rewindSpending(thread);
  }
  return index;
}

// Agents give a thought and the answer that follows it the same id.
function messageKey({ role, id }: { role: string; id: string }): string {
  return `${role} ${id}`;
}

function appendChunk(thread: Thread, { role, id, parentId, content }: EventOf<"chunk">): number {
  const { entry, index } =
    openMessage(thread, role, id, parentId) ?? addMessage(thread, { type: "message", role, id, parentId, content: [] });
  appendBlock(entry.content, content);
  return index;
}

function openMessage(thread: Thread, role: Role, id?: string, parentId?: string): Found<MessageEntry> | undefined {
  const index = thread.latest.get(parentId) ?? -1;
  const last = thread.entries[index];
  if (index >= thread.turnStart && last?.type === "message" && last.role === role && last.id === id)
    return { entry: last, index };
  const known = id === undefined ? undefined : findEntry(thread, "message", messageKey({ role, id }));
  return known && known.index >= thread.turnStart ? known : undefined;
}

function addMessage(thread: Thread, message: MessageEntry): Found<MessageEntry> {
  const { role, id, parentId } = message;
  const added = addEntry(thread, message, id === undefined ? undefined : messageKey({ role, id }));
  // A replay has no prompts, and its turns can reuse ids as live ones do.
  if (role === "user" && parentId === undefined) {
    thread.turnStart = added.index;
    if (!thread.spending.turn) thread.spending.hasUnseenPast = true;
  }
  return added;
}

function replaceMessage(thread: Thread, event: EventOf<"message">): number {
  const { entry, index } = findEntry(thread, "message", messageKey(event)) ?? addMessage(thread, { ...event });
  entry.content = copyBlocks(event.content);
  return index;
}

/** A plan that goes on in a later turn is shown again there, rather than changed out of sight. */
function replacePlan(thread: Thread, event: PlanEntry): number {
  const known = findEntry(thread, "plan", event.id);
  if (!known || (known.index < thread.turnStart && !event.removed))
    return addEntry(thread, { ...event }, event.id).index;
  thread.entries[known.index] = { ...event };
  return known.index;
}

function updateCompaction(thread: Thread, event: Update<CompactionEntry>): Found<CompactionEntry> {
  const { id, parentId, summary } = event;
  const found =
    findEntry(thread, "compaction", id) ??
    addEntry<CompactionEntry>(thread, { type: "compaction", id, parentId, status: "in_progress", summary: [] }, id);
  assignDefined(found.entry, { ...event, summary: summary && copyBlocks(summary) });
  trackStatus(thread, found.index, found.entry.status);
  return found;
}

function updateSubagent(thread: Thread, event: Update<SubagentEntry>): number {
  const { id, parentId } = event;
  const { entry, index } =
    findEntry(thread, "subagent", id) ??
    addEntry<SubagentEntry>(thread, { type: "subagent", id, parentId, title: "Subagent", status: "in_progress" }, id);
  assignDefined(entry, event);
  trackStatus(thread, index, entry.status);
  return index;
}

/** Marks all unfinished work as cancelled, but for what goes on in the background. */
function settle(thread: Thread, background: readonly string[] = []): number[] {
  const running = new Set(background);
  const changed: number[] = [];
  for (const index of thread.unfinished) {
    const entry = thread.entries[index];
    if (!entry || !("status" in entry) || running.has(entry.id)) continue;
    if ("parentId" in entry && entry.parentId !== undefined && running.has(entry.parentId)) continue;
    entry.status = "cancelled";
    thread.unfinished.delete(index);
    changed.push(index);
  }
  trimFinishedCalls(thread);
  return changed;
}
