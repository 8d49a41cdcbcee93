import type { Entry, MessageEntry, Rewound } from "./entries.ts";

/** Entries that the conversation has left. `to` is exclusive, and is the index of the rewind that left them. */
export interface LeftSpan {
  from: number;
  to: number;
}

export function isPrompt(entry: Entry | undefined): entry is MessageEntry {
  return entry?.type === "message" && entry.role === "user" && entry.parentId === undefined;
}

/** A prompt that was added to a running turn. One that an agent replayed has no time, and begins a turn. */
export function isSteering({ turnId, at }: MessageEntry): boolean {
  return turnId === undefined && at !== undefined;
}

export function rewindOf(entry: Entry | undefined): Rewound | undefined {
  return entry?.type === "notice" ? entry.rewind : undefined;
}

/** The indexes of the attempt that ends before `end`, in order. Each rewind on the way back skips what it left. */
export function attemptBefore(entries: readonly Entry[], end = entries.length): number[] {
  const indexes: number[] = [];
  for (let index = end - 1; index >= 0; index--) {
    indexes.push(index);
    const rewind = rewindOf(entries[index]);
    if (rewind) index = targetOf(entries, index, rewind);
  }
  return indexes.reverse();
}

/** What the agent knows of, and what an export or a hand-over holds. */
export function currentAttempt(entries: readonly Entry[]): Entry[] {
  return attemptBefore(entries).map((index) => entries[index] as Entry);
}

export function leftSpans(entries: readonly Entry[]): LeftSpan[] {
  const spans: LeftSpan[] = [];
  let from = 0;
  for (const current of attemptBefore(entries)) {
    for (let to = from + 1; to <= current; to++) {
      if (!rewindOf(entries[to])) continue;
      spans.push({ from, to });
      from = to;
    }
    from = current + 1;
  }
  return spans;
}

export function turnIdsOf(entries: readonly (Entry | undefined)[]): string[] {
  return entries.flatMap((entry) => (isPrompt(entry) ? (entry.turnId ?? []) : []));
}

export function leftTurns(entries: readonly Entry[]): Set<string> {
  return new Set(leftSpans(entries).flatMap(({ from, to }) => turnIdsOf(entries.slice(from, to))));
}

/** The entry before which the conversation goes on. With only the end of a journal read, that can be its start. */
function targetOf(entries: readonly Entry[], at: number, { to }: Rewound): number {
  let prompts = 0;
  for (let index = at - 1; index > 0; index--) {
    const entry = entries[index];
    if ("attempt" in to ? rewindOf(entry)?.id === to.attempt : isPrompt(entry) && ++prompts === to.promptsBack)
      return index;
  }
  return 0;
}
