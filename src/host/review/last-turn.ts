import { randomUUID } from "node:crypto";
import type { TurnRecord } from "../../core/review/ledger.ts";
import type { Session } from "../sessions/session.ts";
import type { Job } from "./changes.ts";

export type TurnStart = Pick<TurnRecord, "id" | "title" | "at" | "by">;

/** The turn that work with no prompt counts to. An empty one takes the place of one that is undone, or not `by` this session. */
export function turnToGoOn(job: Job, by?: TurnRecord["by"]): TurnRecord {
  const { ledger } = job.changes;
  const last = ledger.turns.at(-1);
  if (!last || ledger.isUndone(last) || (by && by.session !== last.by?.session)) {
    const turn = { id: randomUUID(), title: "Work between prompts", at: Date.now(), by, branches: [] };
    job.record({ type: "turn", ...turn, checkpoints: ledger.checkpoints });
    job.record({ type: "end", checkpoints: ledger.checkpoints, cautions: [] });
  }
  return ledger.turns.at(-1) as TurnRecord;
}

export function startToResume(job: Job, session: Session): TurnStart {
  const { id, title, at, by } = turnToGoOn(job, { session: session.id, agent: session.agentName });
  return { id, title, at, by };
}
