import * as z from "zod/mini";
import { goalIn } from "../composer/commands.ts";
import { typedText } from "../content.ts";
import { attemptBackwards, currentAttempt, isPersonsPrompt, isPrompt } from "../thread/attempts.ts";
import type { Entry, Verdict } from "../thread/entries.ts";
import type { Thread } from "../thread/thread.ts";
import { type WorkTurn, workTurnsBackwards } from "../thread/turns.ts";

/** A loop sends an agent the failures of a check until it passes. The transcript has its turns, and this the rest. */
export const loopSchema = z.object({
  /** The notice of its end names it. It gets another when it goes on after that. */
  id: z.string(),
  command: z.string(),
  /** The id that its task has in the queue. */
  task: z.optional(z.string()),
  /** The last turn before it. */
  after: z.optional(z.string()),
  /** Its rounds that are not this session's prompts of the purpose `round`: the task, and those of earlier sessions. */
  earlierRounds: z.number(),
  /** Its turns in the sessions that the work has moved from. */
  earlierTurns: z.array(z.string()),
  maxRounds: z.number(),
  maxMs: z.number(),
  /** The time that it took up to `since`. The clock stands, with no `since`, while it waits for the person or a limit. */
  spentMs: z.number(),
  since: z.optional(z.number()),
  /** The latest turn when the check last failed. */
  checked: z.optional(z.string()),
  /** A digest of each failure. */
  failures: z.array(z.string()),
  /** The turn that was cut off, and that it has tried to go on from. It tries once. */
  tried: z.optional(z.string()),
  /** The person's queue was running, and so runs again after a reload. */
  resumesQueue: z.optional(z.boolean()),
  /** It has stopped, and goes on if the person says so. */
  gaveUp: z.optional(z.boolean()),
});

export type Loop = z.infer<typeof loopSchema>;

/** Whether there is a loop that has not ended. */
export function isOpen(loop: Loop | undefined): loop is Loop {
  return loop !== undefined && !loop.gaveUp;
}

/** Whether there is a loop that goes on by itself now. */
export function isLooping(loop: Loop | undefined): boolean {
  return loop?.since !== undefined;
}

export function msLeft({ maxMs, spentMs, since }: Loop, now = Date.now()): number {
  return maxMs - spentMs - (now - (since ?? now));
}

export function withClock(loop: Loop, runs: boolean, now = Date.now()): Loop {
  if (runs === isLooping(loop)) return loop;
  return { ...loop, spentMs: loop.maxMs - msLeft(loop, now), since: runs ? now : undefined };
}

/** The rest of the first line of `/until …` is the command, and the lines below are the task. */
export function parseUntil(text: string): { command: string; task: string } {
  const [, command = "", task = ""] = /^\s*\/until([^\r\n]*)(.*)$/s.exec(text) ?? [];
  return { command: command.trim(), task: task.trim() };
}

export type LoopTurn = WorkTurn & { id: string };

/** A loop's turns in this session, the latest first. */
export function turnsOf({ after }: Loop, entries: readonly Entry[]): LoopTurn[] {
  const start = after ? entries.findLastIndex((entry) => isPrompt(entry) && entry.turnId === after) : -1;
  const turns = [...workTurnsBackwards(entries.slice(start + 1))];
  return turns.flatMap((turn) => (turn.prompt?.turnId ? { ...turn, id: turn.prompt.turnId } : []));
}

/** Those after the last failure, the latest first. */
export function uncheckedIn(turns: readonly LoopTurn[], { checked }: Loop): LoopTurn[] {
  const at = turns.findIndex(({ id }) => id === checked);
  return turns.slice(0, at < 0 ? undefined : at);
}

export const isRound = ({ prompt }: LoopTurn): boolean => prompt?.purpose === "round";

export function roundsOf(loop: Loop, turns: readonly LoopTurn[]): number {
  return loop.earlierRounds + turns.filter(isRound).length;
}

/** The ids of all its turns, the earliest first. */
export function turnIdsIn(loop: Loop, turns: readonly LoopTurn[]): string[] {
  return [...loop.earlierTurns, ...turns.map(({ id }) => id).reverse()];
}

/** The loop as the session that continues this one has it. `task` is the prompt that is to go first there. */
export function movedLoop(loop: Loop, entries: readonly Entry[], task: string | undefined): Loop {
  const turns = turnsOf(loop, entries);
  const earlier = { earlierRounds: roundsOf(loop, turns), earlierTurns: turnIdsIn(loop, turns) };
  return { ...withClock(loop, false), ...earlier, task, after: undefined, checked: undefined };
}

/** How the loop came out, if one has ended since the last turn. */
export function verdictOf(entries: readonly Entry[]): Verdict | undefined {
  for (const index of attemptBackwards(entries)) {
    const entry = entries[index];
    if (entry?.type === "turnEnd") return undefined;
    if (entry?.type === "notice" && entry.until) return entry.until.verdict;
  }
  return undefined;
}

/**
 * Claude and Codex do not tell us when a goal is met, so the person's counts from their `/goal` until it is cleared.
 * One that the agent has set itself counts while it is seen to work on it.
 */
export function hasOwnGoal(thread: Thread): boolean {
  return thread.pursuesGoal || (goalCommandsIn(thread).at(-1) ?? "clear") !== "clear";
}

/** What the person has typed after each `/goal`, if the agent has that command. */
function goalCommandsIn({ entries, commands }: Thread): string[] {
  if (!commands.some(({ name }) => name === "goal")) return [];
  return currentAttempt(entries).flatMap((entry) => (isPersonsPrompt(entry) && goalIn(typedText(entry.content))) || []);
}
