import { mkdir } from "node:fs/promises";
import { dirname, join } from "node:path";
import writeFileAtomic from "write-file-atomic";
import { Emitter } from "../../core/emitter.ts";
import { messageOf } from "../../core/errors.ts";
import { realPath } from "../../platform/real-path.ts";
import { Copies } from "./copies.ts";
import { emptyLedger, type Ledger, NewerLedgerError, readLedger } from "./ledger.ts";
import { Pending } from "./pending.ts";

/** One session's ledger and copies. Work on them runs one job at a time. */
export class Changes {
  ledger: Ledger = emptyLedger();
  pending: Pending;
  /** The real path of the session's folder. */
  cwd: string;
  readonly copies: Copies;
  readonly #file: string;
  readonly #changed = new Emitter();
  readonly onDidChange = this.#changed.on;
  /** Why nothing may be written here. */
  #refusal: Error | undefined;
  #queue: Promise<unknown>;
  #jobs = 0;
  #saved = "";
  #warned: unknown;

  constructor(
    folder: string,
    cwd: string,
    private readonly onError: (error: unknown) => void,
  ) {
    this.cwd = cwd;
    this.#file = join(folder, "ledger.json");
    this.copies = new Copies(join(folder, "copies"));
    this.pending = new Pending(this.ledger, this.copies);
    this.#queue = this.#load().catch((error) => this.#warn(error));
  }

  /** Runs `job` after the earlier ones. The ledger is saved and shown when no job is left. */
  run<T>(job: () => T | Promise<T>): Promise<T> {
    this.#jobs++;
    const done = this.#queue
      .then(async () => {
        if (this.#refusal) throw this.#refusal;
        return job();
      })
      .finally(async () => {
        if (--this.#jobs === 0 && !this.#refusal) await this.save().catch((error) => this.#warn(error));
      });
    this.#queue = done.catch(() => {});
    return done;
  }

  /** Like `run`, for work that nobody waits on: a failure shows in the chat. */
  async inBackground(job: () => unknown): Promise<void> {
    await this.run(job).catch((error) => this.#warn(error));
  }

  /** Resolves when the jobs so far are done. */
  async idle(): Promise<void> {
    await this.#queue;
  }

  /** For a job that must not go on until what it has recorded is safe. */
  async save(): Promise<void> {
    this.#changed.emit();
    const json = JSON.stringify(this.ledger);
    if (this.ledger.turns.length === 0 || json === this.#saved) return;
    await mkdir(dirname(this.#file), { recursive: true, mode: 0o700 });
    await writeFileAtomic(this.#file, json, { mode: 0o600 });
    this.#saved = json;
  }

  /** A full disk fails every job, and once is enough to hear of it. */
  #warn(error: unknown): void {
    const cause = (error as NodeJS.ErrnoException).code ?? messageOf(error);
    if (cause !== this.#warned) this.onError(new Error(`Changes may not be undoable. ${messageOf(error)}`));
    this.#warned = cause;
  }

  async #load(): Promise<void> {
    this.cwd = await realPath(this.cwd);
    try {
      this.ledger = await readLedger(this.#file);
    } catch (error) {
      if (error instanceof NewerLedgerError) this.#refusal = error;
      throw error;
    }
    this.pending = new Pending(this.ledger, this.copies);
    this.#changed.emit();
  }
}
