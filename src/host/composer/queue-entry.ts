import type { Purpose, TurnEndEntry } from "../../core/thread/entries.ts";
import type { Prompt } from "../../core/thread/events.ts";
import type { Draft } from "./draft.ts";

/** Makes a prompt ready to go. Rejects, with the reason, if it cannot. */
export type Prepare = (entry: Outgoing, signal: AbortSignal) => Promise<Pick<Prompt, "content" | "comments">>;

export interface Outgoing {
  prompt: Draft;
  purpose: Purpose;
  /** The feature that waits for the outcome of its turn. */
  asker?: { resolve(end: TurnEndEntry): void; reject(error: unknown): void } | undefined;
}

export type Stage =
  /** `next` passes the others, even while the queue is paused. `now` also steers or stops the running turn. */
  | { is: "queued"; goes: "inOrder" | "next" | "now" }
  | { is: "preparing"; cancel: AbortController }
  /** The session has it, and is about to record it. */
  | { is: "leaving" };

export interface Entry extends Outgoing {
  stage: Stage;
}

export function queued(prompt: Draft, goes: "inOrder" | "next"): Entry {
  return { prompt, purpose: "person", stage: { is: "queued", goes } };
}

export function isPersons({ purpose, asker }: Entry): boolean {
  return purpose === "person" && !asker;
}

export function putBack(entry: Entry, problem: string, waits: boolean): void {
  entry.stage = { is: "queued", goes: waits ? "inOrder" : "next" };
  entry.prompt.problem = problem;
}

export function isToGo({ stage }: Entry, ...ways: ("inOrder" | "next" | "now")[]): boolean {
  return stage.is === "queued" && ways.includes(stage.goes);
}
