import type { Hunk } from "../../core/review/hunks.ts";
import type { AskOverlap, Documents } from "../files/documents.ts";
import type { Session } from "../sessions/session.ts";
import { branchOf } from "./branches.ts";
import { labelOf } from "./changed-files.ts";
import type { Changes } from "./changes.ts";
import type { FileState } from "./file-state.ts";
import { canRestore, type PendingFile, type Step, type TurnRecord } from "./ledger.ts";
import { UNDOS_KEPT } from "./limits.ts";
import { carryOut, planRestore, type RestoreServices, type Skipped, type Write } from "./restore.ts";

export interface UndoQuestions {
  overlap: AskOverlap;
  /** Whether to undo files that no tool call named. `cautions` say what else may have changed them. */
  unnamed(question: { labels: string[]; cautions: string[] }): Promise<boolean>;
}

export interface UndoServices {
  documents: Documents;
  questions: UndoQuestions;
  /** Tells running turns that this write was not their agent's. */
  onWritten(path: string, before: FileState, after: FileState): void;
  /** The other sessions that have changed any of these files since a time, as sentences. */
  othersSince(since: number, paths: readonly string[]): string[];
}

export type UndoResult =
  { outcome: "nothing" | "cancelled" } | { outcome: "done"; label: string; written: string[]; skipped: Skipped[] };

interface Request {
  label: string;
  files: Map<string, Step[]>;
  /** When the earliest of these changes may have begun. */
  since: number;
  turns?: TurnRecord[];
  /** The person pointed at these very lines. */
  part?: boolean;
}

/** Takes back a session's changes: a hunk, files, a turn, or every turn from a prompt on. */
export class Undo {
  readonly #restore: RestoreServices;
  #busy = false;

  constructor(
    private readonly session: Session,
    private readonly changes: Changes,
    private readonly services: UndoServices,
  ) {
    this.#restore = { copies: changes.copies, documents: services.documents, askOverlap: services.questions.overlap };
  }

  /** The latest turn that changed files and has not been undone. */
  lastTurn(): Promise<UndoResult> {
    return this.#undo(() => this.#turns(this.changes.ledger.turns.filter(isUndoable).slice(-1)));
  }

  /** Brings files back to how they were before this prompt. */
  since(turnId: string): Promise<UndoResult> {
    return this.#undo(() => {
      const { turns } = this.changes.ledger;
      const first = turns.findIndex(({ id }) => id === turnId);
      if (first < 0) throw new Error("There is no checkpoint for this prompt any more.");
      return this.#turns(turns.slice(first).filter(isUndoable));
    });
  }

  /** What is still to review in these files, or in all. */
  files(paths?: readonly string[]): Promise<UndoResult> {
    return this.#undo(() => {
      const chosen = Object.entries(this.changes.ledger.pending).filter(([path]) => paths?.includes(path) ?? true);
      const label = chosen.length === 1 ? this.#label(chosen[0]?.[0] ?? "") : `${chosen.length} files`;
      const files = new Map(chosen.map(([path, file]) => [path, [file]]));
      return { label: `the changes to ${label}`, files, since: Math.min(...chosen.map(([, { since }]) => since)) };
    });
  }

  /** `file` is the pending file as it was when the hunk was shown. */
  hunk(path: string, file: PendingFile, hunk: Hunk): Promise<UndoResult> {
    return this.#undo(async () => {
      const files = new Map([[path, [await this.changes.pending.stepOf(file, hunk)]]]);
      return { label: `a change to ${this.#label(path)}`, files, since: file.since, part: true };
    });
  }

  /** Takes back the latest undo, even one that was cut short. */
  redo(): Promise<UndoResult> {
    return this.#alone(async () => {
      const undo = await this.changes.run(() => this.changes.ledger.undos.at(-1));
      if (!undo) return { outcome: "nothing" };
      const files = new Map(Object.entries(undo.files).map(([path, step]) => [path, [step]]));
      const plan = await planRestore(files, "redo", this.#restore);
      if (!plan) return { outcome: "cancelled" };
      return this.changes.run(async () => {
        const { ledger, pending } = this.changes;
        const { written, failed } = await this.#write(plan.writes, undo.since, async (write) => {
          await pending.add(write.path, write, undo.since);
          if (ledger.untold[write.path] === "all") delete ledger.untold[write.path];
          else ledger.untold[write.path] = "redone";
        });
        for (const turn of ledger.turns) if (undo.turns.includes(turn.id)) turn.undone = false;
        if (failed.length === 0) ledger.undos.pop();
        return { outcome: "done", label: undo.label, written, skipped: [...plan.skipped, ...failed] };
      });
    });
  }

  #turns(turns: TurnRecord[]): Request {
    this.#refuseWhileWorking();
    const files = new Map<string, Step[]>();
    for (const turn of turns)
      for (const [path, { steps }] of Object.entries(turn.files))
        files.set(path, [...(files.get(path) ?? []), ...steps]);
    const label = `"${turns[0]?.title}"${turns.length > 1 ? " and the turns after it" : ""}`;
    return { label, files, turns, since: turns[0]?.startedAt ?? 0 };
  }

  #undo(describe: () => Request | Promise<Request>): Promise<UndoResult> {
    return this.#alone(async () => {
      const request = await this.changes.run(describe);
      const { label, files, since, turns = [], part } = request;
      if (files.size === 0) return { outcome: "nothing" };
      if (!part && !(await this.#confirm(request))) return { outcome: "cancelled" };
      const plan = await planRestore(files, "undo", this.#restore);
      if (!plan) return { outcome: "cancelled" };

      return this.changes.run(async () => {
        if (request.turns) this.#refuseWhileWorking();
        const { ledger, pending } = this.changes;
        await this.#recordFirst(request, plan.writes);
        const { written, failed } = await this.#write(plan.writes, since, async ({ path }) => {
          ledger.untold[path] = part ? "part" : "all";
        });
        const skipped = [...plan.skipped, ...failed];
        const left = new Set(skipped.map(({ path }) => path));
        for (const [path, steps] of files) {
          if (left.has(path)) continue;
          await pending.remove(path, steps, request.turns && since);
          await pending.refresh(path);
        }
        // After a failure the turn stays, so that undoing it again does the rest.
        for (const turn of turns) turn.undone = failed.length === 0;
        return { outcome: "done", label, written, skipped };
      });
    });
  }

  /** If this cannot be stored, no file is touched. */
  async #recordFirst({ label, since, turns = [] }: Request, writes: readonly Write[]): Promise<void> {
    if (writes.length === 0) return;
    const { ledger } = this.changes;
    const earlier = ledger.undos;
    const files = Object.fromEntries(writes.map(({ path, before, after }) => [path, { before, after }]));
    ledger.undos = [...earlier, { label, since, at: Date.now(), files, turns: turns.map(({ id }) => id) }].slice(
      -UNDOS_KEPT,
    );
    await this.changes.save().catch((error) => {
      ledger.undos = earlier;
      throw error;
    });
  }

  async #write(
    writes: readonly Write[],
    since: number,
    account: (write: Write) => Promise<void>,
  ): Promise<{ written: string[]; failed: Skipped[] }> {
    const written: string[] = [];
    const failed = await carryOut(writes, since, this.#restore, async (write, before, after) => {
      written.push(write.path);
      this.services.onWritten(write.path, before, after);
      await account(write);
    });
    return { written, failed };
  }

  /** A checkpoint cannot tell the agent's shell command from anything else that wrote a file. */
  async #confirm({ files, since, turns }: Request): Promise<boolean> {
    const sources = turns ?? this.changes.ledger.turns.filter((turn) => turn.startedAt >= since && !turn.undone);
    const isNamed = (path: string): boolean => {
      const changes = sources.flatMap((turn) => turn.files[path] ?? []);
      return changes.length > 0 && changes.every(({ named }) => named);
    };
    const unnamed = [...files]
      .filter(([path, steps]) => steps.every(canRestore) && !isNamed(path))
      .map(([path]) => path);
    if (unnamed.length === 0) return true;

    const cautions = new Set([
      ...sources.flatMap((turn) => turn.cautions),
      ...this.services.othersSince(since, [...files.keys()]),
    ]);
    const branches = await Promise.all(this.session.folders.map(branchOf));
    if (sources.some((turn) => turn.branches.length > 0 && turn.branches.join() !== branches.join()))
      cautions.add("Another branch is checked out than when these changes began.");
    return this.services.questions.unnamed({
      labels: unnamed.map((path) => this.#label(path)).sort(),
      cautions: [...cautions],
    });
  }

  async #alone(work: () => Promise<UndoResult>): Promise<UndoResult> {
    if (this.#busy) throw new Error("Another undo is still under way. Answer its question first.");
    this.#busy = true;
    return work().finally(() => {
      this.#busy = false;
    });
  }

  #refuseWhileWorking(): void {
    if (this.session.turn) throw new Error(`${this.session.agentName} is still working. Stop it first.`);
  }

  #label(path: string): string {
    return labelOf(path, this.changes.cwd);
  }
}

export function isUndoable({ files, undone }: TurnRecord): boolean {
  return !undone && Object.keys(files).length > 0;
}
