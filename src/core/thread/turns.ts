import { type Content, typedText } from "../content.ts";
import { attemptBackwards, isPrompt, isSteering } from "./attempts.ts";
import type { Entry, MessageEntry, Purpose, TurnEndEntry } from "./entries.ts";

/** The names that agents give to the command which makes room in their context. */
export const COMPACTING = ["compact", "compress"];
/** Commands that only report, such as on the limit that has just stopped the work. */
const REPORTING = ["status", "usage", "cost", "context", "stats"];

export interface WorkTurn {
  /** Missing where only the end of a journal has been read. */
  prompt: MessageEntry | undefined;
  /** Missing while the turn runs. */
  end: TurnEndEntry | undefined;
  /** From the prompt up to the next turn. */
  entries: Entry[];
}

/**
 * The turns of the current attempt that are about the work, the latest first. That leaves out our asides, compaction,
 * reports, and prompts that the agent never had. It reads no further back than its caller asks.
 */
export function* workTurnsBackwards(entries: readonly Entry[]): Generator<WorkTurn> {
  let seen: Entry[] = [];
  for (const index of attemptBackwards(entries)) {
    const entry = entries[index] as Entry;
    const prompt = isPrompt(entry) && !isSteering(entry) ? entry : undefined;
    seen.push(entry);
    if (!prompt && index > 0) continue;
    const end = seen.find((each) => each.type === "turnEnd");
    const arrived = (each: Entry | undefined): boolean => !isPrompt(each) || !end?.undelivered?.includes(each.id ?? "");
    if (arrived(prompt) && !isBesideWork(prompt)) yield { prompt, end, entries: seen.reverse().filter(arrived) };
    seen = [];
  }
}

export function isBesideWork(
  prompt: { purpose?: Purpose | undefined; content: readonly Content[] } | undefined,
): boolean {
  const { purpose = "person" } = prompt ?? {};
  if (purpose !== "person") return purpose !== "continue" && purpose !== "round";
  return [...COMPACTING, ...REPORTING].some((name) => typedText(prompt?.content ?? []).trim() === `/${name}`);
}
