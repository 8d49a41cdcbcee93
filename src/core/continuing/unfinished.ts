import { beginsGoal, RESUME_GOAL } from "../composer/commands.ts";
import { typedText } from "../content.ts";
import { isRequest } from "../thread/attempts.ts";
import type { Entry, MessageEntry, ToolEntry } from "../thread/entries.ts";
import { workTurnsBackwards } from "../thread/turns.ts";
import type { CutOff } from "./interruption.ts";

/** Work that was asked for and did not get to its end. */
export interface Unfinished extends CutOff {
  /** The prompts that asked for it, the earliest first. Work with no prompt has none, but for the one that set its goal. */
  requests: MessageEntry[];
  steps: ToolEntry[];
}

/** What the last turns of the current attempt have left undone, back to the last one that was not cut off. */
export function unfinishedIn(entries: readonly Entry[]): Unfinished | undefined {
  let cutOff: CutOff | undefined;
  let isContinued = false;
  let isAnswered = false;
  const turns: Entry[][] = [];
  const requests: MessageEntry[] = [];
  for (const { prompt, end, entries: turn } of workTurnsBackwards(entries)) {
    if (!end?.cutOff && !isContinued) break;
    cutOff ??= end?.cutOff;
    isContinued = prompt?.purpose === "continue" || resumesGoal(prompt);
    isAnswered ||= end?.reason === "end_turn";
    const asked = turn.filter(isRequest).filter((request) => !resumesGoal(request));
    requests.unshift(...asked.filter(({ content }) => !isAnswered || beginsGoal(typedText(content))));
    turns.unshift(turn);
  }
  return cutOff && { ...cutOff, requests, steps: stepsIn(turns.flat()) };
}

function resumesGoal(prompt: MessageEntry | undefined): boolean {
  return typedText(prompt?.content ?? []).trim() === RESUME_GOAL;
}

export function stepsIn(entries: readonly Entry[]): ToolEntry[] {
  return entries.filter((entry): entry is ToolEntry => entry.type === "tool" && !entry.parentId && !entry.byPerson);
}
