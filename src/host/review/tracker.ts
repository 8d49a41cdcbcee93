import { randomUUID } from "node:crypto";
import { setTimeout as delay } from "node:timers/promises";
import { abortable } from "../../core/abort.ts";
import { textOf } from "../../core/content.ts";
import { Emitter } from "../../core/emitter.ts";
import { type Documents, followDisk } from "../files/documents.ts";
import type { Session } from "../sessions/session.ts";
import type { Turn } from "../sessions/turn.ts";
import { branchOf } from "./branches.ts";
import type { Changes } from "./changes.ts";
import type { Checkpoints } from "./checkpoints.ts";
import { isRegular } from "./file-state.ts";
import type { OpenTurn, Step, TurnRecord } from "./ledger.ts";
import { TURNS_KEPT } from "./limits.ts";
import { TurnFiles } from "./turn-files.ts";

/** How long anyone waits for a checkpoint before being offered a way on. */
const PATIENCE_MS = 2000;
const SYNC_DELAY_MS = 200;
const POLL_MS = 5000;
const TITLE_LENGTH = 60;

/** Takes a session's checkpoints: before each prompt, while its turn runs, and when it ends. */
export class Tracker {
  /** From the prompt until its last checkpoint is done. */
  turn: TurnFiles | undefined;
  waiting = false;
  /** Why the latest turn knows only what its tool calls reported. */
  limitation: string | undefined;
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;
  readonly #ended = new Emitter<[TurnFiles]>();
  readonly onDidEndTurn = this.#ended.on;
  #skip = new AbortController();
  #syncTimer: NodeJS.Timeout | undefined;
  #pollTimer: NodeJS.Timeout | undefined;
  #syncMs = 0;

  constructor(
    private readonly session: Session,
    private readonly changes: Changes,
    private readonly checkpoints: Checkpoints,
    private readonly documents: Documents,
  ) {
    // Starting git would hold up a stream, and a tool call that ends brings a look anyway.
    session.onEvent(() => this.#pollTimer?.refresh());
  }

  async begin({ id, content, signal }: Turn): Promise<void> {
    const { changes, session } = this;
    const [firstLine = ""] = textOf(content).trim().split("\n", 1);
    const title = firstLine.length > TITLE_LENGTH ? `${firstLine.slice(0, TITLE_LENGTH)}…` : firstLine;
    const turn = this.#follow(newRecord(id, title));
    this.turn = turn;
    this.#skip = new AbortController();
    const skipped = AbortSignal.any([this.#skip.signal, signal]);
    const timer = setTimeout(() => this.#update({ waiting: true }), PATIENCE_MS);

    const begun = changes.inBackground(async () => {
      const taken = await abortable(this.checkpoints.take(session.folders, `${session.id}/start`), skipped).catch(
        () => undefined,
      );
      turn.open.checkpoints.push(...(taken?.checkpoints ?? []));
      turn.record.branches = await Promise.all(session.folders.map(branchOf));
      this.#add(turn.record);
      changes.ledger.open = turn.open;
      this.#poll();
      this.#update({ limitation: taken ? taken.problem : "the prompt was sent without it" });
      // A crash after the agent's first write must find the turn on record.
      await changes.save();
    });
    await abortable(begun, skipped).catch(() => {});
    clearTimeout(timer);
    this.#update({ waiting: false });
  }

  /** Lets a waiting prompt go. */
  skip(): void {
    this.#skip.abort();
  }

  /** A slow last checkpoint goes on in the background. The next prompt's checkpoint waits for it. */
  async end(): Promise<void> {
    const { turn } = this;
    if (!turn) return;
    const ended = this.changes.inBackground(() => this.#finish(turn));
    await Promise.race([ended, delay(PATIENCE_MS, undefined, { ref: false })]);
  }

  /** Finishes the turn that was running when the editor went away. */
  async recover(): Promise<void> {
    await this.changes.idle();
    const { open, turns } = this.changes.ledger;
    const record = turns.at(-1);
    if (!open || !record || this.turn) return;
    record.cautions.push("The editor closed during the turn, so changes made until it opened again are included.");
    await this.changes.inBackground(() => this.#finish(this.#follow(record, open)));
  }

  /** Something may have changed files. A large folder is looked at less often, so that this takes a quarter of the time at most. */
  syncSoon(): void {
    const { turn } = this;
    if (!turn || turn.open.checkpoints.length === 0 || this.#syncTimer) return;
    const sync = async (): Promise<void> => {
      this.#syncTimer = undefined;
      const start = performance.now();
      if (this.turn === turn) await turn.sync(false);
      this.#syncMs = performance.now() - start;
    };
    this.#syncTimer = setTimeout(() => this.changes.inBackground(sync), Math.max(SYNC_DELAY_MS, 3 * this.#syncMs));
  }

  /** For work that an agent does after its turn has ended, which counts to that turn. Call it within a job. */
  lateTurn(): TurnFiles {
    const last = this.changes.ledger.turns.at(-1);
    return this.#follow(
      last && !last.undone
        ? last
        : this.#add({ ...newRecord(randomUUID(), "Work between prompts"), endedAt: Date.now() }),
    );
  }

  /** The editor's watcher can miss a change, so a silent agent's folders are looked at too, for a fiftieth of the time. */
  #poll(): void {
    const look = (): void => {
      this.syncSoon();
      this.#poll();
    };
    this.#pollTimer = setTimeout(look, Math.max(POLL_MS, 50 * this.#syncMs)).unref();
  }

  async #finish(turn: TurnFiles): Promise<void> {
    clearTimeout(this.#pollTimer);
    this.#pollTimer = undefined;
    clearTimeout(this.#syncTimer);
    this.#syncTimer = undefined;
    try {
      const problem = await turn.sync(true);
      if (problem) this.#update({ limitation: problem });
      const branches = await Promise.all(this.session.folders.map(branchOf));
      if (branches.join() !== turn.record.branches.join())
        turn.record.cautions.push("The branch was switched during the turn.");
      this.#ended.emit(turn);
    } finally {
      turn.record.endedAt = Date.now();
      if (this.turn === turn) this.turn = undefined;
      this.changes.ledger.open = undefined;
    }
  }

  #add(record: TurnRecord): TurnRecord {
    const { ledger } = this.changes;
    ledger.turns = [...ledger.turns, record].slice(-TURNS_KEPT);
    return record;
  }

  #follow(record: TurnRecord, open: OpenTurn = { checkpoints: [], known: {} }): TurnFiles {
    const { changes, checkpoints, documents } = this;
    const { copies } = changes;
    const onStep = async (path: string, step: Step): Promise<void> => {
      await changes.pending.add(path, step, record.startedAt);
      void documents.reloaded(path);
      // Without this, saving a document that had unsaved edits would be a conflict.
      if (!isRegular(step.before) || !isRegular(step.after) || !(await documents.unsaved(path))) return;
      await followDisk(documents, path, {
        before: await copies.read(step.before.id),
        after: await copies.read(step.after.id),
      });
    };
    return new TurnFiles(record, open, { sessionId: this.session.id, checkpoints, copies, onStep });
  }

  #update(fields: Partial<Pick<Tracker, "waiting" | "limitation">>): void {
    Object.assign(this, fields);
    this.#changed.emit();
  }
}

function newRecord(id: string, title: string): TurnRecord {
  return { id, title, startedAt: Date.now(), files: {}, branches: [], cautions: [], undone: false };
}
