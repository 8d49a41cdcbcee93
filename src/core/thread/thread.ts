import type { Content } from "../content.ts";
import type { Spending } from "../usage/spending.ts";
import type { Control } from "./controls.ts";
import type { Entry, ToolEntry, ToolTerminal } from "./entries.ts";
import type { SlashCommand, Usage } from "./events.ts";

/** A conversation. Only the reducer changes it. Entries are only ever added, so an index names one for good. */
export interface Thread {
  readonly entries: Entry[];
  title: string | undefined;
  usage: Usage;
  readonly spending: Spending;
  controls: Control[];
  commands: SlashCommand[];
  suggestions: Content[][];
  /** The agent is in a turn toward a goal of its own. */
  pursuesGoal?: boolean | undefined;
  /** The agent goes on with an `open` goal when it can. One that it has left is `over` until the next prompt. */
  goal?: "open" | "over" | undefined;
  /** The agent says that it works with no prompt. */
  worksAlone?: boolean | undefined;
  /** The index of the prompt that began the latest turn. */
  turnStart: number;
  /** How many entries there were when all work last came to rest, as it does at the end of a replay. */
  settledAt: number;
  /** The index of each entry that has an id, by its type and id. */
  readonly indexes: Partial<Record<Entry["type"], Map<string, number>>>;
  /** The indexes of entries that are still pending or in progress. */
  readonly unfinished: Set<number>;
  /** The calls whose long diffs have not been cut to their hunks yet. */
  readonly untrimmed: Set<ToolEntry>;
  /** The index of the last entry under each parent, since subagents stream side by side. */
  readonly latest: Map<string | undefined, number>;
  /** Output can come before the tool call that shows it. */
  readonly terminals: Map<string, { terminal: ToolTerminal; shownAt?: number }>;
}

export function createThread(): Thread {
  return {
    entries: [],
    title: undefined,
    usage: {},
    spending: {},
    controls: [],
    commands: [],
    suggestions: [],
    turnStart: 0,
    settledAt: 0,
    indexes: {},
    unfinished: new Set(),
    untrimmed: new Set(),
    latest: new Map(),
    terminals: new Map(),
  };
}

export function hasOwnWork({ pursuesGoal, worksAlone }: Thread): boolean {
  return Boolean(pursuesGoal || worksAlone);
}

/** Whether the thread shows work that ends with the agent's process. */
export function isUnsettled(thread: Thread): boolean {
  return thread.unfinished.size > 0 || hasOwnWork(thread);
}

export interface Found<T extends Entry> {
  entry: T;
  index: number;
}

export function findEntry<Type extends Entry["type"]>(
  thread: Thread,
  type: Type,
  id: string,
): Found<Extract<Entry, { type: Type }>> | undefined {
  const index = thread.indexes[type]?.get(id);
  return index === undefined ? undefined : { entry: thread.entries[index] as Extract<Entry, { type: Type }>, index };
}

export function findTool(thread: Thread, id: string): ToolEntry | undefined {
  return findEntry(thread, "tool", id)?.entry;
}

/** Adds an entry, which from now on is the one that `id` names. */
export function addEntry<T extends Entry>(thread: Thread, entry: T, id?: string): Found<T> {
  const index = thread.entries.push(entry) - 1;
  thread.latest.set("parentId" in entry ? entry.parentId : undefined, index);
  if (id !== undefined) thread.indexes[entry.type] = (thread.indexes[entry.type] ?? new Map()).set(id, index);
  return { entry, index };
}
