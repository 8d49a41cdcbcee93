import type { HistoryEvent } from "../agent.ts";

export interface SessionRecord {
  id: string;
  cwd: string;
  additionalDirectories: string[];
  /** ISO 8601, in UTC. */
  updatedAt: string;
  /** The mode, under `mode`, and each option that was set. */
  choices: Record<string, string | boolean>;
  title?: string;
  /** The person gave the title, so the agent does not replace it. */
  titleIsChosen?: boolean;
  /** The sum of what the agent has reported. */
  costUsd?: number;
}

/** Receives the events of one turn. The library waits for each call before it makes the next. */
export interface TurnWriter {
  append(event: HistoryEvent): Promise<void>;
  /** When this resolves, the turn must survive a crash. */
  end(): Promise<void>;
}

/** An id comes from the client and may be any string. */
export interface SessionStore {
  create(record: SessionRecord, history: readonly HistoryEvent[]): Promise<void>;
  get(id: string): Promise<SessionRecord | undefined>;
  /** Replaces the record of a session that exists. */
  save(record: SessionRecord): Promise<void>;
  history(id: string): Promise<HistoryEvent[]>;
  beginTurn(id: string): Promise<TurnWriter>;
  /** In any order. */
  list(): Promise<SessionRecord[]>;
  delete(id: string): Promise<void>;
}
